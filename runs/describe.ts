import { plural } from '../history/format.js';
import { type History, notesOf } from '../history/history.js';
import type { Capability } from '../history/notes.js';
import type { NewPlan, Plan } from '../history/plan.js';
import { featuresIn } from '../systems/zookeeper/security/features.js';
import { stagesOf } from '../systems/zookeeper/settings.js';
import { propertiesIn } from '../systems/zookeeper/targets/setting-rules.js';
import { CREDENTIAL_OPTIONS, OPTIONS, optionOf, optionsOf, rowsOf, wordsFor } from './options.js';
import { targetWords } from './target-options.js';

const RUNTIME_WORDS = {
  process: 'as processes',
  container: 'in containers',
  namespace: 'in namespaces',
  simulation: 'in simulation',
};
const ONE_NODE_WORDS = { process: 'as a process', container: 'in a container', namespace: 'in a namespace' };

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
  const words = nodes + (observers ?? 0) === 1 ? { ...RUNTIME_WORDS, ...ONE_NODE_WORDS } : RUNTIME_WORDS;
  const place = target.kind === 'connect' ? `at ${target.addresses.join(',')}` : words[runtime];
  const parts = [`${plan.client ? `${plan.client} on ` : ''}${subject.name}${upgrade}, ${size} ${place}`];
  const security = featuresIn(propertiesIn(plan.jvmArgs), ...stagesOf(plan));
  if (security.length > 0) parts.push(`with ${security.join(', ')}`);
  parts.push(...notesOf(history, 'probed').flatMap(({ value }) => value.lacks.flatMap((lack) => LACKS[lack] ?? [])));
  if (drive.kind === 'scenario')
    return `${parts.join('; ')}; scenario ${drive.id}${drive.control ? ', its control' : ''}`;
  parts.push(`workload ${drive.workload}`, describeNemeses(drive.nemeses, history));
  const roll = optionOf(plan, 'roll');
  if (roll) parts.push(`${OPTIONS.roll.label?.(roll)}, and back`);
  const program = optionOf(plan, 'exec');
  if (program) parts.push(`program ${quote(program)}`);
  const copies = optionOf(plan, 'copies');
  if (copies) parts.push(plural(copies, 'copy', 'copies'));
  if (config) parts.push(`config ${config.file}`);
  return [...parts, ...Object.entries(settings).map((entry) => entry.join('=')), `seed ${seed}`].join('; ');
}

function quote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** The command line that repeats a run, for a POSIX shell. */
export function commandFor(plan: NewPlan): string {
  const { drive } = plan;
  const values = optionsOf(plan);
  // A scenario has its own size, and only a simulation of it depends on the seed.
  if (drive.kind === 'scenario')
    Object.assign(
      values,
      { nodes: undefined, observers: undefined },
      plan.runtime !== 'simulation' && { seed: undefined },
    );
  return commandLine([
    'zooquake',
    ...(drive.kind === 'test' ? ['test'] : ['reproduce', drive.file ?? drive.id]),
    ...targetWords(plan.target),
    ...(drive.kind === 'scenario' && drive.control ? ['--control'] : []),
    ...rowsOf(OPTIONS).flatMap(([key, row]) => wordsFor(row, values[key])),
  ]);
}

/** Options of a JVM that only set a size, a flag or a plain property of ZooKeeper. Others can load or run code. */
const HARMLESS_JVM_ARG = /^-(X(mx|ms|ss|mn)\w+|XX:[+-]\w+|XX:\w+=\d+\w?|ea|D(zookeeper|jute|znode)\.[\w.]+=[\w.-]*)$/;

/**
 * The arguments that name what a plan would have us execute, or connect to. Anyone can have written a stored plan, so
 * a replay takes these from its own command line alone.
 */
export function trustedArguments(plan: NewPlan): Record<string, string[]> {
  const { target, jvmArgs } = plan;
  return {
    target: target.kind === 'builtin' || target.kind === 'release' ? [] : targetWords(target),
    ...Object.fromEntries(rowsOf(CREDENTIAL_OPTIONS).map(([key, row]) => [key, wordsFor(row, optionOf(plan, key))])),
    exec: wordsFor(OPTIONS.exec, optionOf(plan, 'exec')),
    jvmArgs: jvmArgs.every((arg) => HARMLESS_JVM_ARG.test(arg)) ? [] : wordsFor(OPTIONS.jvmArgs, jvmArgs),
  };
}

export const commandLine = (words: string[]): string => words.map(quote).join(' ');

export function replayCommandFor(folder: string, plan: NewPlan): string {
  return commandLine(['zooquake', 'test', '--replay', folder, ...Object.values(trustedArguments(plan)).flat()]);
}
