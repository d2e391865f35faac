// What --exec adds to the planning and the judging of a run.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { type Checker, notesOf } from '../history/history.js';
import { InputError } from '../history/input-error.js';
import type { Program } from '../history/plan.js';
import type { Findings } from '../history/result.js';
import { RUN_FILES } from '../history/run-files.js';
import { checkFile, modelFor } from './check-file.js';

export const PROGRAM_HISTORY_CHECKER = 'program-history';

export interface ProgramOptions {
  /** A shell command: a client program of your own, to run beside the workload. */
  exec?: string;
  /** How to judge the history that it writes: a name from `zooquake list models`. */
  model?: string;
}

export function programOf({ exec, model }: ProgramOptions, hasNetwork: boolean): Program | undefined {
  if (exec === undefined) {
    if (model === undefined) return undefined;
    throw new InputError('--model judges the history of your own program.', 'Add --exec COMMAND, or leave it out.');
  }
  if (exec.trim() === '') throw new InputError('--exec names no command.', "Give one like --exec 'python3 lock.py'.");
  if (!hasNetwork) {
    throw new InputError('--exec needs servers that zooquake starts on this machine.', 'Give --zookeeper VERSION.');
  }
  if (model !== undefined) modelFor({ model });
  return { command: exec, model };
}

async function judgeFile(file: string, model: string | undefined): Promise<Findings> {
  const doubtful = (cause: string, nextStep: string): Findings => ({ anomalies: [], doubts: [{ cause, nextStep }] });
  const isWritten = Boolean(statSync(file, { throwIfNoEntry: false })?.size);
  if (model === undefined) {
    if (!isWritten) return { anomalies: [] };
    return doubtful('Your program wrote a history, and nothing judged it.', 'Add --model; see `zooquake list models`.');
  }
  if (!isWritten) return doubtful('Your program wrote no history.', 'Have it write to the file $ZOOQUAKE_HISTORY.');
  try {
    const { anomalies, doubts, operations } = await checkFile(file, { model });
    const located = anomalies.map(({ lines, ...anomaly }) => ({
      ...anomaly,
      message: `In your program's history: ${anomaly.message} See ${RUN_FILES.programHistory}, at line ${lines.join(', ')}.`,
    }));
    const named = doubts.map((doubt) => ({ ...doubt, cause: `In your program's history: ${doubt.cause}` }));
    return { anomalies: located, doubts: named, figures: { ...operations } };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return doubtful(`Your program's history cannot be judged: ${error.message}`, error.nextStep);
  }
}

/** The verdict on the history that the program left in a run's folder. */
export async function programHistoryChecker(folder: string, { model }: Program): Promise<Checker> {
  const findings = await judgeFile(join(folder, RUN_FILES.programHistory), model);
  return {
    name: PROGRAM_HISTORY_CHECKER,
    check(history) {
      // A position in that file is no event of the run.
      const events = notesOf(history, 'program').map(({ index }) => index);
      return { ...findings, anomalies: findings.anomalies.map((anomaly) => ({ ...anomaly, events })) };
    },
  };
}
