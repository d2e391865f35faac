import {
  type Dirent,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { InputError } from '../history/input-error.js';
import { makeFolders } from '../history/make-folders.js';
import type { Plan } from '../history/plan.js';
import type { Result } from '../history/result.js';
import { RUN_FILES } from '../history/run-files.js';
import { LIVE_MARK, ownMark, removeOwnMark } from './live-mark.js';

const anomalies = z.array(z.object({ type: z.string(), message: z.string() }));
const resultOutline = z.object({
  verdict: z.enum(['valid', 'invalid', 'unknown']),
  tested: z.string(),
  anomalies,
  notes: anomalies,
  doubts: z.array(z.object({ cause: z.string() })),
  operations: z.object({ ok: z.number(), fail: z.number(), info: z.number() }),
});

/** Text as a part of a file's name or of a URL. */
export function slug(text: string): string {
  const words = text.toLowerCase().match(/[a-z0-9]+(?:\.[a-z0-9]+)*/g) ?? [];
  return words.join('-').slice(0, 48) || 'x';
}

/** A reader sees the old content or the new, never a part. */
export function writeAtomically(file: string, content: string): void {
  const draft = `${file}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, content);
    renameSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    throw new InputError(`Cannot write ${file}: ${(error as Error).message}`, 'Check the permissions and free space.');
  }
}

export function writeJson(file: string, content: unknown): void {
  writeAtomically(file, `${JSON.stringify(content, null, 2)}\n`);
}

export function readJson(file: string, nextStep: string): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(readFileSync(file)));
  } catch (error) {
    throw new InputError(`Cannot read ${file}: ${(error as Error).message}`, nextStep);
  }
}

export function makeFolder(folder: string): void {
  try {
    makeFolders(folder);
  } catch (error) {
    throw unwritable(folder, error);
  }
}

/** Makes a new folder in `parent`, adding a number to `name` if that is taken. */
function claimFolder(parent: string, name: string): string {
  makeFolder(parent);
  for (let copy = 1; ; copy++) {
    const folder = join(parent, copy === 1 ? name : `${name}_${copy}`);
    try {
      // Of several processes that ask for one name, mkdir lets exactly one succeed.
      mkdirSync(folder);
      return folder;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw unwritable(parent, error);
    }
  }
}

function unwritable(folder: string, error: unknown): InputError {
  return new InputError(
    `Cannot write to ${folder}: ${(error as Error).message}`,
    'Give a folder that you can write to.',
  );
}

/** Whether `createRunFolder` could have given this name. */
export function isRunName(name: string): boolean {
  return /^\d{4}-\d\d-\d\dT\d\d-\d\d-\d\dZ_[\w.-]+_seed-\d+(?:_\d+)?$/.test(name);
}

/** The names of a store's runs, oldest first. A link to a folder is none of them. */
export function listRuns(store: string): string[] {
  let entries: Dirent[];
  try {
    entries = readdirSync(store, { withFileTypes: true });
  } catch (error) {
    const nextStep = 'Give the folder that the runs were stored in.';
    throw new InputError(`Cannot read the store ${store}: ${(error as Error).message}`, nextStep);
  }
  return entries
    .filter((entry) => entry.isDirectory() && existsSync(join(store, entry.name, RUN_FILES.plan)))
    .map((entry) => entry.name)
    .sort();
}

/** Makes a run's folder, such as `2026-03-01T02-00-07Z_zookeeper-3.9.6_ephemeral_seed-7`, with its plan in it. */
export function createRunFolder(store: string, plan: Plan): string {
  const started = `${new Date(plan.startedAt).toISOString().slice(0, 19).replaceAll(':', '-')}Z`;
  const drive = plan.drive.kind === 'test' ? plan.drive.workload : plan.drive.id;
  const folder = claimFolder(store, [started, slug(plan.subject.name), slug(drive), `seed-${plan.seed}`].join('_'));
  // A folder counts as a run once it has a plan, so `prune` must be able to see by then that it is live.
  writeAtomically(join(folder, LIVE_MARK), ownMark());
  writeJson(join(folder, RUN_FILES.plan), plan);
  return folder;
}

export function writeResult(folder: string, result: Result): void {
  writeJson(join(folder, RUN_FILES.result), result);
}

export function readResult(folder: string): Result {
  const file = join(folder, RUN_FILES.result);
  const nextStep = 'Make it again with `zooquake check` on the folder of the run.';
  const result = readJson(file, nextStep);
  if (!resultOutline.safeParse(result).success) throw new InputError(`${file} is not a run's result.`, nextStep);
  return result as Result;
}

/** The report is a run's last file. Gives its path. */
export function storeReport(folder: string, html: string): string {
  const file = join(folder, RUN_FILES.report);
  writeAtomically(file, html);
  removeOwnMark(folder);
  return file;
}

/** For going through a store, where one damaged file must not stop the rest. */
export function attempt<Content>(read: () => Content): Content | InputError {
  try {
    return read();
  } catch (error) {
    if (error instanceof InputError) return error;
    throw error;
  }
}
