import { basename } from 'node:path';
import { execaNode } from 'execa';
import { LONGEST_TEXT, type Outcome } from '../../results/campaigns/record.js';
import { clip, duration } from '../../results/format.js';
import type { FinishedRun } from '../execute.js';
import type { PlannedJob } from './campaign.js';
import { weigh } from './expectations.js';
import type { WorkerReply } from './worker.js';

/** Beyond twice its estimate. It covers fetching a release and checking a long history. */
const PATIENCE_MS = 15 * 60_000;
/** For a run that is asked to stop, to end its servers and be judged. */
const GRACE_MS = 60_000;

export interface Performance {
  outcome: Outcome;
  run?: FinishedRun;
}

async function performOnce(job: PlannedJob, store: string, signal: AbortSignal): Promise<Performance> {
  const patienceMs = 2 * job.estimateMs + PATIENCE_MS;
  const overdue = AbortSignal.timeout(patienceMs);
  const worker = await execaNode(new URL('./worker.js', import.meta.url), {
    ipcInput: { ...job.task, options: { ...job.task.options, store } } as object,
    cancelSignal: AbortSignal.any([signal, overdue]),
    gracefulCancel: true,
    forceKillAfterDelay: GRACE_MS,
    stdin: 'ignore',
    stdout: 'ignore',
    reject: false,
  });
  const [reply] = worker.ipcOutput as WorkerReply[];
  const seconds = worker.durationMs / 1000;
  const bare = (status: Outcome['status'], remark: string): Outcome => ({
    status,
    remark,
    seconds,
    findings: [],
  });
  if (!reply) {
    const cause = /^\w*Error\b.*/m.exec(worker.stderr)?.[0] ?? worker.signal ?? `exit code ${worker.exitCode}`;
    return {
      outcome: bare('broken', overdue.aborted ? `It hung for ${duration(patienceMs)}.` : `It crashed: ${cause}`),
    };
  }
  if ('refusal' in reply) return { outcome: bare(reply.notApplicable ? 'not-applicable' : 'broken', reply.refusal) };
  const { folder, plan, result } = reply;
  const weighed = weigh(result, job.expectations, job.symptoms);
  return { outcome: { ...weighed, seconds, run: basename(folder), command: plan.command }, run: reply };
}

function attemptsFor({ kind }: PlannedJob, { status }: Outcome): number {
  // A busy machine gives an unknown now and then, and a large campaign would never be complete.
  if (status === 'unknown') return 2;
  // Some bugs are races, so a scenario's miss is believed only when it keeps missing.
  return status === 'unexpected-pass' && kind === 'scenario' ? 3 : 1;
}

/**
 * Runs a job in a worker process. Whatever goes wrong there becomes its outcome. `onDiscard` hears of each run that
 * is tried again; one with an unexpected finding never is.
 */
export async function perform(
  job: PlannedJob,
  store: string,
  signal: AbortSignal,
  onDiscard: (run: string) => void,
): Promise<Performance> {
  let seconds = 0;
  let earlier = '';
  for (let attempt = 1; ; attempt++) {
    const { outcome, run } = await performOnce(job, store, signal);
    seconds += outcome.seconds;
    if (!run || attempt >= attemptsFor(job, outcome) || signal.aborted) {
      return {
        run,
        outcome: { ...outcome, seconds, remark: clip(`${outcome.remark}${earlier}`.trim(), LONGEST_TEXT) },
      };
    }
    earlier = ` (Attempt ${attempt + 1}. The one before: ${outcome.remark})`;
    onDiscard(basename(run.folder));
  }
}
