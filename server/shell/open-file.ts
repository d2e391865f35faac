import { fdatasync, writeSync } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import { promisify } from 'node:util';

/** Syncing over zeros that are already on the disk is about three times as fast, since no metadata changes. */
const PADDING = 256 * 1024;
/** On a disk that writes and syncs within this, the trip to another thread is much of a lone write's time. */
const QUICK_MS = 5;

/** It costs less than `FileHandle.datasync`. */
const syncData = promisify(fdatasync);

/** A file that is written from start to end, one call at a time. */
export class OpenFile {
  private end = 0;
  private length = 0;
  private lastWriteAt = 0;
  private diskIsQuick = false;

  constructor(
    private readonly handle: FileHandle,
    private readonly isPadded: boolean,
  ) {}

  async append(bytes: Buffer): Promise<void> {
    const start = this.end;
    this.end += bytes.length;
    const grows = this.end > this.length;
    const all = grows && this.isPadded ? Buffer.concat([bytes], bytes.length + PADDING) : bytes;
    this.length = Math.max(this.length, start + all.length);
    // Overwriting padding only copies into the page cache. Should it stall all the same, the next one takes the trip.
    const isInline = this.diskIsQuick && !grows;
    this.diskIsQuick = false;
    this.lastWriteAt = performance.now();
    for (let done = 0; done < all.length; ) {
      done += isInline
        ? writeSync(this.handle.fd, all, done, undefined, start + done)
        : (await this.handle.write(all, done, undefined, start + done)).bytesWritten;
    }
  }

  async sync(): Promise<void> {
    await syncData(this.handle.fd);
    this.diskIsQuick = performance.now() - this.lastWriteAt < QUICK_MS;
  }
}
