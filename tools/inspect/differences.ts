import type { Contrast } from '../../systems/zookeeper/history/equality.js';
import { contrastOf } from '../../systems/zookeeper/history/equality.js';
import { compareZxids } from '../../systems/zookeeper/history/ids.js';
import type { Sight } from './replicas.js';

/** Three looks at one path on every replica, with a barrier between each two. */
export type Looks = [Sight[], Sight[], Sight[]];

export type Comparison =
  | { kind: 'same' | 'changing' | 'unrelated' }
  /** `steady` and `other` are places in the list of replicas. */
  | { kind: 'different'; steady: number; other: number; contrast: Contrast };

function contrastIn(...sights: [Sight, Sight]): Contrast | undefined {
  const [a, b] = sights.map((sight) => ('error' in sight && sight.error === 'NoNode' ? undefined : sight));
  return contrastOf(a, b);
}

export function agree(sights: Sight[]): boolean {
  return sights.every((sight) => contrastIn(sights[0] as Sight, sight) === undefined);
}

const isInOrder = ({ zxid: a }: Sight, { zxid: b }: Sight): boolean => !a || !b || compareZxids(a, b) <= 0;

/**
 * If one replica shows a znode unchanged at the first look and the last, the znode was just so all the while, since a
 * Stat never repeats. Every replica's middle look falls between those two, and must show the same.
 */
export function compare(looks: Looks): Comparison {
  const [first, middle, last] = looks;
  if (looks.some(agree)) return { kind: 'same' };
  if (
    !middle.every(
      (sight) => first.every((early) => isInOrder(early, sight)) && last.every((late) => isInOrder(sight, late)),
    )
  ) {
    return { kind: 'unrelated' };
  }
  const steady = first.findIndex((sight, at) => 'stat' in sight && contrastIn(sight, last[at] as Sight) === undefined);
  for (const [other, sight] of steady < 0 ? [] : middle.entries()) {
    const contrast = contrastIn(first[steady] as Sight, sight);
    if (contrast) return { kind: 'different', steady, other, contrast };
  }
  return { kind: 'changing' };
}
