import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { abridged } from '../checkers/judge.js';
import { conduct } from '../harness/runner/conduct.js';
import type { Driver } from '../harness/runner/run.js';
import type { Ability } from '../harness/runtime.js';
import { settingsOf } from '../harness/settings.js';
import type { Target } from '../harness/target.js';
import { capabilitiesInDoubt, limitsIn, propertiesIn } from '../harness/targets/setting-rules.js';
import type { Event } from '../history/event.js';
import type { Checker, History } from '../history/history.js';
import { HistoryBuilder } from '../history/history-builder.js';
import { InputError } from '../history/input-error.js';
import type { Capability } from '../history/notes.js';
import type { Plan } from '../history/plan.js';
import type { Anomaly, Result } from '../history/result.js';
import { HistoryWriter, RUN_FILES } from '../history/run-files.js';
import { listOwnFiles } from '../results/own-files.js';
import { createRunFolder, writeJson } from '../results/store.js';
import { judgeAndReport, judgeRun } from './check-run.js';
import { replayCommandFor } from './describe.js';
import { openSimulatedWorld, openWorld, type World } from './runtimes.js';

export interface FinishedRun {
  folder: string;
  plan: Plan;
  result: Result;
  /** Every anomaly. The result keeps only the first few of a type. */
  allAnomalies?: Anomaly[];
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
  /** Those that hold on every node for the whole run. */
  capabilities: Capability[];
  driver: Driver;
  abilities: Ability[];
  ownCheckers: readonly Checker[];
  store: string;
  signal?: AbortSignal;
  observer?: Observer;
}

/** What may be switched off in a target whose settings we do not write. */
const UNSEEN_SETTINGS: Partial<Record<Plan['target']['kind'], Capability[]>> = {
  file: ['acls', 'digest-logins'],
  connect: ['acls', 'digest-logins', 'persistent-watches'],
};

function conductIn(world: World, execution: Execution, onEvent: (event: Event) => void): Promise<void> {
  const { plan, target, capabilities, driver, signal = new AbortController().signal } = execution;
  const settings = settingsOf(plan);
  const given = { ...propertiesIn(plan.jvmArgs), ...settings };
  const inDoubt = [...new Set([...capabilitiesInDoubt(given), ...(UNSEEN_SETTINGS[plan.target.kind] ?? [])])];
  return conduct(
    {
      ...world,
      inDoubt,
      limits: limitsIn(given),
      target,
      capabilities,
      nodes: plan.nodes,
      observers: plan.observers,
      settings,
      signal,
      onEvent,
    },
    driver,
  );
}

/** Conducts a run, and writes its history into `folder`. */
export async function record(folder: string, execution: Execution, onFirstNode?: () => void): Promise<void> {
  const { plan, abilities, observer } = execution;
  const unwritable = new AbortController();
  const writer = new HistoryWriter(folder, (error) => unwritable.abort(error));
  const onEvent = (event: Event): void => {
    if (event.f === 'node') onFirstNode?.();
    writer.write(event);
    observer?.onEvent?.(event);
  };
  try {
    const world = await openWorld(plan, folder, abilities);
    const signal = AbortSignal.any([unwritable.signal, ...(execution.signal ? [execution.signal] : [])]);
    await conductIn(world, { ...execution, signal }, onEvent);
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
  let { plan } = execution;
  const folder = createRunFolder(execution.store, plan);
  // A schedule does not fit on a command line, so the command has to name the folder that holds it.
  if (plan.drive.kind === 'test' && plan.drive.schedule) {
    plan = { ...plan, command: replayCommandFor(folder, plan) };
    writeJson(join(folder, RUN_FILES.plan), plan);
  }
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
  listOwnFiles(folder);
  execution.observer?.onStatus?.('checking');
  const { result, allAnomalies } = await judgeAndReport(folder, execution.ownCheckers);
  const nodesFolder = join(folder, RUN_FILES.nodes);
  for (const node of result.verdict === 'valid' && existsSync(nodesFolder) ? readdirSync(nodesFolder) : []) {
    rmSync(join(nodesFolder, node, 'data'), { recursive: true, force: true });
  }
  return { folder, plan, result, allAnomalies };
}

/** Makes and judges a simulated run in memory, and stores nothing. Executing it afterwards gives the very same run. */
export async function rehearse(execution: Execution): Promise<{ history: History; result: Result }> {
  const { plan, ownCheckers } = execution;
  const builder = new HistoryBuilder();
  // A run leaves a listener on its signal, and thousands of runs may share one.
  const signal = execution.signal && AbortSignal.any([execution.signal]);
  await conductIn(await openSimulatedWorld(plan), { ...execution, signal }, (event) => builder.add(event));
  return { history: builder.history, result: abridged(judgeRun(plan, builder.history, ownCheckers)) };
}
