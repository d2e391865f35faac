// What the checkers know of the quiet point at which the previous part of a long run ended.

import { distinct } from '../../history/collections.js';
import type { History } from '../../history/history.js';
import { isLastPart } from '../../history/history.js';
import { carried, memoized } from '../collections.js';
import type { Replica } from './replicas.js';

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

/** Whether a path lies below a znode that has children, and that the reader was not allowed to list. */
export const hiddenPathsOf = memoized(({ value }: Replica): PathTest => {
  const closed = value.entries.flatMap((entry) =>
    'error' in entry && entry.outline?.stat.numChildren ? `${entry.path}/` : [],
  );
  return startsWithAny(new Set(closed));
});

export function startsWithAny(prefixes: Set<string>): PathTest {
  const lengths = distinct([...prefixes].map(({ length }) => length));
  return (path) => lengths.some((length) => prefixes.has(path.slice(0, length)));
}

/**
 * Carries a fact about paths, such as "was given an ACL", from part to part. `derive` looks at one part. What it finds holds
 * in the next part too, and after that for as long as the znode is there, or may be. The result must be called in each part.
 */
export function lingering(derive: (history: History) => PathTest): (history: History) => PathTest {
  const earlierOf = carried((): { holds?: PathTest } => ({}));
  return memoized((history) => {
    const now = derive(history);
    if (!history.part) return now;
    const earlier = earlierOf(history);
    const reading = settledOf(history)?.reading;
    const { holds: before } = earlier;
    const alive = new Set(reading?.value.entries.map(({ path }) => path).filter((path) => before?.(path)));
    const own = anyOf(now, alive, reading && hiddenPathsOf(reading));
    if (!isLastPart(history)) earlier.holds = own;
    return (path) => own(path) || (before?.(path) ?? false);
  });
}

/** Not inlined in `lingering`, where the closure would keep the history and every earlier test from being collected. */
function anyOf(now: PathTest, alive: Set<string>, isHidden: PathTest | undefined): PathTest {
  return (path) => now(path) || alive.has(path) || (isHidden?.(path) ?? false);
}
