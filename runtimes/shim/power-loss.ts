import { closeSync, ftruncateSync, lstatSync, openSync, readdirSync, readFileSync, rmSync, writeSync } from 'node:fs';
import { join } from 'node:path';

/** `struct record` in undo.c. */
interface Write {
  offset: number;
  length: number;
  oldSize: number;
  oldBytes: Buffer;
}

const MARK_SIZE = 8;
const RECORD_SIZE = 32;

/** A record that the node's death tore is left out: its write had not begun. */
function unsyncedWrites(journal: Buffer): Write[] {
  const numberAt = (at: number): number => Number(journal.readBigInt64LE(at));
  const writes: Write[] = [];
  for (let at = MARK_SIZE; at + RECORD_SIZE <= journal.length; ) {
    const [serial, offset, length, oldSize] = [numberAt(at), numberAt(at + 8), numberAt(at + 16), numberAt(at + 24)];
    const start = at + RECORD_SIZE;
    at = start + Math.max(0, Math.min(length, oldSize - offset));
    if (at > journal.length || serial <= numberAt(0)) continue;
    writes.push({ offset, length, oldSize, oldBytes: journal.subarray(start, at) });
  }
  return writes;
}

function undo(file: string, writes: Write[]): void {
  const descriptor = openSync(file, 'r+');
  try {
    for (const { offset, length, oldSize, oldBytes } of writes.toReversed()) {
      writeSync(descriptor, oldBytes, 0, oldBytes.length, offset);
      if (offset + length > oldSize) ftruncateSync(descriptor, oldSize);
    }
  } finally {
    closeSync(descriptor);
  }
}

/** Undoes every write that the shim's journals hold, and gives the number of bytes that those had written. */
export function undoUnsynced(dataFolder: string, undoFolder: string): number {
  const journals = new Set(readdirSync(undoFolder));
  if (journals.size === 0) return 0;
  let lost = 0;
  for (const name of readdirSync(dataFolder, { recursive: true, encoding: 'utf8' })) {
    const file = join(dataFolder, name);
    const stats = lstatSync(file, { bigint: true });
    if (!stats.isFile() || !journals.delete(String(stats.ino))) continue;
    const journal = join(undoFolder, String(stats.ino));
    const writes = unsyncedWrites(readFileSync(journal));
    undo(file, writes);
    rmSync(journal);
    lost += writes.reduce((sum, { length }) => sum + length, 0);
  }
  return lost;
}
