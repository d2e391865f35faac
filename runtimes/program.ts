import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Readable } from 'node:stream';
import type { Clock } from '../harness/env.js';
import type { RunningNode } from '../harness/runtime.js';
import type { Launch } from '../harness/target.js';
import type { Exit } from '../history/notes.js';
import { Guard } from './guard.js';
import { startProcess } from './process-node.js';

/** One life of a client program. */
export interface RunningProgram extends Omit<RunningNode, 'dial' | 'ended'> {
  /** Resolves once its output is complete. */
  exit: Promise<Exit>;
}

/** Runs a program in the user's own working folder, guarded as servers are. `entry` is the net's `programEntry`. */
export async function startProgram(
  launch: Pick<Launch, 'command' | 'args' | 'env'>,
  options: { logFile: string; clock: Clock; input?: Readable; entry?: string[] },
): Promise<RunningProgram> {
  mkdirSync(dirname(options.logFile), { recursive: true });
  const guard = new Guard();
  try {
    const [command = '', ...args] = [...(options.entry ?? []), launch.command, ...launch.args];
    const life = await startProcess({ command, args, env: launch.env }, { ...options, guard });
    return { ...life, exit: life.exit.finally(() => guard.close()) };
  } catch (error) {
    await guard.close();
    throw error;
  }
}
