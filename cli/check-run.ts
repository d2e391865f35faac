import type { Limits } from '../history/history.js';
import { InputError } from '../history/input-error.js';
import type { Result } from '../history/result.js';
import { renderReport } from '../results/report/index.js';
import { storeReport, writeResult } from '../results/store.js';
import { judgeStored } from '../runs/check-run.js';
import { plain } from './output.js';
import type { ReportFolder } from './report-folder.js';

/** Judges a run again. If its folder cannot be written to, the verdict still stands, and the report goes elsewhere. */
export async function checkStoredRun(
  folder: string,
  limits: Partial<Limits>,
  elsewhere: ReportFolder,
): Promise<{ result: Result; report: string | undefined }> {
  const { history, result } = await judgeStored(folder, { limits });
  const page = await renderReport(folder, result, history);
  try {
    writeResult(folder, result);
    return { result, report: storeReport(folder, page) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    console.error(`warning: this verdict is not stored with the run. ${plain(error.message)}`);
    return { result, report: elsewhere.write(folder, page) };
  }
}
