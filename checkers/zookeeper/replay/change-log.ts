import type { History } from '../../../history/history.js';
import type { WatchEventType } from '../../../systems/zookeeper/history/notes.js';
import { parentOf } from '../../../systems/zookeeper/history/paths.js';
import { countLeading, memoized } from '../../collections.js';
import type { Witness } from '../proof.js';
import type { Position } from '../timeline.js';

/** A change that surely happened, at some position from `earliest` to `latest`. */
export interface Change {
  type: WatchEventType;
  earliest: Position;
  latest: Position;
  /** The write, or else the reply that revealed it. */
  by: Witness;
}

type Facet = 'node' | 'children';

/** The positions past `from` and up to `to`. */
interface Stretch {
  from: Position;
  to: Position;
}

/** What the replay learnt of one watched path. */
export class ChangeLog {
  /** Each in order of `latest`. */
  readonly changes: Record<WatchEventType, Change[]> = {
    NodeCreated: [],
    NodeDeleted: [],
    NodeDataChanged: [],
    NodeChildrenChanged: [],
  };
  /** Where the znode, or one of its children, may have gone with no delete. Both ends are in order. */
  private readonly vanishings: Record<Facet, Stretch[]> = { node: [], children: [] };
  private readonly complete: Record<Facet, Stretch[]> = { node: [], children: [] };

  /** Whether the znode's ACL ever kept some session from reading it. */
  wasGuarded = false;

  /** It knows nothing of the time up to `since`. */
  constructor(public since: Position) {}

  forgetUpTo(position: Position): void {
    this.since = Math.max(this.since, position);
    for (const changes of Object.values(this.changes))
      changes.splice(
        0,
        countLeading(changes, ({ latest }) => latest <= position),
      );
    for (const stretches of [...Object.values(this.vanishings), ...Object.values(this.complete)]) {
      stretches.splice(
        0,
        countLeading(stretches, ({ to }) => to <= position),
      );
    }
  }

  get isEmpty(): boolean {
    return [...Object.values(this.changes), ...Object.values(this.vanishings)].every(({ length }) => length === 0);
  }

  add(change: Change): void {
    this.changes[change.type].push(change);
  }

  /** No earlier call has a later `to`. */
  markVanishing(facet: Facet, from: Position, to: Position): void {
    if (from >= to) return;
    const stretches = this.vanishings[facet];
    while ((stretches.at(-1)?.from ?? -Infinity) >= from) stretches.pop();
    stretches.push({ from, to });
  }

  mayHaveVanished(facet: Facet, from: Position, to: Position): boolean {
    const stretches = this.vanishings[facet];
    return (stretches[countLeading(stretches, (stretch) => stretch.to <= from)]?.from ?? Infinity) < to;
  }

  /** Two Stats showed that the log has every change past `from` and up to `to`, each at its exact position. */
  markComplete(facet: Facet, from: Position, to: Position): void {
    const last = this.complete[facet].at(-1);
    if (last && from <= last.to) last.to = to;
    else this.complete[facet].push({ from, to });
  }

  isComplete(facet: Facet, from: Position, to: Position): boolean {
    const spans = this.complete[facet];
    return to <= (spans[countLeading(spans, (span) => span.from <= from) - 1]?.to ?? -Infinity);
  }
}

/** Who watched what, so that no other path need be logged and no other connection followed. */
export const watchingOf = memoized(({ calls }: History) => {
  const paths = new Set<string>();
  const subtrees = new Set<string>();
  const connections = new Set<number>();
  for (const call of calls) {
    if (call.f === 'addWatch') (call.value.recursive ? subtrees : paths).add(call.value.path);
    else if (call.f === 'setWatches') {
      const { data, exist, child, persistent, recursive } = call.value;
      for (const path of [...data, ...exist, ...child, ...persistent]) paths.add(path);
      for (const path of recursive) subtrees.add(path);
    } else if ((call.f === 'exists' || call.f === 'getData' || call.f === 'getChildren') && call.value.watch) {
      paths.add(call.value.path);
    } else continue;
    connections.add(call.process);
  }
  const isInSubtree = (path: string | undefined): boolean =>
    path !== undefined && (subtrees.has(path) || isInSubtree(parentOf(path)));
  const isWatched = (path: string): boolean => paths.has(path) || (subtrees.size > 0 && isInSubtree(path));
  return { isWatched, connections };
});
