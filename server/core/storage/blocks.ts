// Every file is a header that names the format's version, and then checksummed blocks.
import { ByteQueue } from '../../../protocol/frames.js';
import { Writer } from '../../../protocol/jute.js';
import { crc32 } from '../../algorithms.js';
import { type Disk, type DiskFile, ServerError } from '../host.js';

const FORMAT_VERSION = 1;
const FILE_MAGIC = Buffer.from('zooquake');
const FILE_HEADER = new Writer().raw(FILE_MAGIC).int(FORMAT_VERSION).take();
const BLOCK_MAGIC = Buffer.from('ZQBK');
/** The magic, the content's length, the content's checksum, and a checksum of those. */
const BLOCK_HEADER_LENGTH = 16;

export function damaged(path: string, how: string): ServerError {
  return new ServerError(
    `${path} is damaged: ${how}.`,
    'Restore the data folder from a backup; or, if the rest of the ensemble is healthy, remove all but myid from it.',
  );
}

/** Seeded with the block's place, so that a copy of a block inside a znode's data does not pass for one. */
const headerChecksum = (header: Buffer, offset: number): number =>
  crc32(header.subarray(0, BLOCK_HEADER_LENGTH - 4), offset % 2 ** 32);

function isBlockHeader(header: Buffer, offset: number): boolean {
  return (
    header.length >= BLOCK_HEADER_LENGTH &&
    header.readUInt32BE(0) === BLOCK_MAGIC.readUInt32BE(0) &&
    header.readUInt32BE(BLOCK_HEADER_LENGTH - 4) === headerChecksum(header, offset)
  );
}

export class BlockFile {
  size = FILE_HEADER.length;

  private constructor(readonly file: DiskFile) {}

  static async create(disk: Disk, path: string, options: { padded: boolean }): Promise<BlockFile> {
    const file = await disk.create(path, options);
    await file.append(FILE_HEADER);
    return new BlockFile(file);
  }

  append(content: Buffer): Promise<void> {
    const block = Buffer.allocUnsafe(BLOCK_HEADER_LENGTH + content.length);
    block.set(BLOCK_MAGIC);
    block.writeUInt32BE(content.length, 4);
    block.writeUInt32BE(crc32(content), 8);
    block.writeUInt32BE(headerChecksum(block, this.size), 12);
    block.set(content, BLOCK_HEADER_LENGTH);
    this.size += block.length;
    return this.file.append(block);
  }
}

export function matchesChecksum(content: Buffer, checksum: number): boolean {
  return crc32(content) === checksum;
}

function checkFileHeader(path: string, header: Buffer): void {
  // A crash can leave any part of the header unwritten.
  if (header.every((byte, at) => byte === 0 || byte === FILE_HEADER[at])) return;
  if (header.length < FILE_HEADER.length || !header.subarray(0, FILE_MAGIC.length).equals(FILE_MAGIC)) {
    throw damaged(path, 'it does not begin as our files do');
  }
  throw new ServerError(
    `${path} has format ${header.readInt32BE(FILE_MAGIC.length)}, and this release reads format ${FORMAT_VERSION}.`,
    'Use the release of zooquake that wrote it, or a later one.',
  );
}

/**
 * Gives each block's content to `visit`, up to the first that is not whole. One block is written and synced at a time,
 * so a crash can tear only the last: a bad block with another after it is damage. Gives where the whole blocks end.
 */
export async function readBlocks(
  disk: Disk,
  path: string,
  visit: (content: Buffer) => void,
  isIntact = matchesChecksum,
): Promise<number> {
  let wholeLength = 0;
  const queue = new ByteQueue();
  let offset = 0;
  let header: Buffer | undefined;
  let isTorn = false;
  const take = (length: number): Buffer => {
    offset += length;
    return queue.take(length);
  };

  for await (const chunk of disk.read(path)) {
    queue.push(chunk);
    if (offset === 0 && queue.length >= FILE_HEADER.length) checkFileHeader(path, take(FILE_HEADER.length));
    while (offset > 0 && !isTorn && queue.length >= (header?.readUInt32BE(4) ?? BLOCK_HEADER_LENGTH)) {
      if (header) {
        const content = take(header.readUInt32BE(4));
        isTorn = !isIntact(content, header.readUInt32BE(8));
        if (isTorn) break;
        visit(content);
        wholeLength = offset;
        header = undefined;
      } else {
        header = take(BLOCK_HEADER_LENGTH);
        isTorn = !isBlockHeader(header, offset - BLOCK_HEADER_LENGTH);
      }
    }
  }

  const rest = queue.take(queue.length);
  if (offset === 0) checkFileHeader(path, rest);
  for (let at = isTorn ? rest.indexOf(BLOCK_MAGIC) : -1; at >= 0; at = rest.indexOf(BLOCK_MAGIC, at + 1)) {
    if (isBlockHeader(rest.subarray(at), offset + at)) throw damaged(path, `a checksum fails before byte ${offset}`);
  }
  return wholeLength;
}

/** After a crash the file is whole or as it was before. `beforeRename` can make it wait for something else. */
export async function writeAtomically(
  disk: Disk,
  folder: string,
  name: string,
  blocks: Iterable<Buffer>,
  beforeRename?: Promise<void>,
): Promise<void> {
  const path = `${folder}/${name}`;
  const temporary = await BlockFile.create(disk, `${path}.tmp`, { padded: false });
  for (const block of blocks) await temporary.append(block);
  await temporary.file.sync();
  await temporary.file.close();
  await beforeRename;
  await disk.rename(`${path}.tmp`, path);
  await disk.sync(folder);
}
