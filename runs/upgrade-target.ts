import type { Target } from '../harness/target.js';
import { parseRelease, within } from '../harness/targets/releases.js';
import { InputError } from '../history/input-error.js';
import type { TargetChoice } from '../history/plan.js';
import { runsOnJvm } from './combinations.js';
import { resolveTarget, type TargetOptions } from './targets.js';

/** The release to upgrade to from `first`, on the same runtime and with the same JVM arguments. */
export async function upgradeTarget(
  version: string,
  first: { choice: TargetChoice; target: Target },
  options: TargetOptions,
): Promise<Target> {
  const release = parseRelease(version);
  const { name, version: firstVersion = '' } = first.target.subject;
  if (!runsOnJvm(first.choice)) {
    throw new InputError(`Upgrades are not supported for ${name}.`, 'Start from a release, with --zookeeper VERSION.');
  }
  // These take their leader's list of members, and would dial around the proxy if another release led.
  const preview = [firstVersion, release].find((candidate) => within(candidate, '3.5.0', '3.5.4'));
  if (preview)
    throw new InputError(`The preview release ${preview} cannot be part of an upgrade.`, 'Use 3.5.4 or later.');
  return beside(await resolveTarget({ kind: 'release', version: release }, options), first.target);
}

/** `target`, with its nodes told of the release that runs beside them, if there is one. */
export function beside(target: Target, other: Target | undefined): Target {
  if (!other) return target;
  return { ...target, launch: (layout) => target.launch({ ...layout, otherVersion: other.subject.version }) };
}
