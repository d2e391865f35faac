import { rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { conduct } from '../harness/runner/conduct.js';
import type { Driver } from '../harness/runner/run.js';
import type { Ability } from '../harness/runtime.js';
import { realEnv } from '../harness/runtimes/real-env.js';
import { DEFAULT_SETTINGS } from '../harness/settings.js';
import type { Target } from '../harness/target.js';
import type { Event } from '../history/event.js';
import type { Checker } from '../history/history.js';
import { InputError } from '../history/input-error.js';
import type { Plan } from '../history/plan.js';
import type { Result } from '../history/result.js';
import { HistoryWriter, RUN_FILES } from '../history/run-files.js';
import { createRunFolder } from '../results/store.js';
import { checkRun } from './check-run.js';
import { openRuntime } from './runtimes.js';

export interface FinishedRun {
  folder: string;
  plan: Plan;
  result: Result;
}

/** Hears how a run is getting on. */
export interface Observer {
  /** Slow work with no events of its own, such as fetching jars or checking. */
  onStatus?(text: string): void;
  onEvent?(event: Event): void;
}

export interface Execution {
  plan: Plan;
  target: Target;
  driver: Driver;
  abilities: Ability[];
  ownCheckers: readonly Checker[];
  store: string;
  signal?: AbortSignal;
  observer?: Observer;
}

async function record(folder: string, execution: Execution, onFirstNode: () => void): Promise<void> {
  const { plan, target, driver, abilities, observer } = execution;
  const unwritable = new AbortController();
  const writer = new HistoryWriter(folder, (error) => unwritable.abort(error));
  const onEvent = (event: Event): void => {
    if (event.f === 'node') onFirstNode();
    writer.write(event);
    observer?.onEvent?.(event);
  };
  try {
    const env = realEnv(plan.seed);
    const nodesFolder = resolve(folder, RUN_FILES.nodes);
    const runtime = await openRuntime(plan.runtime, { folder: nodesFolder, clock: env.clock, abilities });
    const signal = AbortSignal.any([unwritable.signal, ...(execution.signal ? [execution.signal] : [])]);
    const settings = { ...DEFAULT_SETTINGS, ...plan.settings };
    await conduct({ env, runtime, target, nodes: plan.nodes, settings, signal, onEvent }, driver);
  } finally {
    writer.close();
  }
  if (unwritable.signal.aborted) {
    throw new InputError(
      `Cannot write the history in ${folder}: ${unwritable.signal.reason.message}`,
      'Make room, or give another --store. `zooquake check` can judge what was written.',
    );
  }
}

/** The pipeline: plan, history, result, report. An abort ends the history early, and it is judged as it stands. */
export async function execute(execution: Execution): Promise<FinishedRun> {
  const { plan } = execution;
  const folder = createRunFolder(execution.store, plan);
  let hasBegun = false;
  try {
    await record(folder, execution, () => {
      hasBegun = true;
    });
  } catch (error) {
    // A run that was refused before any node started is no run.
    if (!hasBegun) rmSync(folder, { recursive: true, force: true });
    throw error;
  }
  execution.observer?.onStatus?.('checking');
  const result = await checkRun(folder, execution.ownCheckers);
  for (let node = 1; result.verdict === 'valid' && node <= plan.nodes; node++) {
    rmSync(join(folder, RUN_FILES.nodes, `n${node}`, 'data'), { recursive: true, force: true });
  }
  return { folder, plan, result };
}
