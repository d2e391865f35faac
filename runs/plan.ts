import { hash, randomInt } from 'node:crypto';
import { Random } from '../harness/random.js';
import type { SystemWorkload } from '../harness/workload.js';
import { CLIENT_NEMESES, COPY_NEMESES } from '../history/choices.js';
import { distinct } from '../history/collections.js';
import { InputError, NotApplicable } from '../history/input-error.js';
import type { NewPlan, Plan, Schedule, TargetChoice } from '../history/plan.js';
import { RUN_FORMAT } from '../history/plan.js';
import type { Subject } from '../scenarios/support/scenario.js';
import { parseConnectString } from '../systems/zookeeper/connect/connect-string.js';
import { parseClient } from '../systems/zookeeper/libraries/libraries.js';
import { settingsInStep, settingsOf, timingOf } from '../systems/zookeeper/settings.js';
import { type ConfigFile, readConfigFile } from '../systems/zookeeper/targets/config-file.js';
import { runsOnJvm } from '../systems/zookeeper/targets/resolve.js';
import { drawStorageTuning } from '../systems/zookeeper/tunings.js';
import { DEFAULT_WORKLOAD } from '../workloads/index.js';
import type { RunContext } from './context.js';
import { findNemeses, findWorkload } from './context.js';
import { refuseWithOpenSaf, stagingFor, withOpenSafDefaults } from './opensaf.js';
import type { OptionValues, Values } from './options.js';
import {
  type COMMON_OPTIONS,
  CREDENTIAL_OPTIONS,
  flagName,
  type NODE_OPTIONS,
  OPTIONS,
  rowsOf,
  type TEST_OPTIONS,
  wordsFor,
  writeOptions,
} from './options.js';
import { whyNotOn } from './runtimes.js';
import type { LoadedScenario } from './scenarios.js';
import { isOpenSaf, TARGET_OPTIONS, usualRuntime } from './target-options.js';

export interface RunOptions
  extends Values<typeof NODE_OPTIONS & typeof COMMON_OPTIONS>,
    Pick<RunContext, 'checkers' | 'store' | 'signal' | 'observer'> {
  /** For a test, by default our own server; for a scenario, the one that it names. */
  target?: TargetChoice;
}

export interface TestOptions
  extends RunOptions,
    Omit<Values<typeof TEST_OPTIONS>, 'workload' | 'nemeses'>,
    Pick<RunContext, 'system' | 'workload' | 'nemeses' | 'enough' | 'allowKnown' | 'limits'> {
  schedule?: Schedule;
}

export interface ScenarioOptions extends RunOptions {
  /** Runs the scenario's control, and not its affected side. */
  control?: boolean;
  /** For a bug of a client library: another release of it, as `NAME@VERSION`. */
  client?: string;
}

type Options = TestOptions & ScenarioOptions & Pick<RunContext, 'scenario'>;
/** With a seed, and with the configuration file read. */
type SettledOptions = Options & { seed: number; config?: Plan['config'] };
type Drafted = Pick<NewPlan, 'target' | 'checkers'> & { drive: object; values: OptionValues };

const DEFAULT_CONTENDERS = 3;
const DEFAULT_TIME_LIMIT_TICKS = 150;
const LEAST_DEFAULT_TIME_LIMIT_MS = 30_000;

export function freshSeed(): number {
  return randomInt(1e9);
}

/** In JavaScript nothing else would tell a caller that such a key is ignored, and that our own server was tested. */
function refuseTargetFlags(options: object): void {
  const keys = TARGET_OPTIONS.map((row) => flagName(row).replace(/-(.)/g, (_, letter: string) => letter.toUpperCase()));
  const key = keys.find((each) => each !== 'target' && Reflect.get(options, each) !== undefined);
  if (key) {
    throw new InputError(
      `There is no option "${key}".`,
      "Give a `target`, such as { kind: 'release', version: '3.9.7' }.",
    );
  }
}

/** Draws a seed and reads the configuration files, which is all that a plan takes from the world. */
export function settle(options: Options): SettledOptions {
  refuseTargetFlags(options);
  const { scenario, control } = options;
  const subject = scenario && (control ? scenario.control : scenario.affected);
  const target = options.target ?? (subject && choiceOf(subject));
  const read = (config: Options['config']): ConfigFile =>
    readConfigFile({ ...options, target, config }, { isForScenario: scenario !== undefined });
  const { config, members } = read(options.config);
  const roll = options.roll?.map(
    (step) => (typeof step === 'string' && !settingsInStep(step) && read(step).config) || step,
  );
  const size = members &&
    options.nodes === undefined && { nodes: members.voters, observers: options.observers ?? members.observers };
  return { ...options, ...size, config, roll, seed: options.seed ?? freshSeed() };
}

/** Fills in the defaults, and refuses the options that cannot be met together. It is pure. */
export function plan(options: SettledOptions): NewPlan {
  const { target, drive, checkers, values } = options.scenario
    ? draftScenario(stagingFor(options.scenario, options.target), options)
    : draftTest(options);
  if (isOpenSaf(target)) refuseWithOpenSaf(values);
  for (const [key, row] of rowsOf(OPTIONS)) {
    const isAsFound = key === 'nodes' && target.kind === 'connect';
    if (values[key] !== undefined && !isAsFound) row.check?.(values[key]);
  }
  const own = options.checkers?.map(({ name }) => name) ?? [];
  const planned = {
    format: RUN_FORMAT,
    target,
    runtime: 'process',
    settings: {},
    jvmArgs: [],
    drive,
    checkers: distinct([...checkers, ...own]),
    strict: false,
  };
  writeOptions(planned, { ...values, runtime: values.runtime ?? usualRuntime(target) });
  return planned as unknown as NewPlan;
}

function draftTest(given: SettledOptions): Drafted {
  const options = given.target && isOpenSaf(given.target) ? withOpenSafDefaults(given) : given;
  const { system, exec, client, config, schedule } = options;
  const { copies = client === undefined ? undefined : DEFAULT_CONTENDERS } = options;
  const { target = system ? { kind: 'system', name: system.name } : { kind: 'builtin' } } = options;
  const workload = findWorkload(options.workload ?? DEFAULT_WORKLOAD);
  // The size of the ensemble of --connect. Others depend on that ensemble, so its defaults are gentle.
  const running = target.kind === 'connect' ? parseConnectString(target.addresses).addresses.length : undefined;
  const hasProgram = exec !== undefined || client !== undefined;
  const ofProgram = hasProgram ? [...CLIENT_NEMESES, ...(copies === undefined ? [] : COPY_NEMESES)] : [];
  const usual = [...(hasProgram ? ['clients'] : []), 'partition', 'pause', 'kill'];
  const asked = options.nemeses ?? (running || workload.client ? [] : usual);
  refuseWithoutProgram(asked, ofProgram);
  const named = findNemeses(asked.filter((each) => typeof each !== 'string' || each.trim().toLowerCase() !== 'all'));
  // `all` is all that the runtime can do.
  const nemeses = findNemeses(asked, ofProgram).filter(
    (each) =>
      named.includes(each) || !each.needs?.some((need) => whyNotOn(options.runtime ?? usualRuntime(target), need)),
  );
  const optional = nemeses.filter((nemesis) => !named.includes(nemesis)).map(({ name }) => name);
  const { tickMs } = timingOf(settingsOf({ config, settings: options.settings ?? {} }));
  // Storage settings are drawn at random to find more bugs, but not for a user who tests a setup of their own.
  const hasOwnAim = config || options.settings || hasProgram || options.upgradeTo || options.roll || options.preload;
  const isTuned = runsOnJvm(target) && nemeses.some(({ strikesAlone }) => !strikesAlone) && !hasOwnAim;
  const values = {
    ...options,
    copies,
    workload: workload.name,
    nemeses: nemeses.map(({ name }) => name),
    nodes: options.nodes ?? running ?? 3,
    concurrency: options.concurrency ?? workload.concurrency ?? 10,
    rate: options.rate ?? (running ? 100 : 300),
    timeLimitMs:
      options.timeLimitMs ??
      (hasProgram ? 2 : 1) * Math.max(LEAST_DEFAULT_TIME_LIMIT_MS, DEFAULT_TIME_LIMIT_TICKS * tickMs),
    // ZooKeeper's own limit in place of our generous one, or no fault would outlast the program's sessions.
    settings: {
      ...(hasProgram && !config && !running && { maxSessionTimeout: `${20 * tickMs}` }),
      ...(isTuned && drawStorageTuning(new Random(options.seed).fork('tuning'))),
      ...options.settings,
    },
  };
  if (running) refuseWithConnect(values, running);
  else refuseCredentials(values);
  if (workload.client) refuseWithLibrary(values, workload);
  if (values.nodes < 3 && (options.observers || nemeses.some(({ needs }) => needs?.includes('membership')))) {
    throw new InputError('Observers and changes of membership need at least 3 voters.', 'Give --nodes 3 or more.');
  }
  const accident = nemeses.find(({ strikesAlone }) => strikesAlone);
  if (accident && values.nodes < 3) {
    throw new InputError(`The nemesis ${accident.name} needs a quorum of the other nodes.`, 'Give --nodes 3 or more.');
  }
  const drive = { kind: 'test', schedule, optionalNemeses: optional.length > 0 ? optional : undefined };
  return { target, drive, checkers: workload.checkers ?? [], values };
}

function refuseWithoutProgram(asked: NonNullable<TestOptions['nemeses']>, ofProgram: string[]): void {
  if (ofProgram.length === 0 && asked.some((each) => `${each}`.trim().toLowerCase() === 'clients')) {
    throw new InputError(
      '--nemesis clients strikes the sessions of a program.',
      'Add --exec COMMAND, or leave it out.',
    );
  }
  const idle = findNemeses(asked).find(({ name, strikesProgram }) => strikesProgram && !ofProgram.includes(name));
  if (!idle) return;
  const needed = COPY_NEMESES.includes(idle.name) ? '--exec COMMAND --copies N' : '--exec COMMAND';
  throw new InputError(`The nemesis ${idle.name} strikes a program of yours.`, `Give ${needed}, or leave it out.`);
}

const NO_FAULTS = 'Leave out --nemesis, or give --nemesis none.';

function refuseWithConnect(values: OptionValues, nodes: number): void {
  if (values.nemeses?.length) throw new NotApplicable('No fault is inflicted on the ensemble of --connect.', NO_FAULTS);
  const flags = rowsOf(OPTIONS)
    .filter(([key, row]) =>
      key === 'nodes' ? values.nodes !== nodes : row.needsOwnServers && wordsFor(row, values[key]).length > 0,
    )
    .map(([, row]) => `--${flagName(row)}`);
  if (flags.length === 0) return;
  const cause = `--connect takes an ensemble as it is, so it does not go with ${flags.join(' or ')}.`;
  throw new NotApplicable(cause, 'Leave that out, or test a release with --zookeeper.');
}

function refuseCredentials(values: OptionValues): void {
  const [, row] = rowsOf(CREDENTIAL_OPTIONS).find(([key]) => values[key] !== undefined) ?? [];
  if (!row) return;
  throw new NotApplicable(
    `--${flagName(row)} is for the ensemble of --connect.`,
    'Leave it out: a run makes the certificates and logins of its own nodes.',
  );
}

function refuseWithLibrary(values: OptionValues, { name, client }: SystemWorkload<unknown>): void {
  const subject = `The ${name} workload uses ${client}`;
  if (values.nemeses?.length || values.upgradeTo !== undefined || values.roll) {
    throw new NotApplicable(`${subject}, which cannot be trusted under faults or restarts.`, NO_FAULTS);
  }
  if (values.runtime === 'simulation') {
    throw new NotApplicable(`${subject}, which needs a real network.`, 'Leave out --runtime simulation.');
  }
}

export function choiceOf({ zookeeper, defect }: Subject): TargetChoice {
  return zookeeper ? { kind: 'release', version: zookeeper } : { kind: 'builtin', defect };
}

function clientFor(id: string, { client }: Subject, asked: string | undefined): string | undefined {
  if (asked === undefined) return client;
  const { library } = parseClient(asked);
  if (client !== undefined && parseClient(client).library === library) return asked;
  throw new NotApplicable(`${id} is not a bug of the client library ${library.name}.`, 'Leave out --client.');
}

function draftScenario(scenario: LoadedScenario, options: SettledOptions): Drafted {
  const { id, file, title, link, account, anomaly: expectedAnomaly, nodes = 3 } = scenario;
  const { observers, upgradeTo, checkers = [] } = scenario;
  const { control = false, config, jvmArgs, logLevel, seed } = options;

  const subject = control ? scenario.control : scenario.affected;
  if (!subject) throw new InputError(`The scenario ${id} has no control.`, 'Leave out --control.');
  const { target = choiceOf(subject), runtime = usualRuntime(target, scenario.needs) } = options;
  if (target.kind === 'connect') {
    const cause = 'A scenario starts and stops servers, so it cannot be staged on the ensemble of --connect.';
    throw new NotApplicable(cause, 'Name its release with --zookeeper.');
  }
  const sha256 = scenario.sha256 ?? hash('sha256', `${JSON.stringify(scenario)}${scenario.run}`);
  const settings = { ...scenario.settings, ...subject.settings, ...options.settings };
  return {
    target,
    drive: { kind: 'scenario', id, file, sha256, title, link, account, expectedAnomaly, control, upgradeTo },
    checkers: checkers.map(({ name }) => name),
    values: {
      client: clientFor(id, subject, options.client),
      runtime,
      config,
      settings,
      jvmArgs,
      logLevel,
      seed,
      nodes,
      observers,
      strict: options.strict || scenario.strict,
    },
  };
}
