import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { NANOSECONDS_PER_MS } from '../../history/event.js';
import { InputError } from '../../history/input-error.js';
import type { Plan } from '../../history/plan.js';
import { readEvents, readPlan } from '../../history/run-files.js';
import { attempt, listRuns, readResult } from '../../results/store.js';
import type { FinishedRun } from '../execute.js';
import { type ScenarioOptions, scenarioRunOptions } from '../run.js';
import type { LoadedScenario } from '../scenarios.js';

/** A run of a scenario, with what its history says of the staging. */
export interface StagedRun extends FinishedRun {
  /** Every step was reached. */
  isCarriedThrough: boolean;
  /** It was not interrupted. */
  hasEnded: boolean;
  /** From the start of the first node to the last reading of the replicas. */
  durationMs: number;
}

export async function withStaging(run: FinishedRun): Promise<StagedRun> {
  const staged = { ...run, isCarriedThrough: false, hasEnded: false, durationMs: 0 };
  let hasStumbled = false;
  await readEvents(run.folder, (event) => {
    staged.durationMs = event.time / NANOSECONDS_PER_MS;
    if (event.kind !== 'note') return;
    if (event.f === 'trouble' || (event.f === 'step' && event.value.outcome === 'not-reached')) hasStumbled = true;
    if (event.f === 'phase' && event.value.name === 'heal') staged.isCarriedThrough = !hasStumbled;
    if (event.f === 'end') staged.hasEnded = true;
  });
  return staged;
}

function isPlanOf(plan: Plan, scenario: LoadedScenario, given: ScenarioOptions): boolean {
  const { drive } = plan;
  if (drive.kind !== 'scenario' || drive.id !== scenario.id || drive.file !== scenario.file) return false;
  const { target, runtime = 'process', settings, jvmArgs = [], strict = false } = scenarioRunOptions(scenario, given);
  const wanted = [target, runtime, settings, jvmArgs, strict, given.control ?? false];
  const stored = [plan.target, plan.runtime, plan.settings, plan.jvmArgs, plan.strict, drive.control ?? false];
  // As it would be after a trip through plan.json, which drops what is undefined.
  return isDeepStrictEqual(JSON.parse(JSON.stringify(wanted)), stored);
}

/** The finished runs in the store that `runScenario` made with these same options, oldest first. */
export async function storedRuns(scenario: LoadedScenario, options: ScenarioOptions): Promise<StagedRun[]> {
  const { store = 'store' } = options;
  const runs: StagedRun[] = [];
  for (const name of existsSync(store) ? listRuns(store) : []) {
    const folder = join(store, name);
    const plan = attempt(() => readPlan(folder));
    if (plan instanceof InputError || !isPlanOf(plan, scenario, options)) continue;
    const result = attempt(() => readResult(folder));
    if (!(result instanceof InputError)) runs.push(await withStaging({ folder, plan, result }));
  }
  return runs.filter(({ hasEnded }) => hasEnded);
}
