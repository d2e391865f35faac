import { type History, notesOf } from '../history/history.js';
import type { Capability } from '../history/notes.js';
import type { Plan, TargetChoice, TestDrive } from '../history/plan.js';
import { plural } from '../results/format.js';
import { formatDuration } from './duration.js';

type Unspelt = Omit<Plan, 'command'>;

const RUNTIME_WORDS = { process: 'as processes', container: 'in containers', simulation: 'in simulation' };

const LACKS: Partial<Record<Capability, string>> = {
  acls: 'ACLs are not enforced',
  'digest-logins': 'digest logins are off',
  'persistent-watches': 'persistent watches are off',
  'ttl-nodes': 'TTL nodes are off',
};

function describeNemeses(names: string[], { faults }: History): string {
  const hasLanded = (name: string): boolean => faults.some(({ f, landed }) => f === name && landed);
  const missed = names.filter((name) => !hasLanded(name));
  const landed = `nemeses ${names.filter(hasLanded).join(', ') || 'none'}`;
  return missed.length > 0 ? `${landed} (did not land: ${missed.join(', ')})` : landed;
}

/** What a run really tested, in one line. */
export function describeRun(plan: Plan, history: History): string {
  const { subject, target, nodes, observers, runtime, drive, config, settings, seed } = plan;
  const upgrade = drive.kind === 'test' && drive.upgrade ? ` to ${drive.upgrade.version} and back` : '';
  const size = plural(nodes, 'node') + (observers ? ` and ${plural(observers, 'observer')}` : '');
  const place = target.kind === 'connect' ? `at ${target.addresses.join(',')}` : RUNTIME_WORDS[runtime];
  const parts = [`${subject.name}${upgrade}, ${size} ${place}`];
  parts.push(...notesOf(history, 'probed').flatMap(({ value }) => value.lacks.flatMap((lack) => LACKS[lack] ?? [])));
  if (drive.kind === 'scenario')
    return `${parts.join('; ')}; scenario ${drive.id}${drive.control ? ', its control' : ''}`;
  parts.push(`workload ${drive.workload}`, describeNemeses(drive.nemeses, history));
  if (drive.program) parts.push(`program ${quote(drive.program.command)}`);
  if (config) parts.push(`config ${config.file}`);
  return [...parts, ...Object.entries(settings).map((entry) => entry.join('=')), `seed ${seed}`].join('; ');
}

function quote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

function targetArguments(target: TargetChoice): string[] {
  switch (target.kind) {
    case 'builtin':
      return target.defect ? ['--defect', target.defect] : ['--builtin'];
    case 'release':
      return ['--zookeeper', target.version];
    case 'home':
      return ['--zookeeper-home', target.folder];
    case 'image':
      return ['--image', target.image];
    case 'file':
      return ['--target', target.file];
    case 'connect':
      return ['--connect', target.addresses.join(',')];
  }
}

/** With `all` for those that came with it, since a nemesis that is named must land. */
export function nemesesAsAsked({ nemeses, optionalNemeses = [] }: TestDrive): string[] {
  const named = nemeses.filter((name) => !optionalNemeses.includes(name));
  return optionalNemeses.length > 0 ? ['all', ...named] : named;
}

function driveArguments({ drive, nodes, observers, runtime, seed }: Unspelt): string[] {
  if (drive.kind === 'scenario') {
    return [...(drive.control ? ['--control'] : []), ...(runtime === 'simulation' ? ['--seed', `${seed}`] : [])];
  }
  const { workload, concurrency, rate } = drive;
  const nemesis = nemesesAsAsked(drive).join(',') || 'none';
  const options = {
    workload,
    nemesis,
    nodes,
    observers,
    'upgrade-to': drive.upgrade?.version,
    preload: drive.preload,
    'max-outage': drive.maxOutageMs && formatDuration(drive.maxOutageMs),
    exec: drive.program?.command,
    model: drive.program?.model,
    concurrency,
    rate,
    'time-limit': formatDuration(drive.timeLimitMs),
    seed,
  };
  return Object.entries(options).flatMap(([name, value]) => (value === undefined ? [] : [`--${name}`, `${value}`]));
}

/** The command line that repeats a run, for a POSIX shell. */
export function commandFor(plan: Unspelt): string {
  const { drive } = plan;
  return [
    'zooquake',
    ...(drive.kind === 'test' ? ['test'] : ['reproduce', drive.file ?? drive.id]),
    ...targetArguments(plan.target),
    ...(plan.runtime === 'process' ? [] : ['--runtime', plan.runtime]),
    ...driveArguments(plan),
    ...(plan.config ? ['--config', plan.config.file] : []),
    ...Object.entries(plan.settings).flatMap((entry) => ['--set', entry.join('=')]),
    ...plan.jvmArgs.map((argument) => `--jvm-arg=${argument}`),
    ...(plan.logLevel ? ['--log-level', plan.logLevel] : []),
    ...(plan.strict ? ['--strict'] : []),
  ]
    .map(quote)
    .join(' ');
}

/** Options of a JVM that only set a size, a flag or a plain property of ZooKeeper. Others can load or run code. */
const HARMLESS_JVM_ARG = /^-(X(mx|ms|ss|mn)\w+|XX:[+-]\w+|XX:\w+=\d+\w?|ea|D(zookeeper|jute|znode)\.[\w.]+=[\w.-]*)$/;

/**
 * The arguments that name what a plan would have us execute, or connect to. Anyone can have written a stored plan, so
 * a replay takes these from its own command line alone.
 */
export function trustedArguments({ target, drive, jvmArgs }: Unspelt): Record<'target' | 'exec' | 'jvmArgs', string[]> {
  return {
    target: target.kind === 'builtin' || target.kind === 'release' ? [] : targetArguments(target),
    exec: drive.kind === 'test' && drive.program ? ['--exec', drive.program.command] : [],
    jvmArgs: jvmArgs.every((arg) => HARMLESS_JVM_ARG.test(arg)) ? [] : jvmArgs.map((arg) => `--jvm-arg=${arg}`),
  };
}

export const commandLine = (words: string[]): string => words.map(quote).join(' ');

export function replayCommandFor(folder: string, plan: Unspelt): string {
  return commandLine(['zooquake', 'test', '--replay', folder, ...Object.values(trustedArguments(plan)).flat()]);
}
