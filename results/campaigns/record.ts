// What one shard of a campaign keeps of one night.

import { createHash } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { groupBy } from '../../history/collections.js';
import { clip } from '../../history/format.js';
import { InputError } from '../../history/input-error.js';
import type { Anomaly, Result } from '../../history/result.js';
import { errorLineOf, signatureOf, traitsOf } from '../signature.js';
import { attempt, readJson, slug, writeJson } from '../store.js';

export const RECORD_FORMAT = 2;
/** In a store, and in a site. */
export const RECORDS_FOLDER = 'campaigns';
/** Of a remark, and of a finding's message. */
export const LONGEST_TEXT = 600;

/** The name of a folder in the store, and never a path. */
const runName = z.string().regex(/^(?!\.\.?$)[^/\\\0]+$/);

const outcomeSchema = z.object({
  status: z.enum([
    'passed',
    'expected',
    'finding',
    'unexpected-pass',
    'unknown',
    'broken',
    'out-of-time',
    'not-applicable',
  ]),
  /** Why it has that status, in a sentence; empty for a plain pass. */
  remark: z.string(),
  seconds: z.number(),
  /** Of a hunt's rounds, the one with its first finding. */
  run: runName.optional(),
  command: z.string().optional(),
  operations: z.number().optional(),
  /** The first of each kind, the unexpected before the expected. A hunt's come from several runs. */
  findings: z.array(
    z.object({
      type: z.string(),
      message: z.string(),
      errorLine: z.string().optional(),
      difference: z.string().optional(),
      known: z.string().nullable().optional(),
      regressionOf: z.string().optional(),
      expected: z.boolean(),
      /** Why the campaign expects it. */
      reason: z.string().optional(),
      run: runName,
    }),
  ),
  /** By id, the bugs that its findings name. */
  bugs: z
    .record(z.string(), z.object({ title: z.string(), link: z.string().optional(), remedy: z.string() }))
    .optional(),
});

const jobSchema = z.object({
  /** For people, and unique in its campaign. */
  name: z.string(),
  /** Changes when anything about the job does. */
  digest: z.string().regex(/^[0-9a-f]{16}$/),
  shard: z.int().positive(),
  kind: z.enum(['test', 'scenario', 'hunt']),
  /** With its runtime, where that is not the usual one. */
  target: z.string(),
  /** The workload, or the scenario's id. */
  topic: z.string(),
  /** For a scenario: its bug's symptom, in a line. */
  title: z.string().optional(),
  outcome: outcomeSchema.optional(),
});

const recordSchema = z.object({
  format: z.literal(RECORD_FORMAT),
  /** Left out for runs that no campaign made. */
  campaign: z.string().optional(),
  night: z.iso.date(),
  shard: z.object({ index: z.int().positive(), count: z.int().positive() }),
  /** Tells apart the attempts at one night. Resuming goes on with the same attempt. */
  startedAt: z.iso.datetime(),
  updatedAt: z.iso.datetime(),
  finished: z.boolean(),
  /** The jobs of every shard, so that any one record tells what is missing. Only its own have outcomes. */
  jobs: z.array(jobSchema),
  /** Every run that the shard made, with those that were cut short or tried again, and each round of a hunt. */
  runs: z.array(runName),
});

export type Outcome = z.infer<typeof outcomeSchema>;
export type RecordedFinding = Outcome['findings'][number];
export type Job = z.infer<typeof jobSchema>;
export type ShardRecord = z.infer<typeof recordSchema>;
export type Shard = ShardRecord['shard'];

export function digestOf(...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 16);
}

/** A campaign's name as a part of a file's name, which no other campaign has. */
export function campaignSlug(campaign: string | undefined): string {
  if (campaign === undefined) return 'other_runs';
  return slug(campaign) === campaign ? campaign : `${slug(campaign)}_${digestOf(campaign).slice(0, 6)}`;
}

/** What the files of one shard of one night are named after. */
export function shardName({ campaign, night, shard }: Pick<ShardRecord, 'campaign' | 'night' | 'shard'>): string {
  return `${night}_${campaignSlug(campaign)}_shard-${shard.index}-of-${shard.count}`;
}

/** Each attempt has a file of its own: a second one may pass by luck, and must not erase what the first found. */
export function recordName(record: ShardRecord): string {
  return `${shardName(record)}_${record.startedAt.replace(/[-:.]/g, '')}.json`;
}

export function writeRecord(parent: string, record: ShardRecord): void {
  writeJson(join(parent, RECORDS_FOLDER, recordName(record)), record);
}

/** Format 1 kept a `hallmark` for each finding: the line from the log or, where replicas differed, the message again. */
function fromFormat1(key: string, value: unknown): unknown {
  if (key === 'format') return RECORD_FORMAT;
  if (typeof value !== 'object' || value === null || !('hallmark' in value)) return value;
  const { hallmark, ...finding } = value as { type: string; hallmark: string };
  if (finding.type !== 'diverged-replica') return { ...finding, errorLine: hallmark || undefined };
  const [, unread, data, acl, field] =
    / (?:(could not be read)|(held) |had the (ACL)|had (\w+) |was missing|existed|gave )/.exec(hallmark) ?? [];
  return { ...finding, difference: unread ? 'unreadable' : data ? 'data' : acl ? 'acl' : (field ?? 'existence') };
}

function readRecord(file: string): ShardRecord {
  const nextStep = 'Restore the file from a copy, or move it away.';
  const content = readJson(file, nextStep) as { format?: number } | null;
  if ((content?.format ?? 0) > RECORD_FORMAT) {
    throw new InputError(`${file} has format ${content?.format}, from a newer zooquake.`, 'Upgrade zooquake.');
  }
  const parsed = recordSchema.safeParse(
    content?.format === 1 ? JSON.parse(JSON.stringify(content), fromFormat1) : content,
  );
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new InputError(`${file} is not a campaign's record: ${issue?.path.join('.')}: ${issue?.message}`, nextStep);
}

/** The records of a store or of a site, with an error in the place of each that cannot be read. */
export function readRecords(parent: string): (ShardRecord | InputError)[] {
  const folder = join(parent, RECORDS_FOLDER);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names
    .sort()
    .filter((name) => /^\d{4}-\d\d-\d\d.*\.json$/.test(name))
    .map((name) => attempt(() => readRecord(join(folder, name))));
}

export function isRecord(record: ShardRecord | InputError): record is ShardRecord {
  return !(record instanceof InputError);
}

/** A judged run, by the name of its folder. */
export interface JudgedRun {
  name: string;
  result: Result;
}

/** What an outcome keeps of its runs' results. */
export function findingsAndCountOf(
  runs: JudgedRun[],
  isExpected: (anomaly: Anomaly) => boolean,
  reasonOf?: (anomaly: Anomaly) => string | undefined,
): Pick<Outcome, 'operations' | 'findings' | 'bugs'> {
  // A known bug must not stand in for a new one with the same symptom.
  const kindOf = (anomaly: Anomaly): string =>
    JSON.stringify([signatureOf(traitsOf(anomaly)), anomaly.known, anomaly.regressionOf]);
  const all = runs.flatMap(({ name, result }) => result.anomalies.map((anomaly) => ({ anomaly, run: name })));
  const firsts = (expected: boolean): Outcome['findings'] => {
    const some = all.filter(({ anomaly }) => isExpected(anomaly) === expected);
    return [...groupBy(some, ({ anomaly }) => kindOf(anomaly)).values()].map(([{ anomaly, run }]) => ({
      ...traitsOf(anomaly),
      message: clip(anomaly.message, LONGEST_TEXT),
      errorLine: clip(errorLineOf(anomaly) ?? '', LONGEST_TEXT) || undefined,
      known: anomaly.known,
      regressionOf: anomaly.regressionOf,
      expected,
      reason: expected ? reasonOf?.(anomaly) : undefined,
      run,
    }));
  };
  const operations = runs
    .map(({ result }) => result.operations)
    .reduce((sum, { ok, fail, info }) => sum + ok + fail + info, 0);
  const bugs = runs.flatMap(({ result }) => Object.entries(result.bugs ?? {}));
  return {
    operations,
    findings: [...firsts(false), ...firsts(true)],
    ...(bugs.length > 0 && { bugs: Object.fromEntries(bugs) }),
  };
}
