import { randomInt } from 'node:crypto';
import type { Nemesis } from '../harness/nemesis.js';
import { type Load, loadDriver } from '../harness/runner/load.js';
import type { Driver } from '../harness/runner/run.js';
import { scenarioDriver } from '../harness/runner/scripted.js';
import type { Ability } from '../harness/runtime.js';
import type { Subject } from '../harness/scenario.js';
import { settingsOf, timingOf } from '../harness/settings.js';
import type { Settings, Target } from '../harness/target.js';
import type { Workload } from '../harness/workload.js';
import type { Checker } from '../history/history.js';
import { InputError } from '../history/input-error.js';
import type { Capability } from '../history/notes.js';
import {
  type LogLevel,
  type Plan,
  RUN_FORMAT,
  type RuntimeName,
  type Schedule,
  type TargetChoice,
} from '../history/plan.js';
import { nemeses as allNemeses } from '../nemesis/index.js';
import { DEFAULT_WORKLOAD, workloads } from '../workloads/index.js';
import { checkCombination, defaultsFor, NotApplicable } from './combinations.js';
import { readConfigFile } from './config-file.js';
import { commandFor } from './describe.js';
import { type Execution, execute, type FinishedRun, type Observer } from './execute.js';
import { lookUp } from './lookup.js';
import { PROGRAM_HISTORY_CHECKER, type ProgramOptions, programOf } from './program.js';
import type { LoadedScenario } from './scenarios.js';
import { resolveTarget, subjectOf } from './targets.js';
import { beside, upgradeTarget } from './upgrade-target.js';

export interface RunOptions {
  /** For a test, by default our own server; for a scenario, the one that it names. */
  target?: TargetChoice;
  runtime?: RuntimeName;
  /** The path of your own zoo.cfg. */
  config?: string;
  /** Keys of zoo.cfg, over those of `config`. */
  settings?: Settings;
  jvmArgs?: string[];
  logLevel?: LogLevel;
  /** By default a fresh one. */
  seed?: number;
  /** Counts ZooKeeper's documented limits as findings. */
  strict?: boolean;
  /** Checkers of your own, besides those that judge every run. */
  checkers?: Checker[];
  /** By default `store`. */
  store?: string;
  /** Ends the run early. What it has recorded is judged, and is then unknown at best. */
  signal?: AbortSignal;
  observer?: Observer;
}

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

export { NotApplicable };

const ABILITIES: readonly string[] = ['clocks', 'disks'] satisfies Ability[];
const DEFAULT_TIME_LIMIT_TICKS = 150;
const LEAST_DEFAULT_TIME_LIMIT_MS = 30_000;
const WEEK_MS = 7 * 86_400_000;

/** A test or a scenario, as far as the pipeline cares. */
interface Venture extends Pick<Plan, 'drive' | 'config' | 'nodes' | 'observers' | 'checkers'> {
  name: string;
  needs: (Capability | Ability)[];
  upgradeTo?: string;
  /** It has a workload or a nemesis that no command line can name. */
  hasOwnCode?: boolean;
  /** `upgrade` is what `upgradeTo` turned out to be. */
  driver(upgrade?: Target): Driver;
}

function inRange(name: string, value: number, least: number, most: number): number {
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new InputError(`${name} cannot be ${value}.`, `Give a whole number from ${least} to ${most}.`);
}

export function freshSeed(): number {
  return randomInt(1e9);
}

async function prepare(venture: Venture, options: RunOptions): Promise<Execution> {
  const { target: choice = { kind: 'builtin' }, runtime = 'process', settings = {}, jvmArgs = [], logLevel } = options;
  const { checkers: ownCheckers = [], store = 'store', strict = false, signal, observer } = options;
  const seed = inRange('The seed', options.seed ?? freshSeed(), 0, Number.MAX_SAFE_INTEGER);
  const nodes = choice.kind === 'connect' ? venture.nodes : inRange('The number of nodes', venture.nodes, 1, 7);
  if (choice.kind === 'connect' && venture.drive.kind === 'scenario') {
    throw new NotApplicable(
      'A scenario starts and stops servers, so it cannot be staged on the ensemble of --connect.',
      'Name its release with --zookeeper.',
    );
  }
  const progress = (text: string): void => observer?.onStatus?.(text);
  const targetOptions = { runtime, jvmArgs, logLevel, signal, progress };
  const target = await resolveTarget(choice, targetOptions);
  const { upgradeTo, observers, config } = venture;
  const upgrade =
    upgradeTo === undefined ? undefined : await upgradeTarget(upgradeTo, { choice, target }, targetOptions);
  const capabilities = target.capabilities.filter((capability) => upgrade?.capabilities.includes(capability) ?? true);
  // A target refuses bad settings here, before anything is started or stored.
  for (const each of [target, upgrade]) each?.timing(settingsOf({ config, settings }));

  const abilities = venture.needs.filter((need): need is Ability => ABILITIES.includes(need));
  const lacking = venture.needs.filter((need) => ![...ABILITIES, ...capabilities].includes(need));
  if (lacking.length > 0) {
    throw new NotApplicable(
      `${venture.name} needs ${lacking.join(' and ')}, which is not supported by ${[target, ...(upgrade ? [upgrade] : [])].map(({ subject }) => subject.name).join(' or ')}.`,
      'Choose another target.',
    );
  }
  const unspelt: Omit<Plan, 'command'> = {
    format: RUN_FORMAT,
    startedAt: new Date().toISOString(),
    seed,
    target: choice,
    runtime,
    nodes,
    observers,
    settings,
    config,
    jvmArgs,
    logLevel,
    drive: { ...venture.drive, ...(upgrade && { upgrade: upgrade.subject }) },
    checkers: [...new Set([...venture.checkers, ...ownCheckers.map(({ name }) => name)])],
    strict,
    subject: subjectOf(choice, target),
  };
  const isOwnCode = venture.hasOwnCode || ownCheckers.length > 0;
  const command = isOwnCode ? `the program that made this run, with { seed: ${seed} }` : commandFor(unspelt);
  const plan = { ...unspelt, command };
  return {
    plan,
    target: beside(target, upgrade),
    capabilities,
    driver: venture.driver(upgrade),
    abilities,
    ownCheckers,
    store,
    signal,
    observer,
  };
}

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
  const nemeses = findNemeses(options.nemeses ?? defaults.nemeses, program ? ['client-partition'] : []);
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
    drive: { kind: 'scenario', id, file, title, link, account, expectedAnomaly, control },
    driver: () => scenarioDriver(scenario, { harmless: control && scenario.control?.harmless !== undefined }),
  };
  return execute(await prepare(venture, scenarioRunOptions(scenario, options)));
}
