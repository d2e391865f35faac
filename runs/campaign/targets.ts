import { existsSync } from 'node:fs';
import { DEFAULT_SETTINGS } from '../../harness/settings.js';
import { InputError } from '../../history/input-error.js';
import type { RuntimeName, TargetChoice } from '../../history/plan.js';
import { lookUp } from '../lookup.js';
import type { RunOptions } from '../run.js';
import { resolveTarget } from '../targets.js';
import type { CampaignFile, Place } from './file.js';
import type { TargetEntry } from './schema.js';

export interface NamedTarget {
  name: string;
  /** As the file has it. Unlike the options, this holds no path that differs between machines. */
  written: object;
  options: Pick<RunOptions, 'settings' | 'jvmArgs'> & { target: TargetChoice };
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

export async function readTargets(file: CampaignFile): Promise<NamedTarget[]> {
  const targets: NamedTarget[] = [];
  for (const [name, entry] of Object.entries(file.content.targets ?? {})) {
    await file.within(['targets', name], async () => {
      const { set: settings, 'jvm-args': jvmArgs } = entry;
      const target = choiceOf(entry, file);
      // Other targets need tools and downloads. If those fail, that breaks their runs, and is no mistake of the file.
      if (target.kind === 'builtin') {
        const server = await resolveTarget(target, { runtime: 'process', jvmArgs: jvmArgs ?? [] });
        server.timing({ ...DEFAULT_SETTINGS, ...settings });
      }
      targets.push({ name, written: entry, options: { target, settings, jvmArgs } });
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

/** The runtime that a target gets when none is asked for. */
export function usualRuntime({ kind }: TargetChoice): RuntimeName {
  return kind === 'image' ? 'container' : 'process';
}

export function runsIn({ kind }: TargetChoice, runtime: RuntimeName): boolean {
  if (kind === 'image') return runtime === 'container';
  if (kind === 'connect') return runtime === 'process';
  return runtime !== 'simulation' || kind === 'builtin';
}
