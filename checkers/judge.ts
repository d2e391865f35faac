import { groupBy } from '../history/collections.js';
import type { Checker, History, Limits } from '../history/history.js';
import { isDue } from '../history/history.js';
import { withProofs } from '../history/parts.js';
import type { Doubt } from '../history/result.js';
import { type Anomaly, type OperationCounts, type Result, verdictOf, worstVerdict } from '../history/result.js';
import { carried, memoized, runningTotals } from './collections.js';
import { collectIfLarge } from './garbage.js';

/** One fault can spoil thousands of replies, and the first few say all that there is to say. */
const MOST_OF_A_TYPE = 5;

/** What one checker has found in the parts so far. */
interface Tally {
  /** The keys of its findings, since the margins of two parts show the same events. */
  found: Set<string>;
  isInvalid: boolean;
  doubts: Doubt[];
}

const talliesOf = carried(() => memoized((_: Checker): Tally => ({ found: new Set(), isInvalid: false, doubts: [] })));
const countsSoFar = runningTotals();

/** The findings that are proved by the end of this part, and that no earlier one gave. */
function newIn({ part }: History, findings: Anomaly[], { found }: Tally): Anomaly[] {
  if (!part) return findings;
  const keyOf = ({ type, cause, paths, events }: Anomaly): string => `${type} ${cause} ${paths?.[0]} ${lastOf(events)}`;
  const fresh = findings.filter((finding) => lastOf(finding.events) <= part.to && !found.has(keyOf(finding)));
  for (const finding of fresh) found.add(keyOf(finding));
  return fresh;
}

const lastOf = (events: number[]): number => events.reduce((a, b) => Math.max(a, b), -1);

/**
 * Runs the checkers and joins their findings. With `strict`, ZooKeeper's documented limits count as anomalies. For a
 * part of a run, the anomalies and notes are those that it adds, and all else is of the run so far.
 */
export function judge(
  history: History,
  checkers: readonly Checker[],
  { strict = false, limits }: { strict?: boolean; limits?: Partial<Limits> } = {},
): Omit<Result, 'tested'> {
  const reports = checkers.map((checker) => {
    collectIfLarge();
    const { anomalies, notes = [], doubts = [], figures } = checker.check(history, limits);
    const tally = talliesOf(history)(checker);
    const found = {
      anomalies: newIn(history, strict ? [...anomalies, ...notes] : anomalies, tally),
      notes: newIn(history, strict ? [] : notes, tally),
    };
    tally.isInvalid ||= found.anomalies.length > 0;
    // A checker that reads notes sees the whole run so far, so its new doubts replace its earlier ones.
    const earlier = checker.reads === 'parts' ? tally.doubts : [];
    tally.doubts = [...earlier, ...doubts.filter((doubt) => !earlier.some((it) => it.nextStep === doubt.nextStep))];
    const verdict = tally.isInvalid ? 'invalid' : verdictOf({ anomalies: [], doubts: tally.doubts });
    return { ...found, doubts: tally.doubts, summary: { name: checker.name, verdict, ...(figures && { figures }) } };
  });
  const found = reports.flatMap((report) => report.anomalies);
  const proven = { ...withProofs(history, found), part: history.part };
  return {
    verdict: worstVerdict(reports.map(({ summary }) => summary.verdict)),
    anomalies: checkers.reduce((rest, checker) => checker.fold?.(rest, proven) ?? rest, found),
    notes: reports.flatMap((report) => report.notes),
    doubts: reports.flatMap((report) => report.doubts),
    operations: countsSoFar(history, countOutcomes(history)),
    checkers: reports.map(({ summary }) => summary),
  };
}

/** A result as it is stored and shown. */
export function abridged<R extends Pick<Result, 'anomalies' | 'notes'>>(result: R): R {
  return { ...result, anomalies: firstOfEachType(result.anomalies), notes: firstOfEachType(result.notes) };
}

function firstOfEachType(findings: Anomaly[]): Anomaly[] {
  // News comes first, so that a known bug cannot crowd it out.
  const newsFirst = findings.toSorted((a, b) => Number(!!a.known) - Number(!!b.known));
  return [...groupBy(newsFirst, ({ type }) => type).values()].flatMap((alike) => {
    if (alike.length <= MOST_OF_A_TYPE) return alike;
    return alike
      .slice(0, MOST_OF_A_TYPE)
      .map((finding, place) => (place === 0 ? { ...finding, total: alike.length } : finding));
  });
}

/** A system whose client records no requests is counted by its workload's operations. */
function countOutcomes(history: History): OperationCounts {
  const { calls, operations } = history;
  const counts = { ok: 0, fail: 0, info: 0 };
  for (const call of calls.length > 0 ? calls : operations) if (isDue(history, call.completed)) counts[call.type]++;
  return counts;
}
