import { lstatSync, readdirSync, rmdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../history/input-error.js';
import type { Verdict } from '../history/result.js';
import { RUN_FILES, readPlan } from '../history/run-files.js';
import { isLive } from './live-mark.js';
import { strangeFileIn } from './own-files.js';
import { attempt, isRunName, listRuns, readResult } from './store.js';

export interface PruneLimits {
  maxAgeMs?: number;
  maxBytes?: number;
  /** Spares every run that is not known to be valid. */
  keepFailing?: boolean;
  /** Deletes nothing, and tells what would go. */
  dryRun?: boolean;
}

export interface StoredRun {
  folder: string;
  bytes: number;
  startedAt: number;
  /** A run with no result is unknown. */
  verdict: Verdict;
  /** Why it must stay, whatever the limits. */
  spared?: string;
}

export interface Pruning {
  removed: StoredRun[];
  /** Runs that are past a limit, and stay. */
  spared: StoredRun[];
  left: { runs: number; bytes: number };
}

const ORDER_OF_GOING: Verdict[] = ['valid', 'unknown', 'invalid'];

/** Links are not followed, and a live run's files may go while they are counted. */
function bytesOf(path: string): number {
  try {
    const status = lstatSync(path);
    if (!status.isDirectory()) return status.size;
    return readdirSync(path).reduce((sum, name) => sum + bytesOf(join(path, name)), 0);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return 0;
    throw new InputError(`Cannot measure ${path}: ${(error as Error).message}`, 'Check the permissions.');
  }
}

function reasonToSpare(store: string, name: string): string | undefined {
  const folder = join(store, name);
  if (isLive(folder)) return 'it is still running';
  if (!isRunName(name)) return 'someone renamed it';
  const foreign = strangeFileIn(folder);
  return foreign && `it holds ${foreign}, which zooquake did not make`;
}

function survey(store: string, { keepFailing }: PruneLimits): StoredRun[] {
  return listRuns(store).flatMap((name) => {
    const folder = join(store, name);
    const plan = attempt(() => readPlan(folder));
    if (plan instanceof InputError) return [];
    const result = attempt(() => readResult(folder));
    const verdict = result instanceof InputError ? 'unknown' : result.verdict;
    const spared = reasonToSpare(store, name) ?? (keepFailing && verdict !== 'valid' ? `it is ${verdict}` : undefined);
    return { folder, bytes: bytesOf(folder), startedAt: Date.parse(plan.startedAt), verdict, spared };
  });
}

/** The plan goes last, so that a run that is only half removed is still known as a run. */
function remove(folder: string): void {
  try {
    const others = readdirSync(folder).filter((file) => file !== RUN_FILES.plan);
    for (const file of [...others, RUN_FILES.plan]) rmSync(join(folder, file), { recursive: true, force: true });
    rmdirSync(folder);
  } catch (error) {
    throw new InputError(`Cannot remove ${folder}: ${(error as Error).message}`, 'Check the permissions.');
  }
}

/** Removes the runs that are too old; then, while the rest are too big, the oldest valid, unknown and invalid ones. */
export function pruneStore(store: string, limits: PruneLimits): Pruning {
  const { maxAgeMs = Infinity, maxBytes = Infinity, dryRun } = limits;
  const earliest = Date.now() - maxAgeMs;
  const rankOf = (run: StoredRun): number => (run.startedAt < earliest ? -1 : ORDER_OF_GOING.indexOf(run.verdict));
  const runs = survey(store, limits).sort((a, b) => rankOf(a) - rankOf(b) || a.startedAt - b.startedAt);
  const left = { runs: runs.length, bytes: runs.reduce((sum, run) => sum + run.bytes, 0) };
  const pruning: Pruning = { removed: [], spared: [], left };
  // What must stay does not count against failing runs: one big live run is no reason to lose them all.
  let excess = runs.reduce((sum, run) => sum + (run.spared ? 0 : run.bytes), 0) - maxBytes;
  for (const run of runs) {
    const isOld = run.startedAt < earliest;
    if (run.spared) {
      if (isOld || left.bytes > maxBytes) pruning.spared.push(run);
    } else if (isOld || (run.verdict === 'valid' ? left.bytes > maxBytes : excess > 0)) {
      if (!dryRun) remove(run.folder);
      pruning.removed.push(run);
      excess -= run.bytes;
      left.bytes -= run.bytes;
      left.runs--;
    }
  }
  return pruning;
}
