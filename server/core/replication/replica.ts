import { ERRORS } from '../../../protocol/codes.js';
import type { StepResult } from '../../../protocol/operations.js';
import { epochOf } from '../../../protocol/quorum.js';
import type { Stat } from '../../../protocol/records.js';
import type { Context } from '../context.js';
import { hex } from '../hex.js';
import { ServerError } from '../host.js';
import { Database, type Notify } from '../state/database.js';
import type { Change, Transaction } from '../state/transaction.js';
import { statOf } from '../state/znode.js';
import { matchesChecksum } from '../storage/blocks.js';
import type { LogEntry } from '../storage/files.js';
import { recover } from '../storage/recovery.js';
import type { Storage } from '../storage/storage.js';

/** A follower that lacks more than this gets a snapshot. */
const MAX_RECENT = { count: 500, bytes: 32 * 2 ** 20 };
/** A log is replaced by a snapshot once it is larger than both this and the database. */
const MAX_LOG_BYTES = 256 * 2 ** 20;

/** The results of a multi's steps, or the single result of another write. */
export type Result = StepResult | { op: 'setAcl'; stat: Stat } | { op: 'createSession' | 'closeSession' };

/** Whoever serves clients from the replica. */
export interface ReplicaObserver {
  notify: Notify;
  /** `results` is empty unless the transaction came from this server. */
  applied(transaction: Transaction, results: Result[]): void;
}

const NOBODY: ReplicaObserver = { notify() {}, applied() {} };

/** One server's copy of the history: a database of what is committed, and the transactions logged after that. */
export class Replica {
  database: Database = Database.initial();
  /** Logged, or on their way to the log, and not known to be committed. */
  pending: Transaction[] = [];
  /** The last few that were applied, from which a follower can be caught up; they follow `recentBase`. */
  recent: Transaction[] = [];
  recentBase = 0n;
  /** We have promised to follow no leader of an earlier epoch. */
  acceptedEpoch = 0;
  storage!: Storage;
  observer: ReplicaObserver | undefined;
  private enteredEpoch = 0;
  private recentBytes = 0;
  private sinceSnapshot = { count: 0, bytes: 0 };
  private snapshotDueAt: number;
  private isSnapshotting = false;

  constructor(protected readonly context: Context<{ Storage: typeof Storage }>) {
    this.snapshotDueAt = this.drawSnapshotInterval();
  }

  get lastZxid(): bigint {
    return this.pending.at(-1)?.zxid ?? this.database.zxid;
  }

  /** The last epoch whose opening history we hold. Holding a transaction of an epoch proves that too. */
  get currentEpoch(): number {
    return Math.max(this.enteredEpoch, epochOf(this.lastZxid));
  }

  async open(): Promise<void> {
    const { acceptedEpoch, currentEpoch, lastFileNumber, isNew } = await recover(this.context, this);
    this.enteredEpoch = currentEpoch;
    this.acceptedEpoch = Math.max(acceptedEpoch, this.currentEpoch);
    this.storage = new this.context.parts.Storage(this.context, lastFileNumber);
    // From now on there is always a log, so that a log folder that has gone missing cannot pass for a new one.
    if (isNew) this.storage.truncate(0n, 0n);
  }

  restore(snapshot: Database): void {
    this.database = snapshot;
    this.pending = [];
    this.recent = [];
    this.recentBase = snapshot.zxid;
    this.recentBytes = 0;
    this.sinceSnapshot = { count: 0, bytes: 0 };
  }

  isIntact(content: Buffer, checksum: number): boolean {
    return matchesChecksum(content, checksum);
  }

  replay({ after, committed, transactions }: LogEntry): boolean {
    if (!this.dropAfter(after)) return false;
    for (const transaction of transactions) this.pending.push(transaction);
    this.applyUpTo(committed);
    return true;
  }

  acceptEpoch(epoch: number): Promise<void> {
    if (epoch === this.acceptedEpoch) return this.storage.flushed();
    this.acceptedEpoch = epoch;
    return this.storage.storeEpoch('acceptedEpoch', epoch);
  }

  /** The epoch is stored after the history that it vouches for, since storage keeps order. */
  enterEpoch(epoch: number): Promise<void> {
    this.enteredEpoch = epoch;
    return this.storage.storeEpoch('currentEpoch', epoch);
  }

  append(transaction: Transaction): void {
    this.storage.append(transaction, this.lastZxid, this.database.zxid);
    this.pending.push(transaction);
  }

  commit(zxid: bigint): void {
    try {
      this.applyUpTo(zxid);
      const { count, bytes } = this.sinceSnapshot;
      if (count >= this.snapshotDueAt || bytes > Math.max(MAX_LOG_BYTES, this.database.size)) this.snapshot();
    } catch (error) {
      this.context.fail(error);
    }
  }

  /** Gives up the transactions after `zxid`, which the leader does not have. */
  truncate(zxid: bigint): void {
    if (this.dropAfter(zxid)) this.storage.truncate(zxid, this.database.zxid);
    else {
      const error = new ServerError(
        `The leader's history parts from ours at ${hex(zxid)}, and ours is committed up to ${hex(this.database.zxid)}: other servers have lost data.`,
        `To give up what only this server holds, remove all but myid from ${this.context.config.dataFolder} and its log folder.`,
      );
      this.context.fail(error);
    }
  }

  /** Takes the leader's database in place of all that we have. */
  install(snapshot: Database): void {
    this.restore(snapshot);
    this.storage.install(snapshot.openView());
  }

  protected snapshot(): void {
    if (this.isSnapshotting) return;
    this.isSnapshotting = true;
    this.sinceSnapshot = { count: 0, bytes: 0 };
    this.snapshotDueAt = this.drawSnapshotInterval();
    this.storage
      .snapshot(this.database.openView(), this.pending)
      .then(() => {
        this.isSnapshotting = false;
      })
      .catch(this.context.fail);
  }

  protected apply(transaction: Transaction): void {
    const { database, observer = NOBODY } = this;
    const results: Result[] = [];
    for (const change of transaction.changes) {
      if (!database.apply(change, transaction, observer.notify)) this.misfit(change, transaction);
      if (transaction.origin === this.context.config.id) results.push(this.resultOf(change));
    }
    database.zxid = transaction.zxid;
    observer.applied(transaction, results);
  }

  protected misfit(change: Change, { zxid }: Transaction): void {
    throw new ServerError(
      `The ${change.op} of transaction ${hex(zxid)} does not fit this server's data.`,
      `If the rest of the ensemble is healthy, remove all but myid from ${this.context.config.dataFolder} and its log folder.`,
    );
  }

  private resultOf(change: Change): Result {
    if (change.op !== 'create2' && change.op !== 'setData' && change.op !== 'setAcl') return change as Result;
    const node = this.database.nodes.get(change.path);
    return node ? { op: change.op, path: change.path, stat: statOf(node) } : { op: 'error', error: ERRORS.NoNode };
  }

  private applyUpTo(zxid: bigint): void {
    for (let next = this.pending[0]; next && next.zxid <= zxid; next = this.pending[0]) {
      this.pending.shift();
      this.apply(next);
      this.remember(next);
    }
  }

  private remember(transaction: Transaction): void {
    this.sinceSnapshot.count++;
    this.sinceSnapshot.bytes += transaction.bytes.length;
    this.recent.push(transaction);
    this.recentBytes += transaction.bytes.length;
    while (this.recent.length > MAX_RECENT.count || this.recentBytes > MAX_RECENT.bytes) {
      const oldest = this.recent.shift() as Transaction;
      this.recentBase = oldest.zxid;
      this.recentBytes -= oldest.bytes.length;
    }
  }

  /** Returns false if `zxid` is neither pending nor the last applied. */
  private dropAfter(zxid: bigint): boolean {
    const kept = this.pending.findLastIndex((transaction) => transaction.zxid === zxid) + 1;
    if (kept === 0 && zxid !== this.database.zxid) return false;
    this.pending.length = kept;
    return true;
  }

  /** Random, so that the members of an ensemble do not all take their snapshots together. */
  private drawSnapshotInterval(): number {
    const { host, config } = this.context;
    return Math.ceil(config.snapCount * (0.5 + host.randomBytes(1).readUInt8() / 512));
  }
}
