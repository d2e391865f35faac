// What the audit, the comparison of releases and `bisect` share: a trial with its progress shown, and its JSON.

import { join } from 'node:path';
import { RUN_FILES } from '../history/run-files.js';
import type { ScenarioOptions } from '../runs/plan.js';
import { runScenario } from '../runs/run.js';
import type { LoadedScenario } from '../runs/scenarios.js';
import { type StagedRun, storedRuns, withStaging } from '../tools/catalog/staged-runs.js';
import { type Trial, tryBug } from '../tools/catalog/trial.js';
import { plain } from './output.js';
import { withProgress } from './progress.js';

export interface TrialSetup {
  /** What the progress calls it. */
  name: string;
  passes: number;
  /** Counts the matching runs that are in the store already. */
  resume?: boolean;
}

export async function holdTrial(
  scenario: LoadedScenario,
  options: ScenarioOptions,
  { name, passes, resume }: TrialSetup,
): Promise<Trial> {
  const makeRun = async (): Promise<StagedRun> => {
    console.error(`Running ${plain(name)}`);
    return withStaging(await withProgress((observer) => runScenario(scenario, { ...options, observer })));
  };
  const earlier = resume ? await storedRuns(scenario, options) : [];
  const trial = await tryBug(scenario, makeRun, { passes, earlier, signal: options.signal });
  if (!options.signal?.aborted) console.error(plain(`${name}: ${trial.outcome}. ${trial.remark ?? ''}`.trim()));
  return trial;
}

export function reportOf(trial: Trial | undefined): string | undefined {
  return trial?.evidence && join(trial.evidence.folder, RUN_FILES.report);
}

/** With the fields of a run's own object, for the run that is the evidence. */
export function trialAsJson(trial: Trial): object {
  const { outcome, remark, evidence, runs } = trial;
  const shown = evidence && { ...evidence.result, run: evidence.folder, report: reportOf(trial) };
  return { outcome, remark, ...shown, runs: runs.map(({ folder }) => folder) };
}
