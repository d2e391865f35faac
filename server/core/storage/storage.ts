import { Writer } from '../../../protocol/jute.js';
import type { Context } from '../context.js';
import { hex } from '../hex.js';
import type { View } from '../state/database.js';
import type { Transaction } from '../state/transaction.js';
import { BlockFile, writeAtomically } from './blocks.js';
import {
  type EpochName,
  encodeLogEntry,
  epochBlocks,
  fileName,
  type LogEntry,
  numbersOf,
  snapshotBlocks,
} from './files.js';
import { writeMark } from './log-mark.js';

/** Past this, whoever feeds the log must wait for it. */
const MAX_UNLOGGED_BYTES = 64 * 2 ** 20;

/** Writes to disk, in the order asked. After a failure it writes nothing more, and none of its promises resolves. */
export class Storage {
  /** Is told the last zxid of each group of transactions that has become durable. */
  onDurable: (zxid: bigint) => void = () => {};
  /** The bytes of transactions that wait to be durable. */
  protected unloggedBytes = 0;
  private queue: Promise<void> = Promise.resolve();
  /** The group at the end of the queue, while more transactions can still join it. */
  private gathering: LogEntry | undefined;
  private log: BlockFile | undefined;
  private logNumber: number;
  private readonly writer = new Writer(64 * 1024);

  constructor(
    protected readonly context: Context,
    private lastFileNumber: number,
  ) {
    this.logNumber = ++this.lastFileNumber;
  }

  get isOverloaded(): boolean {
    return this.unloggedBytes > MAX_UNLOGGED_BYTES;
  }

  /** Resolves when all that was asked so far is durable. */
  flushed(): Promise<void> {
    return this.queue;
  }

  /** Transactions that arrive while the disk is busy share one write and one sync. */
  append(transaction: Transaction, after: bigint, committed: bigint): void {
    this.gathering ??= this.enqueueEntry({ after, committed, transactions: [] });
    this.gathering.transactions.push(transaction);
    this.gathering.committed = committed;
    this.unloggedBytes += transaction.bytes.length;
  }

  /** Voids what was logged after `zxid`. */
  truncate(zxid: bigint, committed: bigint): void {
    this.enqueueEntry({ after: zxid, committed, transactions: [] });
  }

  storeEpoch(name: EpochName, epoch: number): Promise<void> {
    const { host, config } = this.context;
    return this.enqueue(() => writeAtomically(host.disk, config.dataFolder, name, epochBlocks(epoch)));
  }

  /** Writes a snapshot while logging goes on. `pending` is what has been logged beyond the view. */
  snapshot(view: View, pending: Transaction[]): Promise<void> {
    const number = this.startNewLog();
    // The new log repeats them, so that it and the snapshot are all that recovery needs.
    this.enqueueEntry({ after: view.zxid, committed: view.zxid, transactions: [...pending] });
    for (const { bytes } of pending) this.unloggedBytes += bytes.length;
    return this.orStop(this.writeSnapshot(number, view, this.flushed()));
  }

  /** Replaces all that is stored with a leader's snapshot. Logging waits for it. */
  install(view: View): void {
    const number = this.startNewLog();
    this.enqueue(async () => {
      await this.writeSnapshot(number, view);
      await this.mark(0);
    });
  }

  /** For an orderly stop. Without `forceSync`, what was logged becomes durable only now. */
  syncAll(): Promise<void> {
    return this.enqueue(async () => this.log && this.syncAndMark(this.log));
  }

  /** The step that makes a written group durable, and so lets it be acknowledged. */
  protected async syncLog(log: BlockFile): Promise<void> {
    if (this.context.config.forceSync) await this.syncAndMark(log);
  }

  private async syncAndMark(log: BlockFile): Promise<void> {
    await log.file.sync();
    await this.mark(log.size);
  }

  private mark(length: number): Promise<void> {
    const { host, config } = this.context;
    return writeMark(host.disk, config.dataFolder, { number: this.logNumber, length });
  }

  private enqueue(job: () => Promise<void>): Promise<void> {
    this.gathering = undefined;
    this.queue = this.orStop(this.queue.then(job));
    return this.queue;
  }

  private orStop(work: Promise<void>): Promise<void> {
    return work.catch((error: unknown) => new Promise<never>(() => this.context.fail(error)));
  }

  private enqueueEntry(entry: LogEntry): LogEntry {
    this.enqueue(async () => {
      await new Promise<void>((resolve) => this.context.host.defer(resolve));
      this.log ??= await this.createLog();
      if (this.gathering === entry) this.gathering = undefined;
      await this.log.append(encodeLogEntry(this.writer, entry));
      await this.syncLog(this.log);
      for (const { bytes } of entry.transactions) this.unloggedBytes -= bytes.length;
      this.onDurable(entry.transactions.at(-1)?.zxid ?? entry.after);
    });
    return entry;
  }

  private async createLog(): Promise<BlockFile> {
    const { host, config } = this.context;
    const path = `${config.logFolder}/${fileName('log', this.logNumber)}`;
    const log = await BlockFile.create(host.disk, path, { padded: true });
    await host.disk.sync(config.logFolder);
    return log;
  }

  private startNewLog(): number {
    const number = ++this.lastFileNumber;
    this.enqueue(async () => {
      // Even without forceSync, a log must not outlive a power loss that takes the end of the one before it.
      await this.log?.file.sync();
      await this.log?.file.close();
      this.log = undefined;
      this.logNumber = number;
    });
    return number;
  }

  private async writeSnapshot(number: number, view: View, beforeRename?: Promise<void>): Promise<void> {
    const { host, config } = this.context;
    const name = fileName('snapshot', number);
    await writeAtomically(host.disk, config.dataFolder, name, snapshotBlocks(view), beforeRename);
    host.log(`Wrote ${name}, with ${view.nodes.length} znodes at zxid ${hex(view.zxid)}.`);
    await this.purge();
  }

  private async purge(): Promise<void> {
    const { host, config } = this.context;
    const oldestKept = numbersOf('snapshot', await host.disk.list(config.dataFolder)).at(-config.snapshotsKept) ?? 0;
    for (const [kind, folder] of [
      ['snapshot', config.dataFolder],
      ['log', config.logFolder],
    ] as const) {
      // The newest log stays even if a leader's snapshot has replaced it: recovery insists on one.
      for (const number of numbersOf(kind, await host.disk.list(folder)).slice(0, -1)) {
        if (number < oldestKept) await host.disk.remove(`${folder}/${fileName(kind, number)}`);
      }
    }
  }
}
