import type { Acl } from '../../../protocol/records.js';
import type { Database } from '../state/database.js';

/** As much of a znode as deciding on a write needs. */
export interface Draft {
  acl: Acl[];
  owner: bigint;
  version: number;
  aversion: number;
  creates: number;
  childCount: number;
}

/** The tree as it will be once every proposal is committed. */
export class Drafts {
  /** An undefined draft is a deleted znode. */
  private readonly proposed = new Map<string, { zxid: bigint; draft: Draft | undefined }>();
  /** The paths in `proposed`, in the order of their transactions. */
  private readonly order: { zxid: bigint; path: string }[] = [];
  /** The effects of the write that is being decided. */
  private staged = new Map<string, Draft | undefined>();
  private readonly ephemerals = new Map<bigint, Set<string>>();

  constructor(private readonly database: Database) {
    for (const [owner, paths] of database.ephemerals) this.ephemerals.set(owner, new Set(paths));
  }

  get(path: string): Draft | undefined {
    if (this.staged.has(path)) return this.staged.get(path);
    const entry = this.proposed.get(path);
    if (entry) return entry.draft;
    const node = this.database.nodes.get(path);
    if (!node) return undefined;
    const { acl, owner, version, aversion, creates } = node;
    return { acl, owner, version, aversion, creates, childCount: node.children?.size ?? 0 };
  }

  isInFlight(path: string): boolean {
    return this.proposed.has(path);
  }

  ephemeralsOf(sessionId: bigint): Iterable<string> {
    return this.ephemerals.get(sessionId) ?? [];
  }

  stage(path: string, draft: Draft | undefined): void {
    this.staged.set(path, draft);
  }

  discardStaged(): void {
    this.staged = new Map();
  }

  proposeStaged(zxid: bigint): void {
    const { staged } = this;
    this.discardStaged();
    for (const [path, draft] of staged) {
      this.changeOwner(path, this.get(path)?.owner ?? 0n, draft?.owner ?? 0n);
      this.proposed.set(path, { zxid, draft });
      this.order.push({ zxid, path });
    }
  }

  /** Forgets what the database now holds itself. */
  retire(committed: bigint): void {
    let count = 0;
    for (const { zxid, path } of this.order) {
      if (zxid > committed) break;
      if (this.proposed.get(path)?.zxid === zxid) this.proposed.delete(path);
      count++;
    }
    this.order.splice(0, count);
  }

  private changeOwner(path: string, from: bigint, to: bigint): void {
    if (from === to) return;
    const paths = this.ephemerals.get(from);
    if (paths?.delete(path) && paths.size === 0) this.ephemerals.delete(from);
    if (to > 0n) this.ephemerals.set(to, (this.ephemerals.get(to) ?? new Set<string>()).add(path));
  }
}
