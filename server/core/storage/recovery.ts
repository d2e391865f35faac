import type { Config } from '../config.js';
import type { Context } from '../context.js';
import { ServerError } from '../host.js';
import { Database } from '../state/database.js';
import { damaged, readBlocks } from './blocks.js';
import {
  decodeLogEntry,
  type EpochName,
  fileName,
  isUnfinishedSnapshot,
  type LogEntry,
  numbersOf,
  readEpoch,
  readSnapshot,
} from './files.js';
import { type LogMark, lostWrites, MARK_FILE, readMark, writeMark } from './log-mark.js';

export interface Recovering {
  restore(snapshot: Database): void;
  /** Returns false if the entry follows a transaction that is not there. */
  replay(entry: LogEntry): boolean;
  /** Whether a block of a log is as it was written. */
  isIntact(content: Buffer, checksum: number): boolean;
}

export interface Recovered extends Record<EpochName, number> {
  /** The highest number that a log or a snapshot has. */
  lastFileNumber: number;
  /** Nothing has been stored yet. */
  isNew: boolean;
}

/** `lengths` has, for each log that follows the snapshot, where its whole blocks end. */
function expectMarked(mark: LogMark, snapshot: number, lengths: Map<number, number>, config: Config): void {
  const { dataFolder, logFolder } = config;
  if (mark.number < snapshot) return;
  if (mark.length === 0) {
    if (mark.number === snapshot) return;
    throw lostWrites(`${dataFolder}/${fileName('snapshot', mark.number)}`, 'is missing', dataFolder);
  }
  const length = lengths.get(mark.number);
  if (length !== undefined && length >= mark.length) return;
  const how = length === undefined ? 'is missing' : `is whole for only ${length} of its ${mark.length} bytes`;
  throw lostWrites(`${logFolder}/${fileName('log', mark.number)}`, how, dataFolder);
}

/** Reads the newest snapshot and the logs after it. */
export async function recover({ host, config }: Context, replica: Recovering): Promise<Recovered> {
  const { disk } = host;
  const { dataFolder, logFolder } = config;
  const names = await disk.list(dataFolder);
  if (names.includes('version-2')) {
    throw new ServerError(
      `${dataFolder} holds the data of Apache ZooKeeper (version-2), which this server cannot read.`,
      'Give dataDir a folder of its own.',
    );
  }
  for (const name of names.filter(isUnfinishedSnapshot)) await disk.remove(`${dataFolder}/${name}`);

  const snapshot = numbersOf('snapshot', names).at(-1) ?? 0;
  let lastRead = `${dataFolder}/${fileName('snapshot', snapshot)}`;
  replica.restore(snapshot === 0 ? Database.initial() : await readSnapshot(disk, lastRead));

  const allLogs = numbersOf('log', await disk.list(logFolder));
  if (allLogs.length === 0 && (snapshot > 0 || names.includes('currentEpoch'))) {
    throw new ServerError(
      `${logFolder} has no log, though ${dataFolder} has been used: starting would lose writes.`,
      'Check dataLogDir and that its disk is mounted. If you changed it, move the log files there.',
    );
  }
  const logs = allLogs.filter((number) => number >= snapshot);
  const mark = names.includes(MARK_FILE) ? await readMark(disk, dataFolder) : undefined;
  const lengths = new Map<number, number>();
  for (const number of logs) {
    const path = `${logFolder}/${fileName('log', number)}`;
    const replay = (content: Buffer): void => {
      if (replica.replay(decodeLogEntry(content))) return;
      if (number === logs[0]) throw damaged(path, 'the snapshot or log that it follows is missing');
      throw damaged(lastRead, `it lacks its end, or a later log is missing, so ${path} cannot follow it`);
    };
    lengths.set(number, await readBlocks(disk, path, replay, (content, sum) => replica.isIntact(content, sum)));
    lastRead = path;
  }
  if (mark) expectMarked(mark, snapshot, lengths, config);

  // A killed process can leave what it wrote unsynced, and from now on we vouch for all that we have read.
  if (logs.length > 0) await disk.sync(lastRead);
  for (const folder of new Set([dataFolder, logFolder])) await disk.sync(folder);
  const [number, length] = [...lengths].findLast(([, whole]) => whole > 0) ?? [snapshot, 0];
  await writeMark(disk, dataFolder, { number, length });

  const epoch = async (name: EpochName): Promise<number> =>
    names.includes(name) ? readEpoch(disk, `${dataFolder}/${name}`) : 0;
  return {
    acceptedEpoch: await epoch('acceptedEpoch'),
    currentEpoch: await epoch('currentEpoch'),
    lastFileNumber: logs.at(-1) ?? snapshot,
    isNew: allLogs.length === 0,
  };
}
