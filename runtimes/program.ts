import { mkdirSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Clock } from '../harness/env.js';
import type { RunningNode } from '../harness/runtime.js';
import type { Exit } from '../history/notes.js';
import { RUN_FILES } from '../history/run-files.js';
import { Guard } from './guard.js';
import { startProcess } from './process-node.js';

/** A user's own client program, once it runs. */
export interface RunningProgram extends Pick<RunningNode, 'stop' | 'log'> {
  /** Resolves once its output is complete. */
  exit: Promise<Exit>;
}

/** Runs a shell command in the user's own working folder, guarded as servers are. `entry` is the net's `programEntry`. */
export async function startProgram(
  command: string,
  runFolder: string,
  clock: Clock,
  variables: Record<string, string>,
  entry: string[] = [],
): Promise<RunningProgram> {
  const logFile = resolve(runFolder, RUN_FILES.programLog);
  mkdirSync(dirname(logFile), { recursive: true });
  const env = { ...variables, ZOOQUAKE_HISTORY: resolve(runFolder, RUN_FILES.programHistory) };
  const guard = new Guard();
  try {
    const [first, ...args] = [...entry, '/bin/sh', '-c', command];
    const life = await startProcess({ command: first, args, env }, { logFile, clock, guard });
    return { ...life, exit: life.exit.finally(() => guard.close()) };
  } catch (error) {
    await guard.close();
    throw error;
  }
}
