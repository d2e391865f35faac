// A log that was cut looks like one that was never longer. So a file beside it says how far it is known to reach.
import { Reader, Writer } from '../../../protocol/jute.js';
import { crc32 } from '../../algorithms.js';
import { type Disk, ServerError } from '../host.js';

export const MARK_FILE = 'syncedLog';
const MARK_LENGTH = 16;

/** The first `length` bytes of `log.number` are on the disk. With a length of 0, `snapshot.number` is. */
export interface LogMark {
  number: number;
  length: number;
}

/**
 * Call it only once what it describes is synced. The mark itself is not, which would double the cost of a write: a
 * power loss may leave an earlier mark or none, and either claims less than is there.
 */
export function writeMark(disk: Disk, dataFolder: string, { number, length }: LogMark): Promise<void> {
  const content = new Writer().int(number).millis(length).take();
  const checksum = new Writer().int(crc32(content)).take();
  return disk.overwrite(`${dataFolder}/${MARK_FILE}`, Buffer.concat([content, checksum]));
}

export async function readMark(disk: Disk, dataFolder: string): Promise<LogMark | undefined> {
  const chunks: Buffer[] = [];
  for await (const chunk of disk.read(`${dataFolder}/${MARK_FILE}`)) chunks.push(chunk);
  const bytes = Buffer.concat(chunks);
  if (bytes.length !== MARK_LENGTH || bytes.readUInt32BE(12) !== crc32(bytes.subarray(0, 12))) return undefined;
  const reader = new Reader(bytes);
  return { number: reader.int(), length: reader.millis() };
}

export function lostWrites(path: string, how: string, dataFolder: string): ServerError {
  return new ServerError(
    `${path} ${how}, and it held writes that were acknowledged.`,
    `Restore it; or, in a healthy ensemble, remove all but myid from the node's folders. To accept the loss, remove ${dataFolder}/${MARK_FILE}.`,
  );
}
