import { existsSync } from 'node:fs';
import { InputError, NotApplicable } from '../../history/input-error.js';
import { lookUp } from '../../history/lookup.js';
import type { RuntimeName, TargetChoice } from '../../history/plan.js';
import { flagName } from '../../runs/options.js';
import type { RunOptions, TestOptions } from '../../runs/plan.js';
import { plan, settle } from '../../runs/plan.js';
import { prepare } from '../../runs/prepare.js';
import { isOpenSaf, TARGET_OPTIONS, targetFrom } from '../../runs/target-options.js';
import { runsOnJvm } from '../../systems/zookeeper/targets/resolve.js';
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
  const choice = targetFrom(
    (name) => (entry as Record<string, unknown>)[name],
    (name) => existing(file.resolve(name)),
  );
  if (choice) return choice;
  throw new InputError('This names no target.', `Give one of: ${TARGET_OPTIONS.map(flagName).join(', ')}.`);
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
    roll: undefined,
    ...(runsOnJvm(target) && { jvmArgs: [], logLevel: undefined }),
    ...(target.kind === 'file' && { settings: {} }),
  };
  const runtime = options.runtime === 'container' ? 'process' : options.runtime;
  try {
    await prepare(plan(settle({ ...options, ...(target.kind !== 'builtin' && standIn), runtime })));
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
export function findTargets(
  file: CampaignFile,
  targets: NamedTarget[],
  names: string[],
  place: Place,
): Promise<NamedTarget[]> {
  const find = (name: string): NamedTarget => {
    if (targets.length === 0) throw new InputError(`There is no target "${name}".`, 'Name it under `targets` first.');
    return lookUp('target', name, targets, (target) => target.name);
  };
  return Promise.all(names.map((name, at) => file.within([...place, at], () => find(name))));
}

export function runsIn(target: TargetChoice, runtime: RuntimeName): boolean {
  const { kind } = target;
  if (isOpenSaf(target)) return runtime === 'namespace';
  if (kind === 'image') return runtime === 'container';
  if (kind === 'connect') return runtime === 'process';
  return runtime !== 'simulation' || kind === 'builtin';
}
