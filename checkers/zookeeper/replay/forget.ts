import { countLeading } from '../../collections.js';
import { entriesOf, type Replica } from '../replicas.js';
import type { Position } from '../timeline.js';
import type { Life, TreeNode } from './nodes.js';
import type { Tree } from './tree.js';

/**
 * Drops what the replay has of the time up to `floor`, where the part before this one ended. `watchedFrom` gives, for a
 * path with a watch on it, the position past which its changes are still needed.
 */
export function forgetTree(
  tree: Tree,
  reading: Replica,
  floor: Position,
  watchedFrom: (path: string) => Position | undefined,
): void {
  const parents = new Set<TreeNode | undefined>();
  for (const node of [...tree.nodes.values()].reverse()) {
    const { life, log, path } = node;
    const from = log && watchedFrom(path);
    log?.forgetUpTo(Math.min(floor, from ?? floor));
    if (life) anchor(tree, life, reading, path);
    const isWatched = from !== undefined && (from < floor || log?.wasGuarded);
    const isRecent = Math.max(node.changedAt, node.confirmedAt) > floor || log?.isEmpty === false;
    if (life || isRecent || isWatched || parents.has(node)) parents.add(node.parent);
    else {
      tree.nodes.delete(path);
      tree.logs.delete(path);
    }
  }
  tree.forgottenUpTo = floor;
}

/** The reading at the quiet point gave the counts exactly, so the unanswered writes behind them are no longer needed. */
function anchor({ history }: Tree, life: Life, reading: Replica, path: string): void {
  const { ledger, ttl } = life;
  const entry = entriesOf(reading).get(path);
  const { aversion = 0, numChildren } = (entry && ('stat' in entry ? entry : entry.outline))?.stat ?? {};
  if (aversion > life.aversion) Object.assign(life, { aversion, acl: undefined, aclSetBy: reading });
  if (ledger && entry && ('stat' in entry || numChildren === 0)) Object.assign(ledger.named, ledger.least);
  // A renewal that the znode has outlived for so long was in time.
  ttl?.writes.splice(0, countLeading(ttl.writes, ({ completed }) => completed < (history.part?.from ?? 0)) - 1);
}
