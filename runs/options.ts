// The one table of options. The flags, a campaign's keys, the API's types and the command that repeats a run all come
// from it. It imports little, since every command loads it.

import { resolve } from 'node:path';
import type { Settings } from '../harness/target.js';
import { CLIENT_NEMESES, COPY_NEMESES, LOG_LEVELS, RUNTIMES } from '../history/choices.js';
import { plural } from '../history/format.js';
import { InputError } from '../history/input-error.js';
import { lookUp } from '../history/lookup.js';
import type { NewPlan, Plan, RuntimeName } from '../history/plan.js';
import { nameOf, parseClient } from '../systems/zookeeper/libraries/libraries.js';
import type { RollStep } from '../systems/zookeeper/settings.js';
import { parseRelease } from '../systems/zookeeper/targets/releases.js';
import { formatDuration, parseDuration } from './duration.js';

export interface Option<Value> {
  /** As `--help` shows it. A campaign's key is its name. */
  flag: string;
  help: string;
  group?: string;
  /** Where a plan keeps it. */
  path: string;
  /** Reads what was typed. `earlier` is the value so far, if the flag is repeated. */
  parse(text: string, earlier?: Value): Value;
  /** Throws an InputError for a value that is out of bounds, whoever gave it. */
  check?(value: Value): void;
  /** The flag's argument, or several for a flag that is repeated. */
  spell?(value: Value): string | string[];
  /** Its words in the name of a campaign's run. */
  label?(value: Value): string;
  /** The value that asks for nothing, and so is not spelt. */
  off?: Value;
  /** It does not go with `--connect`. */
  needsOwnServers?: boolean;
}

type Kind<Value> = Pick<Option<Value>, 'parse' | 'check' | 'spell'>;

const text: Kind<string> = { parse: (typed) => typed };

function inRange(what: string, least: number, most: number, value: unknown): void {
  if (typeof value === 'number' && Number.isInteger(value) && value >= least && value <= most) return;
  throw new InputError(`${what} cannot be ${value}.`, `Give a whole number from ${least} to ${most}.`);
}

function whole(what: string, least: number, most: number): Kind<number> {
  return {
    parse(typed) {
      if (!/^\d+$/.test(typed.trim())) inRange(what, least, most, JSON.stringify(typed));
      return Number(typed);
    },
    check: (value) => inRange(what, least, most, value),
  };
}

function upToAWeek(what: string): Kind<number> {
  const check = (ms: number): void => inRange(`${what}, in milliseconds,`, 1, 7 * 86_400_000, ms);
  return { parse: parseDuration, spell: formatDuration, check };
}

function oneOf<Name extends string>(what: string, names: readonly Name[]): Kind<Name> {
  return { parse: (typed) => lookUp(what, typed, names, (name) => name) };
}

/** For an option that takes `a,b` and may also be repeated. */
export function commaList(typed: string, earlier: string[] = []): string[] {
  const items = typed.split(',').flatMap((item) => item.trim() || []);
  if (items.length === 0) throw new InputError(`${JSON.stringify(typed)} names nothing.`, 'Write a list like a,b.');
  return [...earlier, ...items];
}

function addSetting(typed: string, earlier: Settings = {}): Settings {
  const [, key, value] = /^\s*([^=\s]+)\s*=(.*)$/s.exec(typed) ?? [];
  if (key !== undefined && value !== undefined) return { ...earlier, [key]: value.trim() };
  throw new InputError(`--set ${JSON.stringify(typed)} is not a setting.`, 'Write it like --set syncLimit=5.');
}

const option = <Value>(row: Option<Value>): Option<Value> => row;
const ofNodes = { group: 'What to test:', needsOwnServers: true };
const ofOperator = { group: "An operator's changes:", needsOwnServers: true };
const ofProgram = { group: 'Your own clients:', needsOwnServers: true };

/** How the nodes run, on every command that makes runs. */
export const NODE_OPTIONS = {
  runtime: option<RuntimeName>({
    ...ofNodes,
    ...oneOf('runtime', RUNTIMES),
    flag: '--runtime <name>',
    path: 'runtime',
    off: 'process',
    help: `where nodes run: ${RUNTIMES.join(', ')}`,
  }),
  config: option<string | Plan['config']>({
    ...ofNodes,
    ...text,
    flag: '--config <zoo.cfg>',
    path: 'config',
    help: 'your own configuration, but for its addresses, folders and secrets',
    spell: (config) => (typeof config === 'object' ? config.file : `${config}`),
  }),
  settings: option({
    ...ofNodes,
    flag: '--set <key=value>',
    path: 'settings',
    help: 'a key of zoo.cfg; may be repeated',
    parse: addSetting,
    spell: (settings) => Object.entries(settings).map((entry) => entry.join('=')),
  }),
  jvmArgs: option<string[]>({
    ...ofNodes,
    flag: '--jvm-arg <arg>',
    path: 'jvmArgs',
    help: "an argument for each node's JVM; may be repeated",
    parse: (typed, earlier = []) => [...earlier, typed],
    spell: (args) => args,
  }),
  logLevel: option({
    ...ofNodes,
    ...oneOf('log level', LOG_LEVELS),
    flag: '--log-level <level>',
    path: 'logLevel',
    help: "of ZooKeeper's logs: error, warn, info (the default), debug or trace",
  }),
};

const credential = (flag: string, key: string, help: string): Option<string> => ({
  group: 'A secured ensemble of --connect:',
  flag: `${flag} <file>`,
  path: `drive.credentials.${key}`,
  parse: (typed) => resolve(typed),
  help,
});

/** A plan keeps the names of these files, and nothing of what they hold. */
export const CREDENTIAL_OPTIONS = {
  tlsCa: credential('--tls-ca', 'tlsCa', 'use TLS, and verify the servers by the authorities in this PEM file'),
  tlsCert: credential('--tls-cert', 'tlsCert', 'your certificate, in PEM'),
  tlsKey: credential('--tls-key', 'tlsKey', 'its private key, unless that is in the same file'),
  authFile: credential('--auth-file', 'authFile', 'logins, one a line: sasl:user:password or digest:user:password'),
};

/** What a test does. */
export const TEST_OPTIONS = {
  workload: option({
    ...text,
    flag: '--workload <name>',
    path: 'drive.workload',
    help: 'what clients do; see `list workloads` (default: mixed)',
  }),
  nemeses: option({
    flag: '--nemesis <a,b|all|none>',
    path: 'drive.nemeses',
    help: 'the faults; see `list nemeses` (default: partition,pause,kill)',
    parse: commaList,
    spell: (names) => names.join(',') || 'none',
  }),
  timeLimitMs: option({
    ...upToAWeek('The time limit'),
    flag: '--time-limit <time>',
    path: 'drive.timeLimitMs',
    label: formatDuration,
    help: 'how long the load lasts (default: 30s, or 150 ticks if that is longer; twice that with your own clients)',
  }),
  nodes: option({
    ...whole('The number of nodes', 1, 7),
    flag: '--nodes <n>',
    path: 'nodes',
    label: (count) => plural(count, 'node'),
    help: 'how many nodes vote, from 1 to 7 (default: 3)',
  }),
  observers: option({
    ...ofOperator,
    ...whole('The number of observers', 0, 4),
    flag: '--observers <n>',
    path: 'observers',
    off: 0,
    label: (count) => plural(count, 'observer'),
    help: 'add this many nodes that do not vote, up to 4',
  }),
  upgradeTo: option({
    ...ofOperator,
    flag: '--upgrade-to <version>',
    path: 'drive.upgrade.version',
    parse: parseRelease,
    help: 'roll the ensemble to this release under load, and back',
  }),
  roll: option<RollStep[]>({
    ...ofOperator,
    flag: '--roll <key=value,...|zoo.cfg>',
    path: 'drive.roll',
    parse: (typed, earlier = []) => [...earlier, typed.trim()],
    spell: (steps) => steps.map((step) => (typeof step === 'string' ? step : step.file)),
    label: (steps) => `roll ${steps.map((step) => (typeof step === 'string' ? step : step.file)).join(' then ')}`,
    help: 'roll this change of configuration through the ensemble under load, and back; repeat it for further steps',
  }),
  preload: option({
    ...ofOperator,
    ...whole('The number of preloaded znodes', 0, 10_000_000),
    flag: '--preload <n>',
    path: 'drive.preload',
    off: 0,
    label: (count) => `preload ${count}`,
    help: 'put this many znodes in the tree first',
  }),
  maxOutageMs: option({
    ...ofOperator,
    ...upToAWeek('The longest outage'),
    flag: '--max-outage <time>',
    path: 'drive.maxOutageMs',
    label: (ms) => `max-outage ${formatDuration(ms)}`,
    help: 'make a longer gap in writes a finding, if a quorum was healthy',
  }),
  keepGoing: option({
    flag: '--keep-going',
    path: 'drive.keepGoing',
    off: false,
    parse: () => true,
    help: 'run to the time limit even after a finding',
  }),
  exec: option({
    ...ofProgram,
    ...text,
    flag: '--exec <command>',
    path: 'drive.program.command',
    label: (command) => `running ${command}`,
    help: 'run this program against the ensemble while faults strike, and judge its exit code',
  }),
  model: option({
    ...ofProgram,
    ...text,
    flag: '--model <name>',
    path: 'drive.program.model',
    label: (name) => `model ${name}`,
    help: 'judge the history that it writes too; see `list models`',
  }),
  client: option<string>({
    ...ofProgram,
    flag: '--client <name@version>',
    path: 'client',
    parse: (typed) => nameOf(parseClient(typed)),
    check: parseClient,
    label: (client) => `client ${client}`,
    help: 'test a release of curator, kazoo or zookeeper, under programs of ours; see `list clients`',
  }),
  copies: option({
    ...ofProgram,
    ...whole('The number of copies', 1, 20),
    flag: '--copies <n>',
    path: 'drive.program.copies',
    label: (count) => plural(count, 'copy', 'copies'),
    help: 'run this many processes of the program, and pause and kill them too (default: 3 with --client)',
  }),
  concurrency: option({
    ...whole('The concurrency', 1, 1000),
    flag: '--concurrency <n>',
    path: 'drive.concurrency',
    label: (count) => plural(count, 'client'),
    help: 'the number of workers (default: 10, and 33 for mixed)',
  }),
  rate: option({
    ...whole('The rate', 0, 1_000_000),
    flag: '--rate <n>',
    path: 'drive.rate',
    label: (rate) => `rate ${rate}`,
    help: 'operations a second over all clients; 0 for no limit (default: 300, and 100 with --connect)',
  }),
  ...CREDENTIAL_OPTIONS,
};

/** Of tests, scenarios and hunts alike. */
export const COMMON_OPTIONS = {
  seed: option({
    ...whole('The seed', 0, Number.MAX_SAFE_INTEGER),
    flag: '--seed <n>',
    path: 'seed',
    help: 'decides the operations and the faults, and all timing in simulation (default: a fresh one)',
  }),
  strict: option({
    flag: '--strict',
    path: 'strict',
    off: false,
    parse: () => true,
    label: () => 'strict',
    help: "count ZooKeeper's documented limits as findings",
  }),
};

export const OPTIONS = { ...NODE_OPTIONS, ...TEST_OPTIONS, ...COMMON_OPTIONS };

export type Values<Table> = { [Key in keyof Table]?: Table[Key] extends Option<infer Value> ? Value : never };
export type OptionValues = Values<typeof OPTIONS>;
type OptionKey = keyof OptionValues;

export function rowsOf(table: object): [OptionKey, Option<unknown>][] {
  return Object.entries(table) as [OptionKey, Option<unknown>][];
}

/** Such as `time-limit`. */
export const flagName = ({ flag }: Pick<Option<unknown>, 'flag'>): string => flag.slice(2).replace(/ .*/, '');

/** The words that give this value on a command line. None for a value that asks for nothing. */
export function wordsFor(row: Option<unknown>, value: unknown): string[] {
  const flag = `--${flagName(row)}`;
  if (value === undefined || value === row.off) return [];
  if (value === true) return [flag];
  return [row.spell?.(value) ?? `${value}`]
    .flat()
    .flatMap((word) => (word.startsWith('-') ? `${flag}=${word}` : [flag, word]));
}

const valueAt = (plan: NewPlan, path: string): unknown =>
  path.split('.').reduce<unknown>((holder, key) => (holder as Record<string, unknown> | undefined)?.[key], plan);

/** One option of a plan. Anyone can have edited a stored plan, so it is checked. */
export function optionOf<Key extends OptionKey>(plan: NewPlan, key: Key): OptionValues[Key] {
  const row: Option<unknown> = OPTIONS[key];
  const value = valueAt(plan, row.path);
  if (value !== undefined) row.check?.(value);
  return value as OptionValues[Key];
}

/** The options that would give this plan again. */
export function optionsOf(plan: NewPlan): OptionValues {
  const values: OptionValues = Object.fromEntries(rowsOf(OPTIONS).map(([key, { path }]) => [key, valueAt(plan, path)]));
  // A nemesis that is named must land, so those that came with `all` or `clients` are asked for in that way.
  const optional = (plan.drive.kind === 'test' && plan.drive.optionalNemeses) || [];
  const group = optional.every((name) => [...CLIENT_NEMESES, ...COPY_NEMESES].includes(name)) ? 'clients' : 'all';
  if (optional.length > 0)
    values.nemeses = [group, ...(values.nemeses ?? []).filter((name) => !optional.includes(name))];
  return values;
}

/** Writes each option that has a value to its place. */
export function writeOptions(plan: object, values: OptionValues): void {
  for (const [key, row] of rowsOf(OPTIONS)) {
    if (values[key] === undefined || values[key] === row.off) continue;
    const steps = row.path.split('.');
    let holder = plan as Record<string, unknown>;
    for (const step of steps.slice(0, -1)) {
      holder[step] ??= {};
      holder = holder[step] as typeof holder;
    }
    holder[steps.at(-1) as string] = values[key];
  }
}
