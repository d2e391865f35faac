import {
  closeSync,
  existsSync,
  ftruncateSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { WRITE_BACK_MS } from '../../harness/runtime.js';

/** `struct record` in undo.c. */
interface Write {
  atMs: number;
  offset: number;
  length: number;
  oldSize: number;
  oldBytes: Buffer;
}

const MARK_SIZE = 8;
const RECORD_SIZE = 40;
/** The journal of names.c. */
const NAMES = 'names';

/** A record that the node's death tore is left out: its write had not begun. */
function unsyncedWrites(journal: Buffer): Write[] {
  const numberAt = (at: number): number => Number(journal.readBigInt64LE(at));
  const writes: Write[] = [];
  for (let at = MARK_SIZE; at + RECORD_SIZE <= journal.length; ) {
    const [serial, atMs] = [numberAt(at), numberAt(at + 8)];
    const [offset, length, oldSize] = [numberAt(at + 16), numberAt(at + 24), numberAt(at + 32)];
    const start = at + RECORD_SIZE;
    at = start + Math.max(0, Math.min(length, oldSize - offset));
    if (at > journal.length || serial <= numberAt(0)) continue;
    writes.push({ atMs, offset, length, oldSize, oldBytes: journal.subarray(start, at) });
  }
  return writes;
}

function undoWrites(file: string, writes: Write[]): void {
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

/** A change is noted before it is made, so the last may never have been. */
function undoNames(dataFolder: string, undoFolder: string, sinceMs: number): void {
  const journal = join(undoFolder, NAMES);
  if (!existsSync(journal)) return;
  const records = [...readFileSync(journal, 'utf8').matchAll(/(\d+)\0([^\0]*)\0([^\0]*)\0([^\0]*)\0/g)];
  for (const [, atMs, from = '', to = '', replaced = ''] of records.toReversed()) {
    if (Number(atMs) < sinceMs) break;
    const [oldPath, newPath] = [join(dataFolder, from), join(dataFolder, to)];
    if (from === '') rmSync(newPath, { force: true });
    else if (existsSync(newPath) && !existsSync(oldPath)) {
      renameSync(newPath, oldPath);
      if (replaced !== '') renameSync(join(undoFolder, replaced), newPath);
    }
  }
  rmSync(journal);
}

/** Undoes what the shim's journals hold of the last `withinMs`, and gives the number of bytes that this had written. */
export function undoUnsynced(dataFolder: string, undoFolder: string, withinMs: number): number {
  const journals = new Set(readdirSync(undoFolder));
  if (journals.size === 0) return 0;
  // The shim's clock too: the node ran on this kernel.
  const nowMs = Number(process.hrtime.bigint() / 1_000_000n);
  let lost = 0;
  for (const name of readdirSync(dataFolder, { recursive: true, encoding: 'utf8' })) {
    const file = join(dataFolder, name);
    const stats = lstatSync(file, { bigint: true });
    if (!stats.isFile() || !journals.delete(String(stats.ino))) continue;
    const journal = join(undoFolder, String(stats.ino));
    const unsynced = unsyncedWrites(readFileSync(journal));
    // A kernel writes back the whole of a file when its oldest change comes of age.
    const isWrittenBack = (unsynced[0]?.atMs ?? 0) < nowMs - WRITE_BACK_MS;
    const writes = isWrittenBack ? [] : unsynced.filter(({ atMs }) => atMs >= nowMs - withinMs);
    undoWrites(file, writes);
    rmSync(journal);
    lost += writes.reduce((sum, { length }) => sum + length, 0);
  }
  undoNames(dataFolder, undoFolder, nowMs - withinMs);
  return lost;
}
