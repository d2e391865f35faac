import { abridged } from '../checkers/judge.js';
import { NANOSECONDS_PER_MS } from '../history/event.js';
import { duration } from '../history/format.js';
import type { Limits } from '../history/history.js';
import { InputError } from '../history/input-error.js';
import type { Result } from '../history/result.js';
import { renderReport } from '../results/report/index.js';
import { storeReport, writeResult } from '../results/store.js';
import { judgeStored } from '../runs/check-run.js';
import { plain } from './output.js';
import type { ReportFolder } from './report-folder.js';

const PROGRESS_MS = 5000;

/** Judges a run again. If that is not to be stored or cannot be, the verdict still stands, and the report goes elsewhere. */
export async function checkStoredRun(
  folder: string,
  limits: Partial<Limits>,
  elsewhere: ReportFolder,
): Promise<{ result: Result; report: string | undefined }> {
  let shownAt = performance.now();
  const onPart = (time: number): void => {
    if (performance.now() - shownAt < PROGRESS_MS) return;
    shownAt = performance.now();
    console.error(`checked the first ${duration(time / NANOSECONDS_PER_MS)} of the run`);
  };
  const { history, result: whole, lacksChecker } = await judgeStored(folder, { limits, onPart });
  const result = abridged(whole);
  const page = await renderReport(folder, result, history);
  const unstored = (reason: string): { result: Result; report: string | undefined } => {
    console.error(`warning: this verdict is not stored with the run. ${plain(reason)}`);
    return { result, report: elsewhere.write(folder, page) };
  };
  if (lacksChecker) return unstored('The stored one had a checker that this one lacks.');
  try {
    writeResult(folder, result);
    return { result, report: storeReport(folder, page) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return unstored(error.message);
  }
}
