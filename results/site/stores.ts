// Reads stores as records: those of campaigns, and one a day for the runs that no campaign made.
import { join } from 'node:path';
import { groupBy } from '../../history/collections.js';
import { clip } from '../../history/format.js';
import { InputError } from '../../history/input-error.js';
import type { Plan } from '../../history/plan.js';
import type { Result } from '../../history/result.js';
import { RUN_FILES, readPlan } from '../../history/run-files.js';
import {
  digestOf,
  findingsAndCountOf,
  isRecord,
  type Job,
  LONGEST_TEXT,
  type Outcome,
  RECORD_FORMAT,
  readRecords,
  recordName,
  type ShardRecord,
} from '../campaigns/record.js';
import { commandWithoutHome, withoutHome } from '../home-paths.js';
import { isLive } from '../live-mark.js';
import { attempt, listRuns, readResult } from '../store.js';
import { reportName, runsOf } from './addresses.js';

export interface StoreContents {
  records: ShardRecord[];
  /** The file of each report, by its name in the site. */
  reports: Map<string, string>;
  /** What was left out, and why. */
  warnings: string[];
}

/** Outside a campaign nothing is expected, so every finding is a failure. */
function outcomeOf(name: string, result: Result | InputError): Outcome {
  if (result instanceof InputError) {
    return { status: 'unknown', remark: `It has no verdict. ${result.nextStep}`, seconds: 0, findings: [] };
  }
  const [anomaly] = result.anomalies;
  const status = ({ valid: 'passed', invalid: 'finding', unknown: 'unknown' } as const)[result.verdict];
  const remark = anomaly ? `${anomaly.type}: ${anomaly.message}` : (result.doubts[0]?.cause ?? '');
  return {
    status,
    remark: clip(remark, LONGEST_TEXT),
    seconds: 0,
    ...findingsAndCountOf([{ name, result }], () => false),
  };
}

function recordOfRun(store: string, run: string, plan: Plan): ShardRecord {
  const { drive, subject, runtime, command } = plan;
  const result = attempt(() => readResult(join(store, run)));
  const job: Job = {
    name: result instanceof InputError ? run : result.tested,
    digest: digestOf(plan),
    shard: 1,
    kind: drive.kind,
    target: runtime === 'process' ? subject.name : `${subject.name} (${runtime})`,
    ...(drive.kind === 'test' ? { topic: drive.workload } : { topic: drive.id, title: drive.title }),
    outcome: { ...outcomeOf(run, result), run, command },
  };
  const night = new Date(plan.startedAt).toISOString().slice(0, 10);
  const midnight = `${night}T00:00:00.000Z`;
  const times = { night, startedAt: midnight, updatedAt: midnight };
  return { format: RECORD_FORMAT, ...times, shard: { index: 1, count: 1 }, finished: true, jobs: [job], runs: [] };
}

function readStore(store: string): (ShardRecord | InputError)[] {
  const runs = listRuns(store);
  const records = readRecords(store);
  if (runs.length + records.length === 0) return [new InputError(`${store} holds no runs.`, '')];
  const claimed = new Set(records.filter(isRecord).flatMap((record) => record.runs));
  const others = runs
    .filter((run) => !claimed.has(run))
    .map((run) => {
      const folder = join(store, run);
      if (isLive(folder)) return new InputError(`${folder} is still running.`, '');
      return attempt(() => recordOfRun(store, run, readPlan(folder)));
    });
  return [...records, ...others];
}

export function readStores(stores: string[]): StoreContents {
  const contents: StoreContents = { records: [], reports: new Map(), warnings: [] };
  for (const store of stores) {
    for (const record of readStore(store)) {
      if (!isRecord(record)) {
        contents.warnings.push(record.message);
        continue;
      }
      contents.records.push(record);
      for (const { digest, outcome } of record.jobs) {
        for (const run of outcome ? runsOf(outcome) : []) {
          contents.reports.set(reportName({ run, digest }), join(store, run, RUN_FILES.report));
        }
      }
    }
  }
  return contents;
}

/** Makes one of the records that share a name. A campaign's are states of one attempt; a day's add up. */
export function joinRecords(records: ShardRecord[]): ShardRecord[] {
  return [...groupBy(records, recordName).values()].map((versions) => {
    const newest = versions.reduce((a, b) => (b.updatedAt >= a.updatedAt ? b : a));
    if (newest.campaign !== undefined) return newest;
    const jobs = new Map(versions.flatMap((version) => version.jobs).map((job) => [job.digest, job]));
    return { ...newest, jobs: [...jobs.values()] };
  });
}

function outcomeForPublishing({ remark, command, findings, ...outcome }: Outcome): Outcome {
  // The paths in a finding's message are znodes, unless it quotes a log.
  const namesZnodes = outcome.status === 'finding' && !findings[0]?.errorLine;
  return {
    ...outcome,
    remark: namesZnodes ? remark : withoutHome(remark),
    command: command && commandWithoutHome(command),
    findings: findings.map(({ message, errorLine, ...finding }) =>
      errorLine
        ? { ...finding, message: withoutHome(message), errorLine: withoutHome(errorLine) }
        : { ...finding, message },
    ),
  };
}

/** The site's records are published with its pages, so they too lose their home paths. */
export function forPublishing(record: ShardRecord): ShardRecord {
  const jobs = record.jobs.map(({ name, target, outcome, ...job }) => ({
    ...job,
    name: withoutHome(name),
    target: withoutHome(target),
    outcome: outcome && outcomeForPublishing(outcome),
  }));
  return { ...record, jobs };
}
