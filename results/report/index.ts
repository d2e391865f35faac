import type { History } from '../../history/history.js';
import type { Result } from '../../history/result.js';
import { readPlan } from '../../history/run-files.js';
import { readResult, storeReport } from '../store.js';
import { gatherClues } from './clues.js';
import { readExcerpt } from './excerpt.js';
import { groupFindings } from './findings.js';
import { readLogExcerpts } from './logs.js';
import { withClientNames } from './names.js';
import { publishedPlan, publishedResult } from './published.js';
import { Recording } from './recording.js';
import { renderRunPage } from './views/page.js';

/**
 * Writes a judged run's `report.html` from its folder alone, and gives the report's path.
 * A caller that has read the folder's history already can pass it, which saves most of the work.
 */
export async function writeReport(folder: string, history?: History): Promise<string> {
  return storeReport(folder, await renderReport(folder, readResult(folder), history));
}

/** The page of a run with this result, whatever its folder's `result.json` says. */
export async function renderReport(folder: string, stored: Result, history?: History): Promise<string> {
  const plan = publishedPlan(readPlan(folder));
  const result = publishedResult(stored);
  const recording = new Recording(history ?? (await readExcerpt(folder, stored)));
  const groups = groupFindings(result, (anomaly) => withClientNames(anomaly, recording));
  const clues = gatherClues(
    groups.flatMap((group) => group.shown),
    recording,
  );
  const logs = await readLogExcerpts(folder, recording.nodes, clues);
  return renderRunPage({ plan, result, recording, groups, clues, logs });
}
