import { basename } from 'node:path';
import { execaNode } from 'execa';
import { gistOf, type Outcome } from '../../results/campaigns/record.js';
import { clip, duration } from '../../results/format.js';
import type { FinishedRun } from '../execute.js';
import type { PlannedJob } from './campaign.js';
import { weigh } from './expectations.js';
import type { WorkerReply } from './worker.js';

/** Beyond twice its estimate. It covers fetching a release and checking a long history. */
const PATIENCE_MS = 15 * 60_000;
/** For a run that is asked to stop, to end its servers and be judged. */
const GRACE_MS = 60_000;
/** Some bugs are races, so a scenario's miss is believed only when it keeps missing. */
const SCENARIO_ATTEMPTS = 3;
const LONGEST_REMARK = 600;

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
  const bare = (status: Outcome['status'], remark: string): Outcome => ({
    status,
    remark: clip(remark, LONGEST_REMARK),
    seconds: worker.durationMs / 1000,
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
  const { status, remark } = weigh(result, job.expectations, job.anomaly);
  const outcome = { ...bare(status, remark), ...gistOf(result), run: basename(folder), command: plan.command };
  return { outcome, run: reply };
}

/** Runs a job in a worker process. Whatever goes wrong there becomes its outcome. */
export async function perform(job: PlannedJob, store: string, signal: AbortSignal): Promise<Performance> {
  const replaced: string[] = [];
  let seconds = 0;
  for (;;) {
    const { outcome, run } = await performOnce(job, store, signal);
    seconds += outcome.seconds;
    const mayRetry = job.kind === 'scenario' && replaced.length + 1 < SCENARIO_ATTEMPTS && !signal.aborted;
    if (outcome.status !== 'unexpected-pass' || !mayRetry) return { run, outcome: { ...outcome, seconds, replaced } };
    replaced.push(outcome.run as string);
  }
}
