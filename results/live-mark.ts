// While a run is being made, a file in its folder names the process that makes it.
import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { RUN_FILES } from '../history/run-files.js';

export const LIVE_MARK = 'live.json';

/** A process in a container may share our host's name and yet be out of our sight. */
const QUIET_HERE_MS = 60_000;
/** Of a process on another machine, only its writing can be seen. */
const QUIET_ELSEWHERE_MS = 86_400_000;

export function ownMark(): string {
  return JSON.stringify({ host: hostname(), pid: process.pid });
}

function readMark(folder: string): string | undefined {
  try {
    return readFileSync(join(folder, LIVE_MARK), 'utf8');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

/** Another process's mark stays: a run can be checked while it is still being made. */
export function removeOwnMark(folder: string): void {
  if (readMark(folder) === ownMark()) rmSync(join(folder, LIVE_MARK));
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

export function isLive(folder: string): boolean {
  const mark = readMark(folder);
  if (mark === undefined) return false;
  const pid = Number(/"pid":(\d+)/.exec(mark)?.[1]);
  const isHere = mark === JSON.stringify({ host: hostname(), pid });
  if (isHere && isRunning(pid)) return true;
  const history = join(folder, RUN_FILES.history);
  const quietMs = Date.now() - statSync(existsSync(history) ? history : folder).mtimeMs;
  return quietMs < (isHere ? QUIET_HERE_MS : QUIET_ELSEWHERE_MS);
}
