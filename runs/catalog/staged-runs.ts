import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { NANOSECONDS_PER_MS } from '../../history/event.js';
import { InputError } from '../../history/input-error.js';
import { readEvents, readPlan } from '../../history/run-files.js';
import { attempt, listRuns, readResult } from '../../results/store.js';
import { type ConfigFile, readConfigFile } from '../config-file.js';
import type { FinishedRun } from '../execute.js';
import type { RunOptions } from '../prepare.js';
import { type ScenarioOptions, scenarioRunOptions } from '../run.js';
import { digestOfScenario, type LoadedScenario } from '../scenarios.js';

/** A run of a scenario, with what its history says of the staging. */
export interface StagedRun extends FinishedRun {
  /** It was not interrupted. */
  hasEnded: boolean;
  /** From the start of the first node to the last reading of the replicas. */
  durationMs: number;
}

export async function withStaging(run: FinishedRun): Promise<StagedRun> {
  const staged = { ...run, hasEnded: false, durationMs: 0 };

  await readEvents(run.folder, (event) => {
    staged.durationMs = event.time / NANOSECONDS_PER_MS;
    if (event.kind === 'note' && event.f === 'end') staged.hasEnded = true;
  });
  return staged;
}

/** What decides a scenario's run, as text. Settings are sorted, since their order means nothing. */
function circumstances(
  { target, runtime = 'process', settings = {}, jvmArgs = [], strict = false }: Omit<RunOptions, 'config' | 'checkers'>,
  { config }: ConfigFile,
  control = false,
): string {
  const entries = Object.entries({ ...config?.settings, ...settings }).sort();
  return JSON.stringify([target, runtime, entries, jvmArgs, strict, control]);
}

/** The finished runs in the store that `runScenario` made with these same options, oldest first. */
export async function storedRuns(scenario: LoadedScenario, options: ScenarioOptions): Promise<StagedRun[]> {
  const { store = 'store' } = options;
  const config = readConfigFile(options, { isForScenario: true });
  const wanted = circumstances(scenarioRunOptions(scenario, options), config, options.control);
  const runs: StagedRun[] = [];
  for (const name of existsSync(store) ? listRuns(store) : []) {
    const folder = join(store, name);
    const plan = attempt(() => readPlan(folder));
    if (plan instanceof InputError || plan.drive.kind !== 'scenario') continue;
    const { id, file, control, sha256 } = plan.drive;
    if (sha256 !== digestOfScenario(scenario)) continue;
    if (id !== scenario.id || file !== scenario.file || circumstances(plan, plan, control) !== wanted) continue;
    const result = attempt(() => readResult(folder));
    if (!(result instanceof InputError)) runs.push(await withStaging({ folder, plan, result }));
  }
  return runs.filter(({ hasEnded }) => hasEnded);
}
