import { createHash } from 'node:crypto';
import {
  accessSync,
  constants,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Preparation } from '../harness/system.js';
import { InputError } from '../history/input-error.js';
import { makeFolders } from '../history/make-folders.js';

const MANIFEST = 'sha256.json';
const DRAFT = '.draft-';
const DRAFT_LIFE_MS = 86_400_000;
const LOCK_POLL_MS = 100;

/** For the slow steps before a run: fetching, compiling, pulling. */
export interface CacheSlot {
  shelf: string;
  name: string;
  /** For people. */
  title: string;
}

export interface CacheEntry {
  folder: string;
  /** By file name. */
  sha256: Record<string, string>;
}

function cacheRoot(): string {
  const root = resolve(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'zooquake');
  // Java and the loader would take the path for two.
  if (!/[:;]/.test(root)) return root;
  throw new InputError(
    `The cache's path ${root} holds a colon or a semicolon.`,
    'Set XDG_CACHE_HOME to another folder.',
  );
}

export function sha256Of(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex');
}

function hashFiles(folder: string): CacheEntry['sha256'] {
  const names = readdirSync(folder).filter((name) => name !== MANIFEST);
  return Object.fromEntries(names.sort().map((name) => [name, sha256Of(readFileSync(join(folder, name)))]));
}

function readIntact(folder: string): CacheEntry | undefined {
  try {
    const sha256 = hashFiles(folder);
    return readFileSync(join(folder, MANIFEST), 'utf8') === JSON.stringify(sha256) ? { folder, sha256 } : undefined;
  } catch {
    return undefined;
  }
}

function unwritable(error: unknown): InputError {
  return new InputError(
    `Cannot write to the cache: ${(error as Error).message}`,
    'Make that folder writable, or set XDG_CACHE_HOME to one that is.',
  );
}

/** Gives the cache's folder, if we can write to it. */
export function writableCache(): string {
  const root = cacheRoot();
  try {
    makeFolders(root);
    accessSync(root, constants.W_OK);
    return root;
  } catch (error) {
    throw unwritable(error);
  }
}

async function lock(
  { shelf, name, title }: CacheSlot,
  { signal, progress }: Preparation,
): Promise<() => Promise<void>> {
  const { default: lockfile } = await import('proper-lockfile');
  for (let tries = 0; ; tries++) {
    try {
      makeFolders(join(cacheRoot(), shelf));
      // A lock that was lost costs a second build at worst, since each builder has a draft of its own.
      return await lockfile.lock(join(cacheRoot(), shelf, name), { realpath: false, onCompromised: () => {} });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') throw unwritable(error);
    }
    if (tries === 0) progress?.(`Waiting for another run, which is preparing ${title}`);
    await sleep(LOCK_POLL_MS, undefined, { signal });
  }
}

/** A builder that was killed leaves its draft behind. */
function removeOldDrafts(shelf: string): void {
  for (const name of readdirSync(shelf).filter((name) => name.includes(DRAFT))) {
    const age = Date.now() - (statSync(join(shelf, name), { throwIfNoEntry: false })?.mtimeMs ?? Date.now());
    if (age > DRAFT_LIFE_MS) rmSync(join(shelf, name), { recursive: true, force: true });
  }
}

/** Removes all but the newest of a shelf's entries whose names begin alike. */
export function keepNewest(shelf: string, prefix: string, count: number): void {
  const folder = join(cacheRoot(), shelf);
  const entries = readdirSync(folder).flatMap((name) => {
    const isEntry = name.startsWith(prefix) && !name.includes(DRAFT);
    const manifest = isEntry && statSync(join(folder, name, MANIFEST), { throwIfNoEntry: false });
    return manifest ? { name, madeAt: manifest.mtimeMs } : [];
  });
  for (const { name } of entries.sort((a, b) => b.madeAt - a.madeAt).slice(count))
    rmSync(join(folder, name), { recursive: true, force: true });
}

/**
 * A folder of files in the user's cache. If it is missing or damaged, `build` makes it anew in the empty folder that it
 * is given. Other runs that want the same entry wait for that.
 */
export async function cached(
  slot: CacheSlot,
  build: (folder: string) => Promise<void>,
  preparation: Preparation = {},
): Promise<CacheEntry> {
  const folder = join(cacheRoot(), slot.shelf, slot.name);
  const ready = readIntact(folder);
  if (ready) return ready;

  const unlock = await lock(slot, preparation);
  try {
    return readIntact(folder) ?? (await rebuild(folder, build));
  } catch (error) {
    throw error instanceof Error && 'syscall' in error ? unwritable(error) : error;
  } finally {
    await unlock().catch(() => {});
  }
}

async function rebuild(folder: string, build: (folder: string) => Promise<void>): Promise<CacheEntry> {
  removeOldDrafts(dirname(folder));
  const draft = mkdtempSync(folder + DRAFT);
  try {
    await build(draft);
    const sha256 = hashFiles(draft);
    writeFileSync(join(draft, MANIFEST), JSON.stringify(sha256));
    // If we lost the lock, another run's servers may be using its entry by now.
    const rival = readIntact(folder);
    if (rival) return rival;
    rmSync(folder, { recursive: true, force: true });
    renameSync(draft, folder);
    return { folder, sha256 };
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}
