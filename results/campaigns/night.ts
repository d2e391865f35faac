// One night of one campaign, put together from the records of its shards.

import { groupBy } from '../../history/collections.js';
import { plural } from '../../history/format.js';
import type { Verdict } from '../../history/result.js';
import type { Look } from '../html/parts.js';
import { describeStanding, type Standing, standingOf } from '../standing.js';
import type { Job, Outcome, RecordedFinding, ShardRecord } from './record.js';

export type Status = Outcome['status'] | 'unfinished' | 'missing';

/** From the worst to the best. A `bad` one is news, and an `unsure` one leaves the night incomplete. */
export const STATUSES: Record<Status, Look & { many?: string }> = {
  finding: { sign: '✗', word: 'failed', tone: 'bad' },
  'unexpected-pass': { sign: '!', word: 'unexpected pass', many: 'unexpected passes', tone: 'bad' },
  broken: { sign: '⚠', word: 'could not run', tone: 'unsure' },
  missing: { sign: '∅', word: 'missing', tone: 'unsure' },
  unknown: { sign: '?', word: 'unknown', tone: 'unsure' },
  unfinished: { sign: '…', word: 'not finished', tone: 'unsure' },
  'out-of-time': { sign: '…', word: 'out of time', tone: 'unsure' },
  expected: { sign: '●', word: 'failed as expected', tone: 'known' },
  passed: { sign: '✓', word: 'passed', tone: 'good' },
  'not-applicable': { sign: '–', word: 'not applicable', tone: 'plain' },
};

const WORST_FIRST = Object.keys(STATUSES) as Status[];

/** A job, and how it stands even if it never ran. */
export type Entry = Omit<Job, 'outcome'> & Omit<Outcome, 'status'> & { status: Status };

export interface Night {
  /** Undefined for runs that no campaign made. */
  campaign: string | undefined;
  date: string;
  /** Such as `2 of 4`. */
  missingShards: string[];
  entries: Entry[];
  /** Failures that a later attempt at this night has taken the place of. */
  superseded: Entry[];
}

function entryOf({ outcome, ...job }: Job, absence: 'unfinished' | 'missing'): Entry {
  const remark = absence === 'missing' ? `Shard ${job.shard} left no record of it.` : 'The campaign stopped before it.';
  return { ...job, ...(outcome ?? { status: absence, remark, seconds: 0, findings: [] }) };
}

/** The jobs of this record's own shard. */
export function shardOf({ campaign, night, shard, jobs }: ShardRecord): Night {
  const entries = jobs.filter((job) => job.shard === shard.index).map((job) => entryOf(job, 'unfinished'));
  return { campaign, date: night, missingShards: [], entries, superseded: [] };
}

/** The newest record says which jobs the night has, and each job has the newest word on it. */
function mergeShards(records: ShardRecord[]): Night {
  const oldestFirst = records.toSorted((a, b) => a.updatedAt.localeCompare(b.updatedAt));
  const { campaign, night, shard, jobs } = oldestFirst.at(-1) as ShardRecord;
  const all = oldestFirst.flatMap((record) => shardOf(record).entries);
  const known = new Map(all.map((entry) => [entry.digest, entry]));
  const entries = jobs.map((job) => known.get(job.digest) ?? entryOf(job, 'missing'));
  const missing = new Set(entries.filter(({ status }) => status === 'missing').map((entry) => entry.shard));
  const missingShards = [...missing].sort((a, b) => a - b).map((index) => `${index} of ${shard.count}`);
  const current = new Set(entries);
  const superseded = all.filter((entry) => entry.status === 'finding' && !current.has(entry));
  return { campaign, date: night, missingShards, entries, superseded };
}

/** Newest first. */
export function nightsOf(records: ShardRecord[]): Night[] {
  const groups = groupBy(records, ({ campaign, night }) => JSON.stringify([campaign, night]));
  return [...groups.values()].map(mergeShards).sort((a, b) => b.date.localeCompare(a.date));
}

export function worstFirst(entries: Entry[]): Entry[] {
  return entries.toSorted((a, b) => WORST_FIRST.indexOf(a.status) - WORST_FIRST.indexOf(b.status));
}

/** The worst first. */
export function byStatus(entries: Entry[]): [Entry, ...Entry[]][] {
  return [...groupBy(worstFirst(entries), ({ status }) => status).values()];
}

/** Records of format 1 kept the reason only where nothing else went wrong in the run. */
export function reasonOf(
  finding: Pick<RecordedFinding, 'reason' | 'expected'>,
  { status, remark }: Entry,
): string | undefined {
  return finding.reason ?? (finding.expected && status === 'expected' ? remark : undefined);
}

/** Whether a run's findings are known or new, with each answer once. */
export function standingsOf({ findings, bugs }: Entry): Standing[] {
  const standings = findings.flatMap((finding) => standingOf(finding, bugs) ?? []);
  return [...groupBy(standings, ({ word }) => word).values()].map(([first]) => first);
}

/** Why a run has its status, in one line of plain text. */
export function explain(entry: Entry): string {
  return [entry.remark, ...standingsOf(entry).map((standing) => `(${describeStanding(standing)})`)].join(' ');
}

export function needsAttention({ status }: Entry): boolean {
  return STATUSES[status].tone === 'bad' || STATUSES[status].tone === 'unsure';
}

/** Invalid only for news. A night in which nothing could run has proved nothing. */
export function verdictOfNight({ entries }: Night): Verdict {
  const tones = new Set(entries.map(({ status }) => STATUSES[status].tone));
  if (tones.has('bad')) return 'invalid';
  return tones.has('unsure') || !(tones.has('good') || tones.has('known')) ? 'unknown' : 'valid';
}

/** A second attempt that passes by luck gives the night's exit code, but what the first one found still needs a look. */
export function verdictOfAllAttempts(night: Night): Verdict {
  return night.superseded.length > 0 ? 'invalid' : verdictOfNight(night);
}

export const NIGHT_LOOKS: Record<Verdict, Look> = {
  valid: { sign: '✓', word: 'All as expected', tone: 'good' },
  invalid: { sign: '✗', word: 'Needs attention', tone: 'bad' },
  unknown: { sign: '?', word: 'Incomplete', tone: 'unsure' },
};

export function nameOf(campaign: string | undefined): string {
  return campaign ?? 'Runs outside campaigns';
}

export function titleOf({ campaign, date }: Night): string {
  return `${nameOf(campaign)}, ${date}`;
}

/** Such as `2 unexpected passes`. */
export function countOf(status: Status, amount: number): string {
  const { word, many = word } = STATUSES[status];
  return plural(amount, word, many);
}

/** Such as `12 runs: 1 failed, 11 passed`. */
export function tallyOf({ entries }: Night): string {
  const counts = byStatus(entries).map((alike) => countOf(alike[0].status, alike.length));
  return `${plural(entries.length, 'run')}${counts.length > 0 ? ': ' : ''}${counts.join(', ')}`;
}
