import { compareZxids } from '../../history/ids.js';
import type { Stat } from '../../history/requests.js';
import type { Sight } from './replicas.js';

/** Three looks at one path on every replica, with a barrier between each two. */
export type Looks = [Sight[], Sight[], Sight[]];

export type Comparison =
  | { kind: 'same' | 'changing' | 'unrelated' }
  /** `steady` and `other` are places in the list of replicas. */
  | { kind: 'different'; steady: number; other: number; contrast: [string, string] };

/** How two sights differ, if they do. The data itself is never told: it is somebody's production data. */
function contrastOf(a: Sight, b: Sight): [string, string] | undefined {
  if ('error' in a || 'error' in b) {
    const tell = (sight: Sight): string =>
      !('error' in sight) ? 'exists' : sight.error === 'NoNode' ? 'is missing' : `gives ${sight.error}`;
    return tell(a) === tell(b) ? undefined : [tell(a), tell(b)];
  }
  const field = (Object.keys(a.stat) as (keyof Stat)[]).find((name) => a.stat[name] !== b.stat[name]);
  if (field) return [`has ${field} ${a.stat[field]}`, `${b.stat[field]}`];
  return a.data === b.data ? undefined : ['has some data', 'other data with the same Stat'];
}

export function agree(sights: Sight[]): boolean {
  return sights.every((sight) => contrastOf(sights[0] as Sight, sight) === undefined);
}

const isInOrder = ({ zxid: a }: Sight, { zxid: b }: Sight): boolean => !a || !b || compareZxids(a, b) <= 0;

/**
 * If one replica shows a node unchanged at the first look and the last, the node was just so all the while, since a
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
  const steady = first.findIndex((sight, at) => 'stat' in sight && contrastOf(sight, last[at] as Sight) === undefined);
  for (const [other, sight] of steady < 0 ? [] : middle.entries()) {
    const contrast = contrastOf(first[steady] as Sight, sight);
    if (contrast) return { kind: 'different', steady, other, contrast };
  }
  return { kind: 'changing' };
}
