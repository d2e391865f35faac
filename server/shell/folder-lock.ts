import { once } from 'node:events';
import { closeSync, constants, existsSync, fstatSync, mkdirSync, openSync } from 'node:fs';
import net from 'node:net';
import { dirname } from 'node:path';
import { ServerError } from '../core/host.js';

/** On macOS and the BSDs. */
const O_EXLOCK = 0x20;
/** Releases of Node pad a shorter socket name in different ways. */
const SOCKET_NAME_LENGTH = 108;

/** Node's recursive mkdir tries for ever where a folder exists and takes no child, as /proc does. */
function makeFolders(folder: string): void {
  if (existsSync(folder)) return;
  makeFolders(dirname(folder));
  try {
    mkdirSync(folder);
  } catch (error) {
    if (!existsSync(folder)) throw error;
  }
}

/**
 * Makes a folder if need be, and keeps other servers out of it until the result is called. The kernel holds the lock,
 * so that it lasts through any pause and ends with any death; a lock file could do only one of those.
 */
export async function lockFolder(folder: string): Promise<() => void> {
  const isLinux = process.platform === 'linux';
  const holder = net.createServer((socket) => socket.destroy()).unref();
  let descriptor: number | undefined;
  const release = (): void => {
    holder.close();
    if (descriptor !== undefined) closeSync(descriptor);
  };
  try {
    makeFolders(folder);
    // While it is open, no other folder can get its inode.
    descriptor = openSync(folder, constants.O_RDONLY | (isLinux ? 0 : O_EXLOCK | constants.O_NONBLOCK));
    const { dev, ino } = fstatSync(descriptor, { bigint: true });
    if (isLinux) await once(holder.listen(`\0zooquake-${dev}-${ino}`.padEnd(SOCKET_NAME_LENGTH, '-')), 'listening');
    return release;
  } catch (error) {
    release();
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'EADDRINUSE' || code === 'EAGAIN') {
      throw new ServerError(`Another server is using ${folder}.`, 'Stop it, or give this one a folder of its own.');
    }
    throw new ServerError(`Cannot use ${folder} as a data folder: ${code}.`, 'Name a folder that you can write to.');
  }
}
