import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { abridged } from '../checkers/judge.js';
import type { RunSetup } from '../harness/runner.js';
import { conduct } from '../harness/runner.js';
import type { Event } from '../history/event.js';
import type { History } from '../history/history.js';
import { HistoryBuilder } from '../history/history-builder.js';
import { InputError } from '../history/input-error.js';
import type { NewPlan, Plan } from '../history/plan.js';
import type { Anomaly, Result } from '../history/result.js';
import { HistoryWriter, RUN_FILES } from '../history/run-files.js';
import { listOwnFiles } from '../results/own-files.js';
import { createRunFolder, writeJson } from '../results/store.js';
import { judgeRun } from './check-run.js';
import type { RunContext } from './context.js';
import { replayCommandFor } from './describe.js';
import { Judging } from './judging.js';
import type { LiveJudge } from './live-judge.js';
import { isLong, judgeLive } from './live-judge.js';
import { EarlyEnd } from './packages/early-end.js';
import type { ScenarioOptions, TestOptions } from './plan.js';
import { plan, settle } from './plan.js';
import type { PreparedRun } from './prepare.js';
import { prepare, settingsFor } from './prepare.js';
import { openWorld } from './runtimes.js';
import type { LoadedScenario } from './scenarios.js';

export interface FinishedRun {
  folder: string;
  plan: Plan;
  result: Result;
  /** Every anomaly. The result keeps only the first few of a type. */
  allAnomalies?: Anomaly[];
}

async function conductPrepared(
  { plan, system, target, packages }: PreparedRun,
  earlyEnd: EarlyEnd,
  rest: Pick<RunSetup, 'signal' | 'onEvent' | 'folder'>,
): Promise<void> {
  const world = await openWorld(
    plan,
    packages.flatMap(({ needs = [] }) => needs),
    rest.folder,
  );
  const { nodes, observers } = plan;
  await conduct({
    ...world,
    ...rest,
    system,
    target,
    packages: [...packages, earlyEnd],
    nodes,
    observers,
    settings: settingsFor(system, plan),
  });
}

/** A run leaves a listener on its signal, and thousands of runs may share one, so each gets its own. */
const anyOf = (...signals: (AbortSignal | undefined)[]): AbortSignal =>
  AbortSignal.any(signals.flatMap((each) => each ?? []));

/** Conducts a run, and writes its history into `folder`. Gives the judge, whose `finish` has the verdict. */
export async function record(folder: string, prepared: PreparedRun, context: RunContext = {}): Promise<LiveJudge> {
  const { signal, observer } = context;
  const unwritable = new AbortController();
  const earlyEnd = new EarlyEnd(prepared.plan, context);
  const writer = new HistoryWriter(folder, (error) => unwritable.abort(error), earlyEnd.onLowRoom);
  const judge = judgeLive(folder, prepared.plan, context, earlyEnd.onAnomalies);
  let hasBegun = false;
  const onEvent = (event: Event): void => {
    hasBegun ||= event.f === 'node';
    writer.write(event);
    observer?.onEvent?.(event);
    judge.onEvent?.(event);
  };
  try {
    await conductPrepared(prepared, earlyEnd, { folder, signal: anyOf(unwritable.signal, signal), onEvent }).finally(
      () => writer.close(),
    );
    if (!unwritable.signal.aborted) return judge;
    throw new InputError(
      `Cannot write the history in ${folder}: ${unwritable.signal.reason.message}`,
      'Make room, or give another --store. `zooquake check` can judge what was written.',
    );
  } catch (error) {
    await judge.abandon?.();
    // A run that was refused before any node started is no run.
    if (!hasBegun) rmSync(folder, { recursive: true, force: true });
    throw error;
  }
}

/** The pipeline: plan, history, result, report. An abort ends the history early, and it is judged as it stands. */
export async function run(planned: NewPlan, context: RunContext = {}): Promise<FinishedRun> {
  const prepared = await prepare(planned, context);
  const { plan } = prepared;
  const folder = createRunFolder(context.store ?? 'store', plan);
  // A schedule does not fit on a command line, so the command has to name the folder that holds it.
  if (plan.drive.kind === 'test' && plan.drive.schedule) {
    plan.command = replayCommandFor(folder, plan);
    writeJson(join(folder, RUN_FILES.plan), plan);
  }
  const judge = await record(folder, prepared, context);
  listOwnFiles(folder);
  context.observer?.onStatus?.('checking');
  const { result, allAnomalies } = await judge.finish();
  const nodesFolder = join(folder, RUN_FILES.nodes);
  for (const node of result.verdict === 'valid' && existsSync(nodesFolder) ? readdirSync(nodesFolder) : []) {
    rmSync(join(nodesFolder, node, 'data'), { recursive: true, force: true });
  }
  return { folder, plan, result, allAnomalies };
}

/** As `run` for a simulated plan, but in memory. Running the plan afterwards gives the very same history. */
export async function rehearse(
  planned: NewPlan,
  context: RunContext = {},
): Promise<{ plan: Plan; history: History; result: Result }> {
  const prepared = await prepare(planned, context);
  const { plan, system } = prepared;
  const builder = new HistoryBuilder(system.callReader?.());
  const earlyEnd = new EarlyEnd(plan, context);
  // The whole history is given back, so parts are judged only to end where the stored run would.
  const live = isLong(plan)
    ? new Judging(plan, { ...context, onPart: (_, found) => earlyEnd.onAnomalies(found) })
    : undefined;
  const onEvent = (event: Event): void => {
    builder.add(event);
    live?.add(event);
  };
  await conductPrepared(prepared, earlyEnd, { signal: anyOf(context.signal), onEvent });
  return { plan, history: builder.history, result: abridged(judgeRun(plan, builder.history, context)) };
}

/** Runs a workload under nemeses, and stores and judges the run. */
export async function runTest(options: TestOptions = {}): Promise<FinishedRun> {
  return run(plan(settle(options)), options);
}

/** Runs one side of a scenario, and stores and judges the run. */
export async function runScenario(scenario: LoadedScenario, options: ScenarioOptions = {}): Promise<FinishedRun> {
  return run(plan(settle({ ...options, scenario })), { ...options, scenario });
}
