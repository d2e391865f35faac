// What the data folders hold. This is format 1, which every later release must open.
//
// Integers are big-endian. A string or buffer is an int32 length (-1 for null) and its bytes, and a list is an int32 count
// and its items. Each file is the 8 bytes `zooquake`, the format's version as an int32, and then blocks. A block is `ZQBK`,
// its content's length, the content's CRC-32, a CRC-32 of those 12 bytes seeded with the block's offset in the file, and
// the content. Zeros may follow a log's last block. Files other than logs are written as `NAME.tmp`, synced and renamed.
//
//   acceptedEpoch, currentEpoch   One block: an int32.
//   log.N        A block for each sync: the int64 zxid that it follows, an int64 zxid that is known to be committed, and a
//                buffer for each transaction. It voids whatever was logged after the zxid that it follows, which is how a
//                TRUNC is stored, so no log is ever rewritten.
//   syncedLog    No header and no block: an int32 N, the int64 synced length of log.N, and their CRC-32. It may be absent,
//                and is not synced itself, so after a power loss it may vouch for a little less.
//   snapshot.N   The int64 zxid, and then the state, cut into blocks.
//
// N has ten digits and only rises. Recovery reads the newest snapshot.N, and then the logs from that N on.
//
// A transaction is an int64 session, an int32 xid, an int64 zxid, an int64 time, an int32 opcode, the int32 id of the server
// that took the request (-1 for none), and a list of changes. Each change is an int32 opcode and its fields:
//
//   create (1), create2 (15)   path, data, ACL, int64 owner     createSession (-10)              int32 timeout, password
//   delete (2)                 path                             closeSession (-11), check (13)   nothing
//   setData (5)                path, data                       error (-1)                       int32 code
//   setAcl (7)                 path, ACL
//
// An ACL is a list of an int32 of permissions, a scheme and an id. An owner is 0, a session, -2^63 for a container, or -2^56
// plus the milliseconds of a TTL. The state is laid out as ZooKeeper lays out a SNAP:
//
//   1. A list of sessions: an int64 id and an int32 timeout.
//   2. A list of ACLs: an int64 number and an ACL.
//   3. Znodes, parents first: path, data, int64 ACL number; int64 czxid, mzxid, ctime and mtime; int32 version, children ever
//      created and aversion; int64 owner and pzxid. The first has the path `passwords`, and its data is 16 bytes for each
//      session. The root's path is empty.
//   4. The strings `/` and `BenWasHere`.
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
  /** The zxid that its transactions follow. It voids what earlier blocks hold beyond that zxid, so no log is ever rewritten. */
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
