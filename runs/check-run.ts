import { abridged, judge } from '../checkers/judge.js';
import { workloadCheckers } from '../checkers/workloads/index.js';
import type { Package } from '../harness/package.js';
import { distinct } from '../history/collections.js';
import type { Checker, History, Limits } from '../history/history.js';
import type { NewPlan, Plan } from '../history/plan.js';
import type { Anomaly, Result } from '../history/result.js';
import { readHistory, readPlan } from '../history/run-files.js';
import { writeReport } from '../results/report/index.js';
import { writeResult } from '../results/store.js';
import type { RunContext } from './context.js';
import { systemOf } from './context.js';
import { describeRun } from './describe.js';
import { packagesFor } from './packages/index.js';

/** A run that a user's own checker judged is not valid just because that checker is not at hand. */
function absent(name: string): Checker {
  const doubt = {
    cause: `The checker "${name}" judges this run, and is not one of zooquake's own.`,
    nextStep: 'Pass it to checkRun() from the program that made the run.',
  };
  return { name, check: () => ({ anomalies: [], doubts: [doubt] }) };
}

/** The checkers of a run's packages, and those that its plan names. */
export function checkersOf(
  plan: NewPlan,
  { checkers: own = [] }: RunContext,
  packages: Package[],
): { checkers: Checker[]; missing: string[] } {
  const standing = packages.flatMap(({ checkers = [] }) => checkers);
  const known = [...own, ...workloadCheckers, ...standing];
  const named = plan.checkers.flatMap((name) => known.find((checker) => checker.name === name) ?? []);
  const missing = plan.checkers.filter((name) => !named.some((checker) => checker.name === name));
  return { checkers: distinct([...standing, ...named]), missing };
}

/** Of the plan, only what chooses the checkers and their limits reaches the judging. */
export function judgeRun(
  plan: Plan,
  history: History,
  context: RunContext & { limits?: Partial<Limits> } = {},
  packages = packagesFor(plan, context, 'judging'),
): Result {
  const { checkers, missing } = checkersOf(plan, context, packages);
  const { verdict, ...found } = judge(history, [...checkers, ...missing.map(absent)], {
    strict: plan.strict,
    limits: context.limits,
  });
  const result: Result = { verdict, tested: describeRun(plan, history), ...found };
  for (const each of packages) Object.assign(result, each.summarize?.(result, history));
  return result;
}

/** Reads a stored run and judges it. It writes nothing. */
export async function judgeStored(
  folder: string,
  context: RunContext & { limits?: Partial<Limits> } = {},
): Promise<{ history: History; result: Result; allAnomalies: Anomaly[] }> {
  const plan = readPlan(folder);
  const history = await readHistory(folder, systemOf(plan, context)?.callReader?.());
  const packages = packagesFor(plan, context, 'judging');
  for (const each of packages) await each.read?.(folder);
  const whole = judgeRun(plan, history, context, packages);
  return { history, result: abridged(whole), allAnomalies: whole.anomalies };
}

export async function judgeAndReport(
  folder: string,
  context: RunContext,
): Promise<{ result: Result; allAnomalies: Anomaly[] }> {
  const { history, ...judged } = await judgeStored(folder, context);
  writeResult(folder, judged.result);
  await writeReport(folder, history);
  return judged;
}

/** Judges a stored run, and writes its result and its report. */
export async function checkRun(folder: string, checkers: readonly Checker[] = []): Promise<Result> {
  return (await judgeAndReport(folder, { checkers })).result;
}
