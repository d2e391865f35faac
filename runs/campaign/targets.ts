import { existsSync } from 'node:fs';
import { InputError } from '../../history/input-error.js';
import type { RuntimeName, TargetChoice } from '../../history/plan.js';
import { NotApplicable, runsOnJvm } from '../combinations.js';
import { lookUp } from '../lookup.js';
import type { RunOptions } from '../prepare.js';
import { prepareTest, type TestOptions } from '../run.js';
import type { CampaignFile, Place } from './file.js';
import type { TargetEntry } from './schema.js';

export interface NamedTarget {
  name: string;
  /** As the file has it. Unlike the options, this holds no path that differs between machines. */
  written: object;
  options: Pick<RunOptions, 'config' | 'settings' | 'jvmArgs' | 'logLevel'> & { target: TargetChoice };
}

function existing(path: string): string {
  if (existsSync(path)) return path;
  throw new InputError(`There is no ${path}.`, "A path starts from the campaign file's folder.");
}

function choiceOf(entry: TargetEntry, file: CampaignFile): TargetChoice {
  const { builtin, defect, zookeeper: version, 'zookeeper-home': home, image, target, connect } = entry;
  const choices: TargetChoice[] = [];
  if (builtin || defect) choices.push({ kind: 'builtin', defect });
  if (version) choices.push({ kind: 'release', version });
  if (home) choices.push({ kind: 'home', folder: existing(file.resolve(home)) });
  if (image) choices.push({ kind: 'image', image });
  if (target) choices.push({ kind: 'file', file: existing(file.resolve(target)) });
  if (connect) choices.push({ kind: 'connect', addresses: connect.flatMap((list) => list.split(/\s*,\s*/)) });
  const [choice, another] = choices;
  if (choice && !another) return choice;
  throw new InputError(
    `This names ${choice ? 'more than one target' : 'no target'}.`,
    'Give one of: builtin, defect, zookeeper, zookeeper-home, image, target, connect.',
  );
}

/**
 * Throws the InputError with which `test` would refuse these options, and starts nothing. Our own server stands in
 * for targets that need tools and downloads: if those fail, that breaks their runs, and is no mistake of the file.
 */
export async function vet(options: TestOptions): Promise<void> {
  const { target = { kind: 'builtin' } } = options;
  const standIn: TestOptions = {
    target: undefined,
    upgradeTo: undefined,
    ...(runsOnJvm(target) && { jvmArgs: [], logLevel: undefined }),
    ...(target.kind === 'file' && { settings: {} }),
  };
  const runtime = options.runtime === 'container' ? 'process' : options.runtime;
  try {
    await prepareTest({ ...options, ...(target.kind !== 'builtin' && standIn), runtime });
  } catch (error) {
    if (!(error instanceof NotApplicable)) throw error;
  }
}

export async function readTargets(file: CampaignFile): Promise<NamedTarget[]> {
  const targets: NamedTarget[] = [];
  for (const [name, entry] of Object.entries(file.content.targets ?? {})) {
    await file.within(['targets', name], async () => {
      const { set: settings, 'jvm-args': jvmArgs, 'log-level': logLevel } = entry;
      const config = entry.config && existing(file.resolve(entry.config));
      const options = { target: choiceOf(entry, file), config, settings, jvmArgs, logLevel };
      await vet(options);
      targets.push({ name, written: entry, options });
    });
  }
  return targets;
}

/** The targets that a list at `place` names. */
export function findTargets(file: CampaignFile, targets: NamedTarget[], names: string[], place: Place) {
  const find = (name: string): NamedTarget => {
    if (targets.length === 0) throw new InputError(`There is no target "${name}".`, 'Name it under `targets` first.');
    return lookUp('target', name, targets, (target) => target.name);
  };
  return Promise.all(names.map((name, at) => file.within([...place, at], () => find(name))));
}

export function runsIn({ kind }: TargetChoice, runtime: RuntimeName): boolean {
  if (kind === 'image') return runtime === 'container';
  if (kind === 'connect') return runtime === 'process';
  return runtime !== 'simulation' || kind === 'builtin';
}
