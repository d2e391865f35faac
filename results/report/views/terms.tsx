import type { VNode } from 'preact';
import { Facts, Section } from '../../html/parts.js';

export const QUIET_POINT =
  'The harness holds its clients back for a moment, to read and compare the replicas. It is no outage.';

const OF_ANY_HISTORY = {
  Verdict:
    'Clients record every operation and its outcome. Checkers then read that history: invalid means that it proves a broken guarantee, and unknown that it proves too little.',
  'Outcome unknown': 'No reply came. The operation may have taken effect at any later time, or never.',
  Event: 'A position in the history, counted from 0.',
};

const OF_A_RUN = {
  Node: 'A server of the system under test.',
  Nemesis: 'The source of one kind of fault. A fault has landed when the harness saw that it took effect.',
};

const OF_ZOOKEEPER = {
  Znode: 'An entry of the tree, named by its path. Each node holds a replica of the tree.',
  Operation: "One request of a client, the harness's own included. An action of the workload may take several.",
  Session: "A client's lease on the ensemble. Its ephemeral znodes must go when it is closed or expires.",
  zxid: 'The place of a transaction in the one order that the leader gives to all writes.',
  Epoch: "One leader's term. It is what stands before the last eight digits of a zxid.",
  'Catch-up':
    'How a leader brings a node up to date: by DIFF, the transactions that it missed; by TRUNC, after cutting off some that it has; or by SNAP, a copy of the tree.',
  Barrier: 'A write that changes nothing. Once a node has answered it, that node must show every earlier write.',
  'Quiet point': QUIET_POINT,
  Copy: 'One process of your program, or of the program that drives a client library.',
  Harness:
    "zooquake's own clients. After the load they wait for sessions to expire, and read each replica before and after a restart.",
};

const TERMS = {
  file: OF_ANY_HISTORY,
  system: { ...OF_ANY_HISTORY, ...OF_A_RUN },
  zookeeper: { ...OF_ANY_HISTORY, ...OF_A_RUN, ...OF_ZOOKEEPER },
};

/** The words that a report takes for granted. */
export function Terms({ of }: { of: keyof typeof TERMS }): VNode {
  return (
    <Section id="terms" title="How to read this report">
      <Facts facts={TERMS[of]} />
    </Section>
  );
}
