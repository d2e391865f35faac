// What the data folders hold. `snapshot.N` is the state from which `log.N` and the later logs go on.
import { Reader, Writer } from '../../../protocol/jute.js';
import type { Disk } from '../host.js';
import type { Database, View } from '../state/database.js';
import { SnapshotLoader, snapshotChunks } from '../state/snapshot.js';
import { readTransaction, type Transaction } from '../state/transaction.js';
import { damaged, readBlocks } from './blocks.js';

export type EpochName = 'acceptedEpoch' | 'currentEpoch';
export type NumberedKind = 'log' | 'snapshot';

export const fileName = (kind: NumberedKind, number: number): string => `${kind}.${String(number).padStart(10, '0')}`;

/** In rising order. */
export function numbersOf(kind: NumberedKind, names: string[]): number[] {
  const pattern = new RegExp(`^${kind}\\.(\\d{10})$`);
  return names.flatMap((name) => pattern.exec(name)?.slice(1).map(Number) ?? []).sort((a, b) => a - b);
}

export const isUnfinishedSnapshot = (name: string): boolean => /^snapshot\.\d{10}\.tmp$/.test(name);

/** One block of a log. */
export interface LogEntry {
  /** The zxid that its transactions follow. Whatever was logged after that before is void, so no log is ever rewritten. */
  after: bigint;
  /** Everything up to here was known to be committed. */
  committed: bigint;
  transactions: Transaction[];
}

export function encodeLogEntry(writer: Writer, { after, committed, transactions }: LogEntry): Buffer {
  writer.long(after).long(committed);
  for (const { bytes } of transactions) writer.buffer(bytes);
  return writer.take();
}

export function decodeLogEntry(content: Buffer): LogEntry {
  const reader = new Reader(content);
  const entry: LogEntry = { after: reader.long(), committed: reader.long(), transactions: [] };
  while (reader.remaining > 0) entry.transactions.push(readTransaction(reader.raw(reader.int())));
  return entry;
}

export function* snapshotBlocks(view: View): Generator<Buffer> {
  yield new Writer().long(view.zxid).take();
  yield* snapshotChunks(view);
  view.close();
}

export async function readSnapshot(disk: Disk, path: string): Promise<Database> {
  let loader: SnapshotLoader | undefined;
  let database: Database | undefined;
  await readBlocks(disk, path, (content) => {
    if (loader) database = loader.push(content);
    else loader = new SnapshotLoader(new Reader(content).long());
  });
  if (!database) throw damaged(path, 'its end is missing or fails its checksum');
  return database;
}

export const epochBlocks = (epoch: number): Buffer[] => [new Writer().int(epoch).take()];

export async function readEpoch(disk: Disk, path: string): Promise<number> {
  let epoch: number | undefined;
  await readBlocks(disk, path, (content) => {
    epoch = new Reader(content).int();
  });
  if (epoch === undefined) throw damaged(path, 'it holds no epoch');
  return epoch;
}
