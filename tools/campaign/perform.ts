import { basename } from 'node:path';
import { execaNode } from 'execa';
import { clip, duration } from '../../history/format.js';
import { LONGEST_TEXT, type Outcome } from '../../results/campaigns/record.js';
import type { FinishedRun } from '../../runs/run.js';
import { repeatUntil } from '../repeat.js';
import type { PlannedJob } from './campaign.js';
import { weigh } from './expectations.js';
import type { WorkerMessage } from './worker.js';

/** Beyond twice its estimate. It covers fetching a release and checking a long history. */
const PATIENCE_MS = 15 * 60_000;
/** For a run that is asked to stop, to end its servers and be judged. */
const GRACE_MS = 60_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface JobResult {
  outcome: Outcome;
  /** Those of every attempt. */
  runs: FinishedRun[];
}

export function timeoutSignal(ms: number): AbortSignal {
  return AbortSignal.timeout(Math.min(ms, LONGEST_TIMER_MS));
}

async function performOnce(job: PlannedJob, store: string, signal: AbortSignal): Promise<JobResult> {
  const patienceMs = 2 * job.estimateMs + PATIENCE_MS;
  const overdue = timeoutSignal(patienceMs);
  const worker = await execaNode(new URL('./worker.js', import.meta.url), {
    ipcInput: { ...job.task, options: { ...job.task.options, store } } as object,
    cancelSignal: AbortSignal.any([signal, overdue]),
    gracefulCancel: true,
    forceKillAfterDelay: GRACE_MS,
    stdin: 'ignore',
    stdout: 'ignore',
    reject: false,
  });
  const messages = worker.ipcOutput as WorkerMessage[];
  const runs = messages.flatMap((message) => ('run' in message ? [message.run] : []));
  const verdict = messages.find((message) => 'verdict' in message)?.verdict;
  const refused = messages.find((message) => 'refusal' in message);

  const judged = runs.map(({ folder, result, allAnomalies = result.anomalies }) => ({
    name: basename(folder),
    result: { ...result, anomalies: allAnomalies },
  }));
  const weighed = weigh({ verdict: verdict ?? 'unknown', runs: judged }, job.expectations, job.symptoms);
  const command = runs.find(({ folder }) => basename(folder) === weighed.run)?.plan.command;
  const outcome = { ...weighed, command, seconds: worker.durationMs / 1000 };
  if (outcome.status === 'finding' || (verdict && !overdue.aborted)) return { outcome, runs };

  const cause = /^\w*Error\b.*/m.exec(worker.stderr)?.[0] ?? worker.signal ?? `exit code ${worker.exitCode}`;
  const remark = overdue.aborted
    ? `It hung for ${duration(patienceMs)}.`
    : (refused?.refusal ?? `It crashed: ${cause}`);
  return { outcome: { ...outcome, status: refused?.notApplicable ? 'not-applicable' : 'broken', remark }, runs };
}

function attemptsFor({ kind }: PlannedJob, { status }: Outcome): number {
  // A busy machine gives an unknown now and then, and a large campaign would never be complete.
  if (status === 'unknown' && kind !== 'hunt') return 2;
  // Some bugs are races, so a scenario's miss is believed only when it keeps missing.
  return status === 'unexpected-pass' && kind === 'scenario' ? 3 : 1;
}

/** Does a job in a worker process. Whatever goes wrong there becomes its outcome. */
export async function perform(job: PlannedJob, store: string, signal: AbortSignal): Promise<JobResult> {
  const isEnough = (made: JobResult[]): boolean => {
    const last = made.at(-1);
    return last !== undefined && (signal.aborted || made.length >= attemptsFor(job, last.outcome));
  };
  const attempts = await repeatUntil(isEnough, () => performOnce(job, store, signal));
  const [last, before] = attempts.map(({ outcome }) => outcome).reverse() as [Outcome, Outcome?];
  const earlier = before ? ` (Attempt ${attempts.length}. The one before: ${before.remark})` : '';
  const seconds = attempts.reduce((sum, { outcome }) => sum + outcome.seconds, 0);
  const remark = clip(`${last.remark}${earlier}`.trim(), LONGEST_TEXT);
  return { runs: attempts.flatMap(({ runs }) => runs), outcome: { ...last, seconds, remark } };
}
