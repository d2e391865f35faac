// What one shard of a campaign keeps of one night.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { InputError } from '../../history/input-error.js';
import type { Result } from '../../history/result.js';
import { groupBy } from '../collections.js';
import { clip } from '../format.js';
import { readJson, slug } from '../store.js';

export const RECORD_FORMAT = 1;
/** In a store, and in a site. */
export const RECORDS_FOLDER = 'campaigns';
const LONGEST_MESSAGE = 600;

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
  /** Why it has that status, in a sentence; empty for a pass. */
  remark: z.string(),
  seconds: z.number(),
  run: runName.optional(),
  /** The runs of earlier attempts, which this one replaced. */
  replaced: z.array(runName).optional(),
  command: z.string().optional(),
  verdict: z.enum(['valid', 'invalid', 'unknown']).optional(),
  operations: z.number().optional(),
  /** The first of each type. */
  findings: z.array(z.object({ type: z.string(), message: z.string() })),
});

const jobSchema = z.object({
  /** For people, and unique in its campaign. */
  name: z.string(),
  /** Changes when anything about the job does. */
  digest: z.string(),
  shard: z.int().positive(),
  kind: z.enum(['test', 'scenario', 'hunt']),
  /** With its runtime, where that is not the usual one. */
  target: z.string(),
  /** The workload, or the scenario's id. */
  topic: z.string(),
  /** For a scenario: the finding that shows its bug. */
  anomaly: z.string().optional(),
  /** For a scenario: this is its control. */
  control: z.boolean().optional(),
  outcome: outcomeSchema.optional(),
});

const recordSchema = z.object({
  format: z.literal(RECORD_FORMAT),
  /** Left out for runs that no campaign made. */
  campaign: z.string().optional(),
  night: z.iso.date(),
  shard: z.object({ index: z.int().positive(), count: z.int().positive() }),
  updatedAt: z.iso.datetime(),
  finished: z.boolean(),
  /** The jobs of every shard, so that any one record tells what is missing. Only its own have outcomes. */
  jobs: z.array(jobSchema),
});

export type Outcome = z.infer<typeof outcomeSchema>;
export type Job = z.infer<typeof jobSchema>;
export type ShardRecord = z.infer<typeof recordSchema>;
export type Shard = ShardRecord['shard'];

/** Without its extension: the JUnit and Markdown files have the same name. */
export function recordName({ campaign, night, shard }: Pick<ShardRecord, 'campaign' | 'night' | 'shard'>): string {
  return campaign === undefined ? night : `${night}_${slug(campaign)}_shard-${shard.index}-of-${shard.count}`;
}

function readRecord(file: string): ShardRecord {
  const nextStep = 'Restore the file from a copy, or move it away.';
  const content = readJson(file, nextStep) as { format?: number } | null;
  if ((content?.format ?? 0) > RECORD_FORMAT) {
    throw new InputError(`${file} has format ${content?.format}, from a newer zooquake.`, 'Upgrade zooquake.');
  }
  const parsed = recordSchema.safeParse(content);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new InputError(`${file} is not a campaign's record: ${issue?.path.join('.')}: ${issue?.message}`, nextStep);
}

/** The records of a store or of a site. */
export function readRecords(parent: string): ShardRecord[] {
  const folder = join(parent, RECORDS_FOLDER);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names
    .sort()
    .filter((name) => /^\d{4}-\d\d-\d\d.*\.json$/.test(name))
    .map((name) => readRecord(join(folder, name)));
}

/** What an outcome keeps of its run's result. */
export function gistOf(result: Result): Pick<Outcome, 'verdict' | 'operations' | 'findings'> {
  const { ok, fail, info } = result.operations;
  const findings = [...groupBy(result.anomalies, ({ type }) => type).values()].map(([{ type, message }]) => ({
    type,
    message: clip(message, LONGEST_MESSAGE),
  }));
  return { verdict: result.verdict, operations: ok + fail + info, findings };
}
