import type { Plan, TargetChoice } from '../history/plan.js';
import { plural } from '../results/format.js';
import { formatDuration } from './duration.js';

type Unspelt = Omit<Plan, 'command'>;

const RUNTIME_WORDS = { process: 'as processes', container: 'in containers', simulation: 'in simulation' };

/** What a run tested, in one line. */
export function describeRun(plan: Plan): string {
  const { subject, target, nodes, observers, runtime, drive, config, settings, seed } = plan;
  const upgrade = drive.kind === 'test' && drive.upgrade ? ` to ${drive.upgrade.version} and back` : '';
  const size = plural(nodes, 'node') + (observers ? ` and ${plural(observers, 'observer')}` : '');
  const place = target.kind === 'connect' ? `at ${target.addresses.join(',')}` : RUNTIME_WORDS[runtime];
  const parts = [`${subject.name}${upgrade}, ${size} ${place}`];
  if (drive.kind === 'scenario') return `${parts[0]}; scenario ${drive.id}${drive.control ? ', its control' : ''}`;
  parts.push(`workload ${drive.workload}`, `nemeses ${drive.nemeses.join(', ') || 'none'}`);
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

function driveArguments({ drive, nodes, observers, runtime, seed }: Unspelt): string[] {
  if (drive.kind === 'scenario') {
    return [...(drive.control ? ['--control'] : []), ...(runtime === 'simulation' ? ['--seed', `${seed}`] : [])];
  }
  const { workload, concurrency, rate } = drive;
  const nemesis = drive.nemeses.join(',') || 'none';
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

export function replayCommandFor(folder: string): string {
  return `zooquake test --replay ${quote(folder)}`;
}
