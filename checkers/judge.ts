import type { Checker, History, Limits } from '../history/history.js';
import { type Anomaly, type OperationCounts, type Result, verdictOf } from '../history/result.js';
import { append } from './collections.js';
import { collectIfLarge } from './garbage.js';

/** One fault can spoil thousands of replies, and the first few say all that there is to say. */
const MOST_OF_A_TYPE = 5;

/** Runs the checkers and joins their findings. With `strict`, ZooKeeper's documented limits count as anomalies. */
export function judge(
  history: History,
  checkers: readonly Checker[],
  { strict = false, limits }: { strict?: boolean; limits?: Partial<Limits> } = {},
): Omit<Result, 'tested'> {
  const reports = checkers.map((checker) => {
    collectIfLarge();
    const { anomalies, notes = [], doubts = [], figures } = checker.check(history, limits);
    const found = strict ? { anomalies: [...anomalies, ...notes], notes: [] } : { anomalies, notes };
    return { name: checker.name, ...found, doubts, figures };
  });
  const found = reports.flatMap((report) => report.anomalies);
  const anomalies = checkers.reduce((rest, checker) => checker.fold?.(rest, history) ?? rest, found);
  const doubts = reports.flatMap((report) => report.doubts);
  return {
    verdict: verdictOf({ anomalies, doubts }),
    anomalies,
    notes: reports.flatMap((report) => report.notes),
    doubts,
    operations: countOutcomes(history),
    checkers: reports.map((report) => ({
      name: report.name,
      verdict: verdictOf(report),
      ...(report.figures && { figures: report.figures }),
    })),
  };
}

/** A result as it is stored and shown. */
export function abridged<R extends Pick<Result, 'anomalies' | 'notes'>>(result: R): R {
  return { ...result, anomalies: firstOfEachType(result.anomalies), notes: firstOfEachType(result.notes) };
}

function firstOfEachType(findings: Anomaly[]): Anomaly[] {
  const byType = new Map<string, Anomaly[]>();
  // News comes first, so that a known bug cannot crowd it out.
  for (const finding of findings.toSorted((a, b) => Number(!!a.known) - Number(!!b.known)))
    append(byType, finding.type, finding);
  return [...byType.values()].flatMap((alike) => {
    if (alike.length <= MOST_OF_A_TYPE) return alike;
    return alike
      .slice(0, MOST_OF_A_TYPE)
      .map((finding, place) => (place === 0 ? { ...finding, total: alike.length } : finding));
  });
}

/** A system whose client records no requests is counted by its workload's operations. */
function countOutcomes({ calls, operations }: History): OperationCounts {
  const counts = { ok: 0, fail: 0, info: 0 };
  for (const call of calls.length > 0 ? calls : operations) counts[call.type]++;
  return counts;
}
