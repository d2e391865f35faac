import { disruptionsOf, longestOutageMs, outageChecker } from '../checkers/availability/index.js';
import { abridged, judge } from '../checkers/judge.js';
import { programChecker } from '../checkers/program.js';
import { workloadCheckers } from '../checkers/workloads/index.js';
import { everyRunCheckers } from '../checkers/zookeeper/index.js';
import { preloadChecker } from '../checkers/zookeeper/preloaded.js';
import { type Checker, type History, type Limits, notesOf } from '../history/history.js';
import type { Plan } from '../history/plan.js';
import type { Anomaly, Result } from '../history/result.js';
import { readHistory, readPlan } from '../history/run-files.js';
import { writeReport } from '../results/report/index.js';
import { writeResult } from '../results/store.js';
import { describeRun } from './describe.js';
import { programHistoryChecker } from './program.js';

/** A run that a user's own checker judged is not valid just because that checker is not at hand. */
function absent(name: string): Checker {
  const doubt = {
    cause: `The checker "${name}" judges this run, and is not one of zooquake's own.`,
    nextStep: 'Pass it to checkRun() from the program that made the run.',
  };
  return { name, check: () => ({ anomalies: [], doubts: [doubt] }) };
}

/** An upgrade's steps follow one another with no gap, and each is noted at its end. */
function withStep(anomaly: Anomaly, history: History): Anomaly {
  const seen = Math.max(...anomaly.events);
  const step = notesOf(history, 'step').find(({ index, value }) => index >= seen || value.outcome === 'not-reached');
  return { ...anomaly, step: step?.value.name ?? 'the final checks, after the rollback' };
}

/** Of the plan, only what chooses the checkers and their limits reaches the judging. */
export function judgeRun(
  plan: Plan,
  history: History,
  ownCheckers: readonly Checker[] = [],
  limits?: Partial<Limits>,
): Result {
  const known = [...ownCheckers, ...workloadCheckers];
  const named = plan.checkers.map((name) => known.find((checker) => checker.name === name) ?? absent(name));
  const test = plan.drive.kind === 'test' ? plan.drive : undefined;
  if (test?.program) named.push(programChecker);
  if (test?.preload) named.push(preloadChecker);
  if (test?.maxOutageMs) named.push(outageChecker(test.maxOutageMs));
  const { verdict, ...rest } = judge(history, [...everyRunCheckers, ...named], { strict: plan.strict, limits });
  if (test?.upgrade) rest.anomalies = rest.anomalies.map((anomaly) => withStep(anomaly, history));
  const particulars = test
    ? { availability: disruptionsOf(history), longestOutageMs: longestOutageMs(history) }
    : { isStaged: isStaged(history) };
  return { verdict, tested: describeRun(plan, history), ...rest, ...particulars };
}

function isStaged(history: History): boolean {
  const healing = notesOf(history, 'phase').find(({ value }) => value.name === 'heal');
  const stumbles = history.notes.filter(
    (note) => note.f === 'trouble' || (note.f === 'step' && note.value.outcome === 'not-reached'),
  );
  return healing !== undefined && stumbles.every(({ index }) => index > healing.index);
}

/** Reads a stored run and judges it, its program's history included. It writes nothing. */
export async function judgeStored(
  folder: string,
  ownCheckers: readonly Checker[] = [],
  limits?: Partial<Limits>,
): Promise<{ history: History; result: Result; allAnomalies: Anomaly[] }> {
  const plan = readPlan(folder);
  const history = await readHistory(folder);
  const program = plan.drive.kind === 'test' && plan.drive.program;
  const ofProgram = program ? [await programHistoryChecker(folder, program)] : [];
  const whole = judgeRun(plan, history, [...ownCheckers, ...ofProgram], limits);
  return { history, result: abridged(whole), allAnomalies: whole.anomalies };
}

export async function judgeAndReport(
  folder: string,
  ownCheckers: readonly Checker[],
): Promise<{ result: Result; allAnomalies: Anomaly[] }> {
  const { history, ...judged } = await judgeStored(folder, ownCheckers);
  writeResult(folder, judged.result);
  await writeReport(folder, history);
  return judged;
}

/** Judges a stored run, and writes its result and its report. */
export async function checkRun(folder: string, ownCheckers: readonly Checker[] = []): Promise<Result> {
  return (await judgeAndReport(folder, ownCheckers)).result;
}
