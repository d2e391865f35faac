// What the checkers know of the quiet point at which the last part of a long run ended.

import type { NoteEvent } from '../../history/event.js';
import type { History } from '../../history/history.js';
import { isLastPart } from '../../history/history.js';
import { carried, memoized } from '../collections.js';

type Replica = NoteEvent<'replica'>;

/** A quiet point at which a part ends. */
export interface Settlement {
  round: Replica[];
  /** The reading that most of the round's replicas agreed on. */
  reading: Replica;
  /** The position of that tree. The part replays all up to there, and nothing later. */
  at: number;
  /** Up to this event, no reply or watch event can be about a later position. */
  horizon: number;
}

/** Is filled in once a part has been judged. */
export const pastOf = carried((): { settled?: Settlement } => ({}));

/** Where the part before this one ended. */
export const settledOf = memoized((history: History): Settlement | undefined => pastOf(history).settled);

type PathTest = (path: string) => boolean;

/**
 * For what writes tell of paths. `derive` looks at one part. What it finds holds in the next part too, and after that for
 * as long as the znode is there. The result must be asked for in each part.
 */
export function lingering(derive: (history: History) => PathTest): (history: History) => PathTest {
  const earlierOf = carried((): { holds?: PathTest; alive?: Set<string> } => ({}));
  return memoized((history) => {
    const now = derive(history);
    if (!history.part) return now;
    const earlier = earlierOf(history);
    const paths = settledOf(history)?.reading.value.entries.map(({ path }) => path) ?? [];
    const before = earlier.holds;
    const alive = new Set(paths.filter((path) => before?.(path) || earlier.alive?.has(path)));
    if (!isLastPart(history)) Object.assign(earlier, { holds: now, alive });
    return anyOf(now, before, alive);
  });
}

/** Apart from `lingering`, so that the test does not hold on to a history. */
function anyOf(now: PathTest, before: PathTest | undefined, alive: Set<string>): PathTest {
  return (path) => now(path) || alive.has(path) || (before?.(path) ?? false);
}
