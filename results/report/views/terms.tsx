import type { VNode } from 'preact';
import { Facts, Section } from '../../html/parts.js';

const OF_ANY_HISTORY = {
  Verdict:
    'Clients record every operation and its outcome. Checkers then read that history: invalid means that it proves a broken guarantee, and unknown that it proves too little.',
  'Outcome unknown': 'No reply came. The operation may have taken effect at any later time, or never.',
  Event: 'A position in the history, counted from 0.',
};

const OF_A_RUN = {
  'Node 1, 2, …': "The ensemble's servers. Each holds a replica of the tree, whose entries are named by their paths.",
  Nemesis: 'A kind of fault. A fault has landed when the harness saw that it took effect.',
  Session: "A client's lease on the ensemble. Its ephemeral paths must go when it is closed or expires.",
  zxid: 'The place of a write in the one order that the leader gives to all writes.',
  Barrier: 'A write that changes nothing. Once a node has answered it, that node must show every earlier write.',
  Harness:
    "zooquake's own clients. After the load they wait for sessions to expire, and read each replica before and after a restart.",
};

/** The words that a report takes for granted. */
export function Terms({ ofRun }: { ofRun?: boolean }): VNode {
  return (
    <Section id="terms" title="How to read this report">
      <Facts facts={{ ...OF_ANY_HISTORY, ...(ofRun && OF_A_RUN) }} />
    </Section>
  );
}
