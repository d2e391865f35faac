import { randomInt } from 'node:crypto';
import type { Driver } from '../harness/runner/run.js';
import type { Ability } from '../harness/runtime.js';
import { settingsOf } from '../harness/settings.js';
import type { Settings, Target } from '../harness/target.js';
import type { Checker } from '../history/history.js';
import { InputError } from '../history/input-error.js';
import type { Capability } from '../history/notes.js';
import { type LogLevel, type Plan, RUN_FORMAT, type RuntimeName, type TargetChoice } from '../history/plan.js';
import { NotApplicable, usualRuntime } from './combinations.js';
import { commandFor } from './describe.js';
import type { Execution, Observer } from './execute.js';
import { resolveTarget, subjectOf, type TargetOptions } from './targets.js';
import { beside, upgradeTarget } from './upgrade-target.js';

export interface RunOptions {
  /** For a test, by default our own server; for a scenario, the one that it names. */
  target?: TargetChoice;
  runtime?: RuntimeName;
  /** The path of your own zoo.cfg, or what a stored plan took from one. */
  config?: string | Plan['config'];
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

const ABILITIES: readonly string[] = ['clocks', 'disks'] satisfies Ability[];

/** A test or a scenario, as far as the pipeline cares. */
export interface Venture extends Pick<Plan, 'drive' | 'config' | 'nodes' | 'observers' | 'checkers'> {
  name: string;
  needs: (Capability | Ability)[];
  upgradeTo?: string;
  /** It has a workload or a nemesis that no command line can name. */
  hasOwnCode?: boolean;
  /** `upgrade` is what `upgradeTo` turned out to be. */
  driver(upgrade?: Target): Driver;
}

export function inRange(name: string, value: number, least: number, most: number): number {
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new InputError(`${name} cannot be ${value}.`, `Give a whole number from ${least} to ${most}.`);
}

export function freshSeed(): number {
  return randomInt(1e9);
}

/** What getting a target ready takes of a run's options, with their defaults. */
export function targetOptionsOf(choice: TargetChoice, options: RunOptions): TargetOptions {
  const { runtime = usualRuntime(choice), jvmArgs = [], logLevel, signal, observer } = options;
  return { runtime, jvmArgs, logLevel, signal, progress: (text) => observer?.onStatus?.(text) };
}

/** Gets the target ready, refuses what it cannot do, and makes the plan. Nothing is started or stored yet. */
export async function prepare(venture: Venture, options: RunOptions): Promise<Execution> {
  const { target: choice = { kind: 'builtin' }, settings = {} } = options;
  const { checkers: ownCheckers = [], store = 'store', strict = false, signal, observer } = options;
  const seed = inRange('The seed', options.seed ?? freshSeed(), 0, Number.MAX_SAFE_INTEGER);
  const nodes = choice.kind === 'connect' ? venture.nodes : inRange('The number of nodes', venture.nodes, 1, 7);
  if (choice.kind === 'connect' && venture.drive.kind === 'scenario') {
    throw new NotApplicable(
      'A scenario starts and stops servers, so it cannot be staged on the ensemble of --connect.',
      'Name its release with --zookeeper.',
    );
  }
  const targetOptions = targetOptionsOf(choice, options);
  const { runtime, jvmArgs, logLevel } = targetOptions;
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
    const subjects = target.subject.name + (upgrade ? ` or by ${upgrade.subject.name}` : '');
    throw new NotApplicable(
      `${venture.name} needs ${lacking.join(' and ')}, which is not supported by ${subjects}.`,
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
