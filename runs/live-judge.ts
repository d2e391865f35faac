import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import type { Event } from '../history/event.js';
import { InputError } from '../history/input-error.js';
import type { NewPlan, Plan } from '../history/plan.js';
import type { Anomaly } from '../history/result.js';
import type { StoredVerdict } from './check-run.js';
import { judgeStored, storeJudgement } from './check-run.js';
import type { RunContext } from './context.js';
import { Judging, LEAST_PART } from './judging.js';

export type ThreadMessage =
  { anomalies: Anomaly[] } | { verdict: StoredVerdict } | { refusal: { message: string; nextStep: string } };

/** Judges a run that is being made. */
export interface LiveJudge {
  onEvent?(event: Event): void;
  /** Once the history is written: gives the verdict, and stores it with the report. */
  finish(): Promise<StoredVerdict>;
  abandon?(): Promise<unknown>;
}

/** `onAnomalies` hears of what is found while the run goes on. The history's file must be there. */
export function judgeLive(
  folder: string,
  plan: Plan,
  context: RunContext,
  onAnomalies: (found: Anomaly[]) => void,
): LiveJudge {
  if (plan.runtime === 'simulation') {
    // Its clock stands still while a part is judged.
    const judging = new Judging(plan, { ...context, folder, onPart: (_, found) => isLong(plan) && onAnomalies(found) });
    return {
      onEvent: (event) => judging.add(event),
      finish: async () => storeJudgement(folder, await judging.finish()),
    };
  }
  // A user's own code cannot go to another thread.
  const isPortable = !context.checkers?.length && !context.system;
  if (isPortable && isLong(plan)) return judgeInThread(folder, onAnomalies);
  return { finish: async () => storeJudgement(folder, await judgeStored(folder, context)) };
}

/** Whether a part of the run can be judged well before its end. */
export function isLong({ drive }: NewPlan): boolean {
  return drive.kind === 'test' && drive.timeLimitMs > 1.5 * LEAST_PART.ms;
}

function judgeInThread(folder: string, onAnomalies: (found: Anomaly[]) => void): LiveJudge {
  const thread = new Worker(createRequire(import.meta.url).resolve('#judging-thread'), {
    workerData: folder,
    execArgv: [],
  });
  const verdict = new Promise<StoredVerdict>((resolve, reject) => {
    thread.on('error', reject);
    thread.on('message', (message: ThreadMessage) => {
      if ('anomalies' in message) onAnomalies(message.anomalies);
      else if ('verdict' in message) resolve(message.verdict);
      else reject(new InputError(message.refusal.message, message.refusal.nextStep));
    });
  });
  // A failure is told when the verdict is asked for, so that the run still ends in order.
  verdict.catch(() => {});
  return {
    finish() {
      thread.postMessage('written');
      return verdict.finally(() => thread.terminate());
    },
    abandon: () => thread.terminate(),
  };
}
