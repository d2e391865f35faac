import { resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { InputError } from '../history/input-error.js';
import type { LogLevel, RuntimeName, TargetChoice } from '../history/plan.js';
import type { RunOptions } from '../runs/prepare.js';

/** The options that every command which makes runs has. */
export interface RunFlags {
  builtin?: boolean;
  zookeeper?: string;
  zookeeperHome?: string;
  image?: string;
  target?: string;
  defect?: string;
  connect?: string[];
  runtime?: RuntimeName;
  config?: string;
  set?: string[];
  logLevel?: LogLevel;
  jvmArg?: string[];
  store: string;
  json?: boolean;
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text.trim())) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

export function positiveNumber(text: string): number {
  if (wholeNumber(text) === 0) throw new InvalidArgumentError('It must be at least 1.');
  return Number(text);
}

/** For an option that takes `a,b` and may also be repeated. */
export function commaList(text: string, earlier: string[] = []): string[] {
  const items = text.split(',').map((item) => item.trim());
  if (items.every((item) => item === '')) throw new InvalidArgumentError('It must name something.');
  return [...earlier, ...items.filter(Boolean)];
}

const LOG_LEVELS: LogLevel[] = ['error', 'warn', 'info', 'debug', 'trace'];

/** ZooKeeper's own files spell levels in capitals. */
function logLevelOf(text: string): LogLevel {
  const level = LOG_LEVELS.find((known) => known === text.trim().toLowerCase());
  if (!level) throw new InvalidArgumentError(`Choose from: ${LOG_LEVELS.join(', ')}.`);
  return level;
}

export const repeated = (text: string, earlier: string[] = []): string[] => [...earlier, text];

export function addRunOptions(command: Command): Command {
  command
    .optionsGroup('What to test:')
    .option('--builtin', 'our own server')
    .option('--zookeeper <version>', 'a ZooKeeper release, fetched with Maven')
    .option('--zookeeper-home <dir>', 'an unpacked distribution, or a built source tree')
    .option('--image <name>', 'a container image with ZooKeeper in it')
    .option('--target <file>', 'a Target of your own')
    .option('--defect <name>', 'our own server, with a planted defect')
    .option('--connect <host:port,...>', 'an ensemble that is already running', commaList);
  return addNodeOptions(command);
}

/** The same, for a command that chooses its own targets. */
export function addNodeOptions(command: Command): Command {
  return command
    .optionsGroup('What to test:')
    .addOption(new Option('--runtime <name>', 'where nodes run').choices(['process', 'container', 'simulation']))
    .option('--config <zoo.cfg>', 'your own configuration, but for its addresses, folders and secrets')
    .option('--set <key=value>', 'a key of zoo.cfg; may be repeated', repeated)
    .option('--jvm-arg <arg>', "an argument for each node's JVM; may be repeated", repeated)
    .option('--log-level <level>', "of ZooKeeper's logs: error, warn, info (the default), debug or trace", logLevelOf)
    .optionsGroup('Output:')
    .option('--store <dir>', 'where runs are kept', 'store')
    .option('--json', 'print one JSON object for each run');
}

export function targetOf(flags: Partial<RunFlags>): TargetChoice | undefined {
  const given: Record<string, TargetChoice> = {};
  if (flags.builtin || flags.defect !== undefined) given['our own server'] = { kind: 'builtin', defect: flags.defect };
  if (flags.zookeeper !== undefined) given['--zookeeper'] = { kind: 'release', version: flags.zookeeper };
  if (flags.zookeeperHome !== undefined)
    given['--zookeeper-home'] = { kind: 'home', folder: resolve(flags.zookeeperHome) };
  if (flags.image !== undefined) given['--image'] = { kind: 'image', image: flags.image };
  if (flags.target !== undefined) given['--target'] = { kind: 'file', file: resolve(flags.target) };
  if (flags.connect) given['--connect'] = { kind: 'connect', addresses: flags.connect };
  const [first, second] = Object.values(given);
  if (second) throw new InputError(`${Object.keys(given).join(' and ')} are different targets.`, 'Choose one.');
  return first;
}

function settingOf(text: string): [string, string] {
  const [, key, value] = /^\s*([^=\s]+)\s*=(.*)$/s.exec(text) ?? [];
  if (key === undefined || value === undefined) {
    throw new InputError(`--set ${JSON.stringify(text)} is not a setting.`, 'Write it like --set syncLimit=5.');
  }
  return [key, value.trim()];
}

export function runOptionsOf(flags: RunFlags): RunOptions {
  return {
    target: targetOf(flags),
    runtime: flags.runtime,
    settings: Object.fromEntries((flags.set ?? []).map(settingOf)),
    config: flags.config,
    jvmArgs: flags.jvmArg,
    logLevel: flags.logLevel,
    store: flags.store,
  };
}
