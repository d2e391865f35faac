import { basename, join } from 'node:path';
import PQueue from 'p-queue';
import { renderJUnit } from '../../results/campaigns/junit.js';
import { renderMarkdown } from '../../results/campaigns/markdown.js';
import { type Night, shardOf } from '../../results/campaigns/night.js';
import {
  isRecord,
  type Job,
  type Outcome,
  RECORD_FORMAT,
  RECORDS_FOLDER,
  readRecords,
  type Shard,
  type ShardRecord,
  shardName,
  writeRecord,
} from '../../results/campaigns/record.js';
import { makeFolder, writeAtomically } from '../../results/store.js';
import { type Campaign, type PlannedJob, planNight, today } from './campaign.js';
import { type JobResult, perform, timeoutSignal } from './perform.js';

/** Long enough to go on after midnight, and too short for tonight's campaign to resume last night's. */
const RESUMABLE_MS = 12 * 3_600_000;
const OUT_OF_TIME = { status: 'out-of-time', remark: "The campaign's budget of time ran out." } as const;

export interface ShardOptions {
  store: string;
  shard: Shard;
  /** As YYYY-MM-DD. By default today in UTC, or the night that is resumed. */
  night?: string;
  signal: AbortSignal;
  onBegin(progress: { night: string; total: number; resumed: number }): void;
  onStart(job: PlannedJob): void;
  onEnd(job: PlannedJob, done: JobResult): void;
}

export interface FinishedShard {
  night: Night;
  junit: string;
  markdown: string;
}

/** A finished night is never resumed: what it tested may have been rebuilt since, and its passes would be stale. */
function interruptedRecord({ name }: Campaign, { store, shard, night }: ShardOptions): ShardRecord | undefined {
  const last = readRecords(store)
    .filter(isRecord)
    .findLast((record) => shardName(record) === shardName({ campaign: name, shard, night: night ?? record.night }));
  if (!last || last.finished) return undefined;
  return night !== undefined || Date.now() - Date.parse(last.updatedAt) < RESUMABLE_MS ? last : undefined;
}

function jobOf({ name, digest, shard, kind, target, topic, title }: PlannedJob, outcome?: Outcome): Job {
  return { name, digest, shard, kind, target, topic, title, outcome };
}

/** Runs one shard's part of a night. Its record is on disk after every run, so that it can be resumed. */
export async function runShard(campaign: Campaign, options: ShardOptions): Promise<FinishedShard> {
  const { store, shard, signal } = options;
  const interrupted = interruptedRecord(campaign, options);
  const night = interrupted?.night ?? options.night ?? today();
  const jobs = planNight(campaign, night, shard.count);
  const outcomes = new Map(interrupted?.jobs.map(({ digest, outcome }) => [digest, outcome]));
  const { startedAt = new Date().toISOString(), runs = [] } = interrupted ?? {};
  const own = jobs.filter((job) => job.shard === shard.index);
  const left = (): PlannedJob[] => own.filter(({ digest }) => !outcomes.get(digest));

  const stem = join(store, RECORDS_FOLDER, shardName({ campaign: campaign.name, night, shard }));
  const save = (): FinishedShard => {
    const record: ShardRecord = {
      format: RECORD_FORMAT,
      campaign: campaign.name,
      night,
      shard,
      startedAt,
      updatedAt: new Date().toISOString(),
      finished: left().length === 0,
      jobs: jobs.map((job) => jobOf(job, job.shard === shard.index ? outcomes.get(job.digest) : undefined)),
      runs,
    };
    const saved = { night: shardOf(record), junit: `${stem}.xml`, markdown: `${stem}.md` };
    writeRecord(store, record);
    writeAtomically(saved.junit, renderJUnit([saved.night]));
    writeAtomically(saved.markdown, renderMarkdown([saved.night]));
    return saved;
  };
  makeFolder(join(store, RECORDS_FOLDER));
  save();
  options.onBegin({ night, total: own.length, resumed: own.length - left().length });

  const failure = new AbortController();
  const budget = timeoutSignal(campaign.budgetMs);
  const stop = AbortSignal.any([signal, budget, failure.signal]);
  const carryOut = async (job: PlannedJob): Promise<void> => {
    if (stop.aborted) return;
    options.onStart(job);
    const done = await perform(job, store, stop);
    runs.push(...done.runs.map(({ folder }) => basename(folder)));
    // A run that we cut short has proved nothing, unless it has proved a violation.
    if (stop.aborted && done.outcome.status !== 'finding') return;
    outcomes.set(job.digest, done.outcome);
    save();
    options.onEnd(job, done);
  };
  const queue = new PQueue({ concurrency: campaign.parallel });
  await queue.addAll(left().map((job) => () => carryOut(job).catch((error) => failure.abort(error))));
  failure.signal.throwIfAborted();
  if (budget.aborted)
    for (const { digest } of left()) outcomes.set(digest, { ...OUT_OF_TIME, seconds: 0, findings: [] });
  return save();
}
