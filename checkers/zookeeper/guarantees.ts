import type { Anomaly, Evidence } from '../../history/result.js';

/** The promise that each type of finding breaks. */
export const GUARANTEES = {
  'lost-write': 'A write that was acknowledged, or that anyone has read, is never lost.',
  'diverged-replica': 'Replicas that have applied the same transactions hold the same tree.',
  'failed-restart': 'A server whose disk is intact starts again after any crash.',
  'unexpected-exit': 'A server ends only when it is ended, or when its disk fails.',
  'uncaught-exception': 'No thread of a server is ended by an exception that nothing catches.',
  'protocol-error': 'A server sends only what the protocol allows, and answers each request once.',
  'no-recovery': 'Once every fault is healed, every server takes writes again.',
  'long-outage':
    'While a quorum is healthy, writes are never unavailable for longer than the limit that was asked for.',

  'zxid-order': 'Each write has a zxid of its own, above every zxid that was reported before the write was sent.',
  'reordered-request': 'The requests of one connection take effect, and are answered, in the order of sending.',
  'non-monotonic-read': 'A session never sees an older state than one that it has seen already.',
  'stale-new-session': 'A new session sees all that was committed before it was asked for.',
  'dirty-read': 'A read shows committed writes only.',
  'wrong-reply': 'Each reply follows from the writes with lower zxids.',
  'wrong-stat': "A node's Stat records the writes to it and to its list of children.",
  'wrong-sequence-number': "A sequential node's number counts the children made under its parent before it.",
  'acl-violation': "A request is refused with NoAuth if, and only if, the node's ACL does not grant it.",
  'false-not-empty': 'A delete is refused with NotEmpty only if the node has children.',
  'stale-read-after-sync': 'A read that follows a sync shows the writes that were acknowledged before the sync.',
  'ttl-expired-early': 'A TTL node stays for at least its time to live after it was last written.',

  'orphaned-ephemeral': 'When a session ends, all of its ephemeral nodes go with it.',
  'lost-ephemeral': 'An ephemeral node stays until it is deleted or its session ends.',

  'expired-early': 'A session lives for at least its timeout after the leader last heard from it.',
  'never-expired': 'A stable ensemble expires a session that stays silent for longer than its timeout.',
  'write-after-close': 'No write of a session commits after the end of that session.',
  'resumed-after-end': 'A session that has ended cannot be resumed.',
  'session-changed': 'A session keeps its id when it is resumed.',
  'stuck-session': 'A server that is in a quorum answers the requests of every live session.',
  'duplicate-session-id': 'Each session has an id of its own.',

  'missed-watch-event': "A watch's event arrives before any reply that shows the change.",
  'extra-watch-event': 'An event is sent only for a watch that is set, once for each change that fires it.',
  'mistyped-watch-event': 'An event names the kind of change that fired the watch.',
  'reordered-watch-event': 'Events arrive in the order in which their changes were committed.',

  'two-lock-holders': 'Once a lock has passed on, no write of an earlier holder succeeds.',
} as const;

export type AnomalyType = keyof typeof GUARANTEES;

export function anomaly(type: AnomalyType, message: string, events: number[], evidence?: Evidence): Anomaly {
  // A call that never completed ends at Infinity, which is no event.
  const proof = [...new Set(events.filter(Number.isFinite))].sort((a, b) => a - b);
  return { type, message, guarantee: GUARANTEES[type], events: proof, ...(evidence && { evidence }) };
}
