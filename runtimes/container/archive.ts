// Files go into a container, and come out of one, as tar archives.
import { createWriteStream, lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { extract, pack } from 'tar-stream';
import { InputError } from '../../history/input-error.js';

const MOST_BYTES = 2 ** 30;

/** A file or folder of this machine, and its path in the container. With no `from` it is an empty folder that all may use. */
export interface Copy {
  from?: string;
  to: string;
}

/** Whatever its mode here, any user can read it there. */
export async function archiveOf(copies: Copy[]): Promise<Buffer> {
  const archive = pack();
  let size = 0;
  const add = (from: string, name: string, stats = lstatSync(from)): void => {
    size += stats.size;
    if (size > MOST_BYTES) {
      throw new InputError(`With ${from}, more than 1 GB would be copied into each container.`, 'Put it in the image.');
    }
    if (stats.isSymbolicLink()) archive.entry({ name, type: 'symlink', linkname: readlinkSync(from) });
    else if (stats.isFile()) archive.entry({ name, mode: stats.mode & 0o100 ? 0o755 : 0o644 }, readFileSync(from));
    else if (stats.isDirectory()) {
      archive.entry({ name, type: 'directory', mode: 0o755 });
      for (const child of readdirSync(from)) add(join(from, child), `${name}/${child}`);
    }
  };
  try {
    for (const { from, to } of copies) {
      const name = to.replace(/^\//, '');
      if (from === undefined) archive.entry({ name, type: 'directory', mode: 0o777 });
      else add(from, name, statSync(from));
    }
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    throw new InputError(`Cannot copy a file into the container: ${error.message}`, "Check the target's `mounts`.");
  }
  archive.finalize();
  return buffer(archive as AsyncIterable<Buffer>);
}

/** Each goes to the path that it has here. An image closes /root to other users, and root's cache lies below it. */
export function atTheirOwnPaths(paths: string[]): Copy[] {
  const copies = [...new Set(paths.map((path) => resolve(path)))].map((path) => ({ from: path, to: path }));
  return copies.some(({ to }) => to.startsWith('/root/')) ? [{ to: '/root/' }, ...copies] : copies;
}

/** Takes the files below the archive's one top folder. Links are left out, so nothing is written outside `folder`. */
export async function unpack(
  archive: NodeJS.ReadableStream,
  folder: string,
  isWanted = (_: string): boolean => true,
): Promise<void> {
  const entries = extract();
  archive.on('error', (error) => entries.destroy(error)).pipe(entries as unknown as NodeJS.WritableStream);
  for await (const entry of entries) {
    const path = resolve(folder, ...entry.header.name.split('/').slice(1));
    if (entry.header.type === 'file' && path.startsWith(resolve(folder) + sep) && isWanted(path)) {
      mkdirSync(dirname(path), { recursive: true });
      await pipeline(entry, createWriteStream(path));
    } else entry.resume();
  }
}
