// What a scenario says of its bug. This comes after the checkers' verdict, and never changes it.

import type { Result } from '../../history/result.js';
import type { Scenario } from '../../scenarios/support/scenario.js';
import { compareVersions } from '../../systems/zookeeper/targets/releases.js';

export type Symptoms = Pick<Scenario, 'anomaly' | 'alsoShowsAs'>;

/** A finding in a run whose staging broke off is true, but may be of another bug. */
export function reproduces({ anomaly, alsoShowsAs = [] }: Symptoms, { anomalies, isStaged }: Result): boolean {
  return isStaged === true && anomalies.some(({ type }) => type === anomaly || alsoShowsAs.includes(type));
}

/** The first release with the fix on each line, oldest first. */
function fixesOf({ fixedIn, affected, control }: Scenario): string[] {
  if (fixedIn) return fixedIn.toSorted(compareVersions);
  const [broken, sound] = [affected.zookeeper, control?.zookeeper];
  // A control may also be a release from before the bug, or the same release with a setting.
  return broken && sound && compareVersions(sound, broken) > 0 ? [sound] : [];
}

/** Undefined for a bug that is not ZooKeeper's. */
export function describeFixes(scenario: Scenario): string | undefined {
  return scenario.affected.zookeeper && (fixesOf(scenario).join(', ') || 'none yet');
}

/** The fix that concerns a user of this release: that of its own line, or else the next, or else the latest. */
export function describeFixFor(scenario: Scenario, release: string | undefined): string | undefined {
  if (release === undefined) return describeFixes(scenario);
  const fixes = fixesOf(scenario);
  const lineStart = release.split('.', 2).concat('0').join('.');
  return fixes.find((fix) => compareVersions(fix, lineStart) >= 0) ?? fixes.at(-1) ?? describeFixes(scenario);
}

/** Such as `3.9.4`, or `3.9.6, the parent is idle`. */
export function describeControl({ control }: Scenario): string | undefined {
  if (!control) return undefined;
  const settings = Object.entries(control.settings ?? {}).map((entry) => entry.join('='));
  return [control.zookeeper ?? 'our own server', ...settings, control.harmless].filter(Boolean).join(', ');
}
