import type { Nemesis } from '../harness/nemesis.js';
import { type Load, loadDriver } from '../harness/runner/load.js';
import { scenarioDriver } from '../harness/runner/scripted.js';
import type { Subject } from '../harness/scenario.js';
import { settingsOf, timingOf } from '../harness/settings.js';
import type { Workload } from '../harness/workload.js';
import { InputError } from '../history/input-error.js';
import type { Schedule, TargetChoice } from '../history/plan.js';
import { nemeses as allNemeses } from '../nemesis/index.js';
import { DEFAULT_WORKLOAD, workloads } from '../workloads/index.js';
import { checkCombination, defaultsFor } from './combinations.js';
import { readConfigFile } from './config-file.js';
import { type Execution, execute, type FinishedRun } from './execute.js';
import { lookUp } from './lookup.js';
import { inRange, prepare, type RunOptions, type Venture } from './prepare.js';
import { PROGRAM_HISTORY_CHECKER, type ProgramOptions, programOf } from './program.js';
import { digestOfScenario, type LoadedScenario } from './scenarios.js';

export interface TestOptions extends RunOptions, ProgramOptions {
  workload?: string | Workload;
  /** `all` and `none` are names too. */
  nemeses?: (string | Nemesis)[];
  /** How many vote. */
  nodes?: number;
  observers?: number;
  /** A release to roll the ensemble to under load, and back from. */
  upgradeTo?: string;
  /** How many nodes to put in the tree first. */
  preload?: number;
  /** Makes a longer gap in writes a finding, where a quorum was healthy. */
  maxOutageMs?: number;
  concurrency?: number;
  /** Operations a second, over all clients; 0 for no limit. */
  rate?: number;
  timeLimitMs?: number;
  schedule?: Schedule;
}

export interface ScenarioOptions extends RunOptions {
  /** Runs the scenario's control, and not its affected side. */
  control?: boolean;
}

const DEFAULT_TIME_LIMIT_TICKS = 150;
const LEAST_DEFAULT_TIME_LIMIT_MS = 30_000;
const WEEK_MS = 7 * 86_400_000;

export function findWorkload(workload: string | Workload): Workload {
  return typeof workload === 'string' ? lookUp('workload', workload, workloads, ({ name }) => name) : workload;
}

/** `alsoInAll` are those that `all` would otherwise leave out. */
export function findNemeses(wanted: readonly (string | Nemesis)[], alsoInAll: string[] = []): Nemesis[] {
  const groups = [
    ...allNemeses.map((nemesis) => ({ name: nemesis.name, members: [nemesis] })),
    { name: 'all', members: allNemeses.filter(({ name, onlyByName }) => !onlyByName || alsoInAll.includes(name)) },
    { name: 'none', members: [] },
  ];
  const found = wanted.flatMap((nemesis) =>
    typeof nemesis === 'string' ? lookUp('nemesis', nemesis, groups, ({ name }) => name).members : [nemesis],
  );
  return [...new Set(found)];
}

/** Checks a test's options and gets its target ready. `onOperation` hears of operations as a schedule would hold them. */
export async function prepareTest(options: TestOptions, onOperation?: Load['onOperation']): Promise<Execution> {
  const workload = findWorkload(options.workload ?? DEFAULT_WORKLOAD);
  const program = programOf(options, options.runtime !== 'simulation' && options.target?.kind !== 'connect');
  const defaults = defaultsFor(options, workload);
  const asked = options.nemeses ?? defaults.nemeses;
  const nemeses = findNemeses(asked, program ? ['client-partition'] : []);
  const named = findNemeses(asked.filter((each) => typeof each !== 'string' || each.trim().toLowerCase() !== 'all'));
  const optional = nemeses.filter((nemesis) => !named.includes(nemesis)).map(({ name }) => name);
  checkCombination(options, workload, nemeses);
  const { config, members } = readConfigFile(options, { isForScenario: false });
  const { nodes = members?.voters ?? defaults.nodes, maxOutageMs } = options;
  const { tickMs } = timingOf(settingsOf({ config, settings: options.settings ?? {} }));
  const timeLimitMs = options.timeLimitMs ?? Math.max(LEAST_DEFAULT_TIME_LIMIT_MS, DEFAULT_TIME_LIMIT_TICKS * tickMs);
  // ZooKeeper's own limit in place of our generous one, or no fault would outlast the program's sessions.
  const settings = { ...(program && !config && { maxSessionTimeout: `${20 * tickMs}` }), ...options.settings };
  const load = {
    concurrency: inRange('The concurrency', options.concurrency ?? workload.concurrency ?? 10, 1, 1000),
    rate: inRange('The rate', options.rate ?? defaults.rate, 0, 1_000_000),
    timeLimitMs: inRange('The time limit, in milliseconds,', timeLimitMs, 1, WEEK_MS),
    schedule: options.schedule,
    optionalNemeses: optional.length > 0 ? optional : undefined,
    program,
    preload: inRange('The number of preloaded nodes', options.preload ?? 0, 0, 10_000_000) || undefined,
    maxOutageMs:
      maxOutageMs === undefined ? undefined : inRange('The longest outage, in milliseconds,', maxOutageMs, 1, WEEK_MS),
  };
  const observers =
    inRange(
      'The number of observers',
      options.observers ?? (options.nodes === undefined ? members?.observers : 0) ?? 0,
      0,
      4,
    ) || undefined;
  const needs = [...(workload.needs ?? []), ...nemeses.flatMap((nemesis) => nemesis.needs ?? [])];
  if (observers) needs.push('observers');
  if (nodes < 3 && (observers || needs.includes('membership'))) {
    throw new InputError('Observers and changes of membership need at least 3 voters.', 'Give --nodes 3 or more.');
  }
  const venture: Venture = {
    name: `This test of the ${workload.name} workload`,
    nodes,
    observers,
    config,
    needs,
    upgradeTo: options.upgradeTo,
    hasOwnCode: !workloads.includes(workload) || nemeses.some((nemesis) => !allNemeses.includes(nemesis)),
    checkers: [...(workload.checkers ?? []), ...(program ? [PROGRAM_HISTORY_CHECKER] : [])],
    drive: { kind: 'test', workload: workload.name, nemeses: nemeses.map(({ name }) => name), ...load },
    driver: (upgradeTo) => loadDriver({ workload, nemeses, ...load, upgradeTo, onOperation }),
  };
  return prepare(venture, { ...options, settings });
}

/** Runs a workload under nemeses, and stores and judges the run. */
export async function runTest(options: TestOptions = {}): Promise<FinishedRun> {
  return execute(await prepareTest(options));
}

export function choiceOf({ zookeeper, defect }: Subject): TargetChoice {
  return zookeeper ? { kind: 'release', version: zookeeper } : { kind: 'builtin', defect };
}

/** The options given, with what the scenario asks for on that side beneath them. */
export function scenarioRunOptions(scenario: LoadedScenario, options: ScenarioOptions): RunOptions {
  const subject = options.control ? scenario.control : scenario.affected;
  if (!subject) throw new InputError(`The scenario ${scenario.id} has no control.`, 'Leave out --control.');
  return {
    ...options,
    target: options.target ?? choiceOf(subject),
    settings: { ...scenario.settings, ...subject.settings, ...options.settings },
    strict: options.strict || scenario.strict,
  };
}

/** Runs one side of a scenario, and stores and judges the run. */
export async function runScenario(scenario: LoadedScenario, options: ScenarioOptions = {}): Promise<FinishedRun> {
  const { id, file, title, link, account, anomaly: expectedAnomaly } = scenario;
  const { control = false } = options;
  const venture: Venture = {
    name: `The scenario ${id}`,
    nodes: scenario.nodes ?? 3,
    config: readConfigFile(options, { isForScenario: true }).config,
    needs: scenario.needs ?? [],
    checkers: [],
    drive: {
      kind: 'scenario',
      id,
      file,
      sha256: digestOfScenario(scenario),
      title,
      link,
      account,
      expectedAnomaly,
      control,
    },
    driver: () => scenarioDriver(scenario, { harmless: control && scenario.control?.harmless !== undefined }),
  };
  return execute(await prepare(venture, scenarioRunOptions(scenario, options)));
}
