import { EVENT_TYPES, WATCHER_TYPES } from '../../../protocol/codes.js';
import type { AllWatches } from '../../../protocol/operations.js';
import type { Database } from '../state/database.js';
import { parentOf } from '../state/paths.js';
import type { Znode } from '../state/znode.js';

/** The kinds of watch, as bits: a connection can have any mix of them on one path. */
export const WATCH = { data: 1, child: 2, persistent: 4, recursive: 8 } as const;
const ALL_KINDS = 15;
const ONE_SHOT = WATCH.data | WATCH.child;

/** The kinds that checkWatches and removeWatches mean by each type. */
export const KINDS_BY_WATCHER_TYPE = new Map<number, number>([
  [WATCHER_TYPES.children, WATCH.child],
  [WATCHER_TYPES.data, WATCH.data],
  [WATCHER_TYPES.persistent, WATCH.persistent],
  [WATCHER_TYPES.recursive, WATCH.recursive],
  [WATCHER_TYPES.any, ALL_KINDS],
]);

function kindsFiredBy(eventType: number): number {
  if (eventType === EVENT_TYPES.NodeChildrenChanged) return WATCH.child | WATCH.persistent;
  return eventType === EVENT_TYPES.NodeDeleted ? ALL_KINDS : ALL_KINDS & ~WATCH.child;
}

export interface Watcher {
  mayRead(node: Znode): boolean;
  /** A zxid of -1 marks an event that is inferred after a reconnect. */
  sendEvent(eventType: number, path: string, zxid: bigint): void;
}

/** The watches of this server's connections. */
export class Watches {
  private readonly byPath = new Map<string, Map<Watcher, number>>();
  private readonly byWatcher = new Map<Watcher, Set<string>>();
  /** While there are none, no event has to look at its ancestors. */
  private recursiveCount = 0;

  get count(): number {
    let count = 0;
    for (const paths of this.byWatcher.values()) count += paths.size;
    return count;
  }

  has(watcher: Watcher, path: string, kinds: number): boolean {
    return (this.kindsOf(watcher, path) & kinds) !== 0;
  }

  add(watcher: Watcher, path: string, kind: number): void {
    this.set(watcher, path, this.kindsOf(watcher, path) | kind);
  }

  remove(watcher: Watcher, path: string, kinds: number): void {
    this.set(watcher, path, this.kindsOf(watcher, path) & ~kinds);
  }

  removeAll(watcher: Watcher): void {
    for (const path of this.byWatcher.get(watcher) ?? []) this.set(watcher, path, 0);
    this.byWatcher.delete(watcher);
  }

  /** Each watcher gets an event once, however many of its watches it fires. */
  fire(eventType: number, node: Znode, zxid: bigint): void {
    if (this.byPath.size === 0) return;
    const fired = kindsFiredBy(eventType);
    const watchers = new Set<Watcher>();
    for (const [watcher, kinds] of this.byPath.get(node.path) ?? []) {
      if (kinds & fired) watchers.add(watcher);
      if (kinds & fired & ONE_SHOT) this.remove(watcher, node.path, fired & ONE_SHOT);
    }
    if (this.recursiveCount > 0 && fired & WATCH.recursive) {
      for (let path = node.path; path !== '/'; ) {
        path = parentOf(path);
        for (const [watcher, kinds] of this.byPath.get(path) ?? []) if (kinds & WATCH.recursive) watchers.add(watcher);
      }
    }
    for (const watcher of watchers) if (watcher.mayRead(node)) watcher.sendEvent(eventType, node.path, zxid);
  }

  /** Sets a client's watches again after a reconnect, or fires them for what it has missed since `since`. */
  restore(watcher: Watcher, watches: AllWatches, { nodes }: Database): void {
    const { NodeCreated, NodeDeleted, NodeDataChanged, NodeChildrenChanged } = EVENT_TYPES;
    const settle = (paths: string[], kind: number, missed: (node: Znode | undefined) => number | false): void => {
      for (const path of paths) {
        const node = nodes.get(path);
        const eventType = missed(node);
        if (!eventType) this.add(watcher, path, kind);
        else if (!node || watcher.mayRead(node)) watcher.sendEvent(eventType, path, -1n);
      }
    };
    settle(watches.data, WATCH.data, (node) => (node ? node.mzxid > watches.since && NodeDataChanged : NodeDeleted));
    settle(watches.exist, WATCH.data, (node) => node !== undefined && NodeCreated);
    settle(watches.child, WATCH.child, (node) =>
      node ? node.pzxid > watches.since && NodeChildrenChanged : NodeDeleted,
    );
    for (const path of watches.persistent) this.add(watcher, path, WATCH.persistent);
    for (const path of watches.recursive) this.add(watcher, path, WATCH.recursive);
  }

  private kindsOf(watcher: Watcher, path: string): number {
    return this.byPath.get(path)?.get(watcher) ?? 0;
  }

  private set(watcher: Watcher, path: string, kinds: number): void {
    const watchers = this.byPath.get(path) ?? new Map<Watcher, number>();
    if ((watchers.get(watcher) ?? 0) & WATCH.recursive) this.recursiveCount--;
    if (kinds & WATCH.recursive) this.recursiveCount++;
    if (kinds !== 0) {
      this.byPath.set(path, watchers.set(watcher, kinds));
      this.byWatcher.set(watcher, (this.byWatcher.get(watcher) ?? new Set<string>()).add(path));
      return;
    }
    watchers.delete(watcher);
    if (watchers.size === 0) this.byPath.delete(path);
    this.byWatcher.get(watcher)?.delete(path);
  }
}
