import { abridged } from '../checkers/judge.js';
import type { Checker, History } from '../history/history.js';
import type { Plan } from '../history/plan.js';
import type { Anomaly, Result } from '../history/result.js';
import { type Reading, readInto, readPlan } from '../history/run-files.js';
import { writeReport } from '../results/report/index.js';
import { writeResult } from '../results/store.js';
import { type Judgement, Judging, type JudgingContext } from './judging.js';

export interface StoredVerdict {
  result: Result;
  /** The result keeps only the first few of a type. */
  allAnomalies: Anomaly[];
}

/** Judges a whole history that is in memory. */
export function judgeRun(plan: Plan, history: History, context: JudgingContext = {}): Result {
  return new Judging(plan, context).judgePart(history);
}

/** Reads a stored run and judges it. It writes nothing. */
export async function judgeStored(
  folder: string,
  context: JudgingContext & Pick<Reading, 'isGrowing'> = {},
): Promise<Judgement> {
  const judging = new Judging(readPlan(folder), { ...context, folder });
  await readInto(judging.builder, folder, { isGrowing: context.isGrowing, onAdded: (event) => judging.look(event) });
  return judging.finish();
}

/** Writes a run's result and its report. */
export async function storeJudgement(folder: string, { result: whole, history }: Judgement): Promise<StoredVerdict> {
  const result = abridged(whole);
  writeResult(folder, result);
  await writeReport(folder, history);
  return { result, allAnomalies: whole.anomalies };
}

/** Judges a stored run, and writes its result and its report, unless one of its checkers is not among `checkers`. */
export async function checkRun(folder: string, checkers: readonly Checker[] = []): Promise<Result> {
  const judgement = await judgeStored(folder, { checkers });
  return judgement.lacksChecker ? abridged(judgement.result) : (await storeJudgement(folder, judgement)).result;
}
