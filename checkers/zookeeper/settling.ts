import type { History } from '../../history/history.js';
import type { Id } from '../../history/ids.js';
import { countLeading, memoized } from '../collections.js';
import { agree, type Replica, roundsAtRest } from './replicas.js';
import type { Settlement } from './settled.js';
import { type Position, type Timeline, timelineOf } from './timeline.js';

/** The tree was the same from its last change, or from the barrier if that was later, until it was read. */
export function positionOfReplica(timeline: Timeline, { index, value }: Replica, barrier: Id): Position {
  let changed = -Infinity;
  for (const entry of value.entries) {
    if ('stat' in entry) {
      changed = Math.max(changed, timeline.positionOf(entry.stat.mzxid), timeline.positionOf(entry.stat.pzxid));
    }
  }
  return Math.max(timeline.positionOf(barrier), Math.min(changed, timeline.ceiling(index)));
}

/** Where this part ends. Undefined for the last. */
export const settlingOf = memoized((history: History): Settlement | undefined => {
  const to = history.part?.to;
  const round = roundsAtRest(history).find((replicas) => replicas.at(-1)?.index === to);
  if (!round || to === undefined) return undefined;
  const timeline = timelineOf(history);
  const at = Math.max(...round.map((replica) => positionOfReplica(timeline, replica, replica.value.barrier as Id)));
  const allies = (one: Replica): number => round.filter((other) => agree(one, other)).length;
  const reading = round.reduce((best, other) => (allies(other) > allies(best) ? other : best));
  const later = history.calls[countLeading(history.calls, ({ invoked }) => timeline.ceiling(invoked) <= at)];
  return { round, reading, at, horizon: Math.min(to, (later?.invoked ?? Infinity) - 1) };
});
