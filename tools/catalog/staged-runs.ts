import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { NANOSECONDS_PER_MS } from '../../history/event.js';
import { InputError } from '../../history/input-error.js';
import type { NewPlan } from '../../history/plan.js';
import { readEvents, readPlan } from '../../history/run-files.js';
import { attempt, listRuns, readResult } from '../../results/store.js';
import type { ScenarioOptions } from '../../runs/plan.js';
import { plan, settle } from '../../runs/plan.js';
import type { FinishedRun } from '../../runs/run.js';
import type { LoadedScenario } from '../../runs/scenarios.js';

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
function circumstances({ target, client, runtime, config, settings, jvmArgs, strict, drive }: NewPlan): string {
  const entries = Object.entries({ ...config?.settings, ...settings }).sort();
  const staged = drive.kind === 'scenario' && [drive.id, drive.file, drive.sha256, drive.control ?? false];
  return JSON.stringify([target, client, runtime, entries, jvmArgs, strict, staged]);
}

/** The finished runs in the store that `runScenario` made with these same options, oldest first. */
export async function storedRuns(scenario: LoadedScenario, options: ScenarioOptions): Promise<StagedRun[]> {
  const { store = 'store' } = options;
  const wanted = circumstances(plan(settle({ ...options, scenario })));
  const runs: StagedRun[] = [];
  for (const name of existsSync(store) ? listRuns(store) : []) {
    const folder = join(store, name);
    const stored = attempt(() => readPlan(folder));
    if (stored instanceof InputError || circumstances(stored) !== wanted) continue;
    const result = attempt(() => readResult(folder));
    if (!(result instanceof InputError)) runs.push(await withStaging({ folder, plan: stored, result }));
  }
  return runs.filter(({ hasEnded }) => hasEnded);
}
