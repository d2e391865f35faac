import type { Anomaly, Subjects } from '../../../history/result.js';
import type { FactsOf } from '../../findings.js';
import { makeFinding } from '../../findings.js';

const guarantees = {
  'two-holders': 'Two clients that are connected, and have had time to learn of it, never both hold one lock.',
  'earlier-holder-wrote': 'Once a holder has made a fenced write, no earlier holder makes one.',
  'no-leader': 'Once all is healed, an election has a leader.',
  'stuck-waiter': 'Once all is healed and every holder lets go, each waiter gets the lock.',
  'stale-cache': 'Once all is healed and the tree is at rest, each cache equals it.',
  'never-reconnected': 'Once all is healed, a client connects again.',
  'phantom-expiry': 'A client is told of an expiry only if it had a session.',
  'littered-lock': 'A live session leaves no znode in a lock that it neither holds nor waits for.',
};

const sentences = {
  'two-holders/leader':
    'Copies {one} and {other} both led {path} for {overlapTime}, and both were connected all that time.',
  'two-holders/lock':
    'Copy {one} held {path} as {oneKind} and copy {other} as {otherKind} for {overlapTime}, and both were connected all that time.',
  'earlier-holder-wrote':
    'Copy {late} made a write that its znode in {path} fenced, after copy {early} had made one with a younger znode.',
  'no-leader': 'Nobody led {path} for {waitedTime}, though all contenders were connected and no fault was in force.',
  'stuck-waiter':
    'Copy {copy} waited {waitedTime} for {path} as {kind}, though all contenders were connected and let go of all that they got.',
  'stale-cache':
    'The cache of copy {copy} differed from the tree for {waitedTime}, while it was connected. It has {cached} znodes, and the tree has {actual}.',
  'never-reconnected': 'Copy {copy} did not connect in {waitedTime}, with no fault in force.',
  'phantom-expiry': 'The library told copy {copy} that its session had expired, before it had ever had one.',
  'littered-lock':
    'Session {session} of copy {copy} kept {path} for {waitedTime}, and neither held nor waited for that lock.',
} as const;

export function libraryFinding<Kind extends keyof typeof sentences>(
  kind: Kind,
  facts: FactsOf<(typeof sentences)[Kind]>,
  events: number[],
  subjects: Subjects = {},
): Anomaly {
  return makeFinding(kind, { guarantees, sentences }, facts, events, subjects);
}
