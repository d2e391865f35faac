import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '../../history/input-error.js';

const MANIFEST = 'sha256.json';
const LOCK_POLL_MS = 100;

export interface CacheEntry {
  folder: string;
  /** By file name. */
  sha256: Record<string, string>;
}

export function cacheRoot(): string {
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

async function lock(shelf: string, signal?: AbortSignal): Promise<() => Promise<void>> {
  const { default: lockfile } = await import('proper-lockfile');
  for (;;) {
    try {
      mkdirSync(shelf, { recursive: true });
      // A lock that was lost costs a second build at worst, since an entry is checked at every use.
      return await lockfile.lock(shelf, { onCompromised: () => {} });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') {
        throw new InputError(
          `Cannot write to the cache: ${(error as Error).message}`,
          'Make that folder writable, or set XDG_CACHE_HOME to one that is.',
        );
      }
    }
    await sleep(LOCK_POLL_MS, undefined, { signal });
  }
}

/**
 * A folder of files in the user's cache. If it is missing or damaged, `build` makes it anew in the empty folder that it
 * is given. Of all runs on the machine, one at a time builds for a shelf.
 */
export async function cached(
  shelfName: string,
  name: string,
  build: (folder: string) => Promise<void>,
  signal?: AbortSignal,
): Promise<CacheEntry> {
  const shelf = join(cacheRoot(), shelfName);
  const folder = join(shelf, name);
  const ready = readIntact(folder);
  if (ready) return ready;

  const unlock = await lock(shelf, signal);
  const draft = `${folder}.draft`;
  try {
    const builtMeanwhile = readIntact(folder);
    if (builtMeanwhile) return builtMeanwhile;
    rmSync(draft, { recursive: true, force: true });
    mkdirSync(draft);
    await build(draft);
    const sha256 = hashFiles(draft);
    writeFileSync(join(draft, MANIFEST), JSON.stringify(sha256));
    rmSync(folder, { recursive: true, force: true });
    renameSync(draft, folder);
    return { folder, sha256 };
  } finally {
    rmSync(draft, { recursive: true, force: true });
    await unlock().catch(() => {});
  }
}
