import { EVENT_TYPES } from '../../../protocol/codes.js';
import { AclPool, OPEN_ACL, READ_ONLY_ACL } from './acl.js';
import { nameOf, parentOf } from './paths.js';
import type { Change, Transaction } from './transaction.js';
import { newZnode, type Znode } from './znode.js';

export const BUILT_IN_PATHS = ['/', '/zookeeper', '/zookeeper/config', '/zookeeper/quota'];

export interface Session {
  timeoutMs: number;
  /** One character a byte. */
  password: string;
}

/** Is told of each watch event while the change is applied. */
export type Notify = (eventType: number, node: Znode, zxid: bigint) => void;

/** The database as it was at one zxid, however it changes while the view is read. */
export interface View {
  zxid: bigint;
  sessions: Map<bigint, Session>;
  /** Parents come before their children. Pass each through `asItWas`. */
  nodes: Znode[];
  asItWas(node: Znode): Znode;
  close(): void;
}

/** The znodes and sessions that committed transactions have made. It never holds anything uncommitted. */
export class Database {
  readonly nodes = new Map<string, Znode>();
  readonly sessions = new Map<bigint, Session>();
  readonly ephemerals = new Map<bigint, Set<string>>();
  /** Container and TTL nodes. */
  readonly reapable = new Set<Znode>();
  /** The bytes of all paths and data. */
  size = 0;
  private readonly acls = new AclPool();
  private views: { zxid: bigint; originals: Map<Znode, Znode> }[] = [];

  /** `zxid` is that of the last transaction applied. */
  constructor(public zxid: bigint) {}

  static initial(): Database {
    const database = new Database(0n);
    for (const path of BUILT_IN_PATHS) {
      const node = newZnode(path, '', OPEN_ACL, 0n, 0n, 0);
      database.insert(path === '/zookeeper/config' ? { ...node, acl: READ_ONLY_ACL, aversion: -1 } : node);
    }
    return database;
  }

  /** Links a znode in, and leaves its parent's counters alone. */
  insert(node: Znode): void {
    const { path, owner } = node;
    const parent = path === '/' ? undefined : this.nodes.get(parentOf(path));
    if (parent) {
      parent.children ??= new Set();
      parent.children.add(nameOf(path));
    }
    this.nodes.set(path, node);
    this.size += path.length + (node.data?.length ?? 0);
    if (owner > 0n) this.ephemerals.set(owner, (this.ephemerals.get(owner) ?? new Set<string>()).add(path));
    else if (owner < 0n) this.reapable.add(node);
  }

  /** Returns false, and changes nothing, if the change does not fit: this replica has then diverged. */
  apply(change: Change, transaction: Transaction, notify: Notify): boolean {
    const { zxid, time, sessionId } = transaction;
    switch (change.op) {
      case 'create':
      case 'create2': {
        const parent = this.nodes.has(change.path) ? undefined : this.edit(parentOf(change.path));
        if (!parent) return false;
        const node = newZnode(change.path, change.data, this.acls.share(change.acl), change.owner, zxid, time);
        this.insert(node);
        parent.creates = (parent.creates + 1) | 0;
        parent.pzxid = zxid;
        notify(EVENT_TYPES.NodeCreated, node, zxid);
        notify(EVENT_TYPES.NodeChildrenChanged, parent, zxid);
        return true;
      }
      case 'delete':
        return this.remove(change.path, zxid, notify);
      case 'setData': {
        const node = this.edit(change.path);
        if (!node) return false;
        this.size += (change.data?.length ?? 0) - (node.data?.length ?? 0);
        node.data = change.data;
        node.version = (node.version + 1) | 0;
        node.mzxid = zxid;
        node.mtime = time;
        notify(EVENT_TYPES.NodeDataChanged, node, zxid);
        return true;
      }
      case 'setAcl': {
        const node = this.edit(change.path);
        if (!node) return false;
        node.acl = this.acls.share(change.acl);
        node.aversion = (node.aversion + 1) | 0;
        return true;
      }
      case 'createSession':
        this.sessions.set(sessionId, { timeoutMs: change.timeoutMs, password: change.password });
        return true;
      case 'closeSession':
        for (const path of this.ephemerals.get(sessionId) ?? []) this.remove(path, zxid, notify);
        this.ephemerals.delete(sessionId);
        return this.sessions.delete(sessionId);
      default:
        return true;
    }
  }

  /** Costs one pointer a znode now, and a copy of each znode that changes before it is closed. */
  openView(): View {
    const entry = { zxid: this.zxid, originals: new Map<Znode, Znode>() };
    this.views.push(entry);
    return {
      zxid: this.zxid,
      sessions: new Map(this.sessions),
      nodes: [...this.nodes.values()],
      asItWas: (node) => entry.originals.get(node) ?? node,
      close: () => {
        this.views = this.views.filter((other) => other !== entry);
      },
    };
  }

  /** The znode at a path, which the caller is about to change. */
  private edit(path: string): Znode | undefined {
    const node = this.nodes.get(path);
    if (!node) return undefined;
    for (const { zxid, originals } of this.views) {
      if (node.czxid <= zxid && !originals.has(node)) originals.set(node, { ...node });
    }
    return node;
  }

  private remove(path: string, zxid: bigint, notify: Notify): boolean {
    const node = this.nodes.get(path);
    const parent = node && !node.children?.size ? this.edit(parentOf(path)) : undefined;
    if (!node || !parent) return false;
    this.nodes.delete(path);
    this.size -= path.length + (node.data?.length ?? 0);
    if (node.owner > 0n) this.ephemerals.get(node.owner)?.delete(path);
    else if (node.owner < 0n) this.reapable.delete(node);
    parent.children?.delete(nameOf(path));
    parent.pzxid = zxid;
    notify(EVENT_TYPES.NodeDeleted, node, zxid);
    notify(EVENT_TYPES.NodeChildrenChanged, parent, zxid);
    return true;
  }
}
