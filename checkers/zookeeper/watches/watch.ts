import type { WatchEventType } from '../../../systems/zookeeper/history/notes.js';
import type { Call } from '../../../systems/zookeeper/history/requests.js';
import type { Change } from '../replay/change-log.js';
import type { Position } from '../timeline.js';
import type { Triggers } from './triggers.js';

/** `exist` is a data watch on a znode that was absent. */
export type WatchKind = 'data' | 'exist' | 'child' | 'persistent' | 'recursive';

const OF_NODE = ['NodeCreated', 'NodeDataChanged', 'NodeDeleted'] as const;
const FIRES_ON: Record<WatchKind, readonly WatchEventType[]> = {
  data: OF_NODE,
  exist: OF_NODE,
  child: ['NodeChildrenChanged', 'NodeDeleted'],
  persistent: [...OF_NODE, 'NodeChildrenChanged'],
  recursive: OF_NODE,
};

/** A watch that is set on a connection, and how far its events have accounted for the changes that fire it. */
export class Watch {
  readonly types: readonly WatchEventType[];
  readonly firesOnce: boolean;
  /** True from the sending of setWatches to its reply. The server then goes by the present state alone. */
  isCatchingUp: boolean;
  /** By path and type: how many places of the changes past `start` its events have accounted for. */
  private readonly accounted = new Map<string, Partial<Record<WatchEventType, number>>>();

  /** Every change past `start` must fire it. Where the reply that set it had no zxid, those past `earliestStart` may. */
  constructor(
    private readonly triggers: Triggers,
    readonly kind: WatchKind,
    readonly path: string,
    readonly setBy: Call,
    public start: Position,
    public earliestStart: Position,
  ) {
    this.types = FIRES_ON[kind];
    this.firesOnce = kind !== 'persistent' && kind !== 'recursive';
    this.isCatchingUp = this.firesOnce && setBy.f === 'setWatches';
  }

  /** The next change of this type that is owed an event. */
  next(path: string, type: WatchEventType): Change | undefined {
    return this.triggers.changes(path, type)[this.placeOf(path, type)];
  }

  /** Of the changes to a path that are owed an event, the first to be sure to have happened. */
  firstOwed(path: string): Change | undefined {
    let first: Change | undefined;
    for (const type of this.types) {
      const change = this.next(path, type);
      if (change && change.latest < (first?.latest ?? Infinity)) first = change;
    }
    return first;
  }

  /** Whether the watch may have met a change of this type, by position `to`, besides those that `next` gives. */
  isUnsure(path: string, type: WatchEventType, to: Position): boolean {
    const { triggers, start, earliestStart } = this;
    if (triggers.mayHaveHidden(path, type, earliestStart, to)) return true;
    return (
      earliestStart < start && triggers.firstAfter(path, type, earliestStart) < triggers.firstAfter(path, type, start)
    );
  }

  accountFor(path: string, type: WatchEventType): void {
    const count = this.placeOf(path, type) + 1 - this.triggers.countUpTo(path, type, this.start);
    this.accounted.set(path, { ...this.accounted.get(path), [type]: count });
  }

  /** All events up to a position have been heard, so the watch is the same as one that was set there. */
  advanceTo(position: Position): void {
    const { triggers, start } = this;
    if (this.isCatchingUp || position <= start) return;
    for (const [path, counts] of this.accounted) {
      for (const type of this.types) {
        const passed = triggers.countUpTo(path, type, position) - triggers.countUpTo(path, type, start);
        counts[type] = Math.max(0, (counts[type] ?? 0) - passed);
      }
      if (this.types.every((type) => counts[type] === 0)) this.accounted.delete(path);
    }
    this.start = this.earliestStart = position;
  }

  private placeOf(path: string, type: WatchEventType): number {
    return this.triggers.firstAfter(path, type, this.start, this.accounted.get(path)?.[type]);
  }
}
