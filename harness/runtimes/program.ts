import { mkdirSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { RUN_FILES } from '../../history/run-files.js';
import type { Clock } from '../env.js';
import type { StartProgram } from '../program.js';
import { Guard } from './guard.js';
import { startProcess } from './process-node.js';

/** Programs run on this machine, in the user's own working folder, and are guarded as servers are. */
export function programStarter(runFolder: string, clock: Clock): StartProgram {
  return async (command, variables) => {
    const logFile = resolve(runFolder, RUN_FILES.programLog);
    mkdirSync(dirname(logFile), { recursive: true });
    const env = { ...variables, ZOOQUAKE_HISTORY: resolve(runFolder, RUN_FILES.programHistory) };
    const guard = new Guard();
    try {
      const life = await startProcess({ command: '/bin/sh', args: ['-c', command], env }, { logFile, clock, guard });
      return { ...life, exit: life.exit.finally(() => guard.close()) };
    } catch (error) {
      await guard.close();
      throw error;
    }
  };
}
