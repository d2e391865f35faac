import { constants, createReadStream, writeSync } from 'node:fs';
import fs, { type FileHandle } from 'node:fs/promises';
import { type Disk, type DiskFile, diskFailure, type ServerError } from '../core/host.js';
import { OpenFile } from './open-file.js';

function failure(action: string, path: string, error: unknown): ServerError {
  const { code, message } = error as NodeJS.ErrnoException;
  return diskFailure(action, path, code ?? message);
}

/** One server's files. */
export class Files implements Disk {
  private readonly handles = new Set<FileHandle>();
  private readonly running = new Set<Promise<unknown>>();
  private readonly overwritten = new Map<string, FileHandle>();
  private isClosed = false;

  list(folder: string): Promise<string[]> {
    return this.run('list', folder, () => fs.readdir(folder));
  }

  async *read(path: string): AsyncIterable<Buffer> {
    try {
      yield* createReadStream(path, { highWaterMark: 2 ** 20 });
    } catch (error) {
      throw failure('read', path, error);
    }
  }

  async create(path: string, { padded }: { padded: boolean }): Promise<DiskFile> {
    const handle = await this.run('create', path, async () => {
      // Znodes' data and sessions' passwords are for the server's user alone.
      const opened = await fs.open(path, 'w', 0o600);
      this.handles.add(opened);
      return opened;
    });
    const file = new OpenFile(handle, padded);
    return {
      append: (bytes) => this.run('write', path, () => file.append(bytes)),
      sync: () => this.run('sync', path, () => file.sync()),
      close: () => this.run('close', path, () => handle.close().finally(() => this.handles.delete(handle))),
    };
  }

  overwrite(path: string, bytes: Buffer): Promise<void> {
    return this.run('write', path, async () => {
      // It is not emptied, since a crash could come before the write.
      const handle = this.overwritten.get(path) ?? (await fs.open(path, constants.O_WRONLY | constants.O_CREAT, 0o600));
      this.overwritten.set(path, handle);
      this.handles.add(handle);
      // A copy into the page cache, which takes less than the trip to another thread.
      writeSync(handle.fd, bytes, 0, bytes.length, 0);
    });
  }

  sync(path: string): Promise<void> {
    return this.run('sync', path, async () => {
      const handle = await fs.open(path, 'r');
      await handle.sync().finally(() => handle.close());
    });
  }

  rename(from: string, to: string): Promise<void> {
    return this.run('rename', from, () => fs.rename(from, to));
  }

  remove(path: string): Promise<void> {
    return this.run('remove', path, () => fs.rm(path, { force: true }));
  }

  /** Waits for what is under way. Later calls never end, so to the files a stop is a crash like any other. */
  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.allSettled(this.running);
    await Promise.allSettled([...this.handles].map((handle) => handle.close()));
  }

  private async run<T>(action: string, path: string, operation: () => Promise<T>): Promise<T> {
    if (this.isClosed) return new Promise(() => {});
    const running = operation();
    this.running.add(running);
    try {
      return await running;
    } catch (error) {
      throw failure(action, path, error);
    } finally {
      this.running.delete(running);
    }
  }
}
