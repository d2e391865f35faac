import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Readable } from 'node:stream';
import type { Clock } from '../harness/env.js';
import type { Launch } from '../harness/target.js';
import { Guard } from './guard.js';
import { type RunningProcess, startProcess } from './process-node.js';

/** Runs a program in the user's own working folder, guarded as servers are. `entry` is the net's `programEntry`. */
export async function startProgram(
  launch: Pick<Launch, 'command' | 'args' | 'env'>,
  options: { logFile: string; clock: Clock; input?: Readable; entry?: string[] },
): Promise<RunningProcess> {
  mkdirSync(dirname(options.logFile), { recursive: true });
  const guard = new Guard();
  try {
    const [command = '', ...args] = [...(options.entry ?? []), launch.command, ...launch.args];
    const life = await startProcess({ command, args, env: launch.env }, { ...options, guard });
    return { ...life, ended: life.ended.finally(() => guard.close()) };
  } catch (error) {
    await guard.close();
    throw error;
  }
}
