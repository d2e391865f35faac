import type { NodeId } from '../../history/ids.js';
import type { Anomaly } from '../../history/result.js';
import type { FactsOf } from '../findings.js';
import { makeFinding } from '../findings.js';

export const NODE_GUARANTEES = {
  'failed-restart': 'A server whose disk is intact starts again after any crash.',
  'unexpected-exit': 'A server ends only when it is ended, or when its disk fails.',
  'uncaught-exception': 'No thread of a server is ended by an exception that nothing catches.',
  'no-recovery': 'Once every fault is healed, every server takes writes again.',
};

const sentences = {
  'failed-restart': 'Node {node} exited after it was started{again}, with no fault in force.',
  'failed-restart/in-a-row': 'Node {node} exited at {count} starts in a row, and no fault allows that.',
  'no-recovery': 'Node {node} was running but took no write in {waitedTime}, with no fault in force.',
  'unexpected-exit': 'Node {node} ended by itself{how}, and no fault allows that.{lastError}',
  'uncaught-exception': 'An exception ended a thread of node {node}: {exception}',
} as const;

/** A finding about one node, with its log for evidence. */
export function nodeFinding<Kind extends keyof typeof sentences>(
  kind: Kind,
  facts: FactsOf<(typeof sentences)[Kind]> & { node: NodeId; log: string[] },
  events: number[],
): Anomaly {
  const { node, log: lines } = facts;
  return makeFinding(kind, { guarantees: NODE_GUARANTEES, sentences }, facts, events, {
    nodes: [node],
    evidence: { kind: 'log', node, lines },
  });
}
