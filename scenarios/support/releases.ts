// Which releases a scenario says have its bug.

import { compareVersions } from '../../systems/zookeeper/targets/releases.js';
import type { Scenario } from './scenario.js';

/** The first release with the fix on each line, oldest first. */
export function fixesOf({ fixedIn, affected, control }: Scenario): string[] {
  if (fixedIn) return fixedIn.toSorted(compareVersions);
  const [broken, sound] = [affected.zookeeper, control?.zookeeper];
  // A control may also be a release from before the bug, or the same release with a setting.
  return broken && sound && compareVersions(sound, broken) > 0 ? [sound] : [];
}

const lineOf = (release: string): string => release.split('.', 2).join('.');

/** A change that reached these releases is in the later ones of their lines, and in every line after the last. */
function includes(release: string, changedIn: readonly string[]): boolean {
  const newest = changedIn.toSorted(compareVersions).at(-1);
  return changedIn.some(
    (first) => (first === newest || lineOf(first) === lineOf(release)) && compareVersions(release, first) >= 0,
  );
}

export function standingOf(scenario: Scenario, release: string): 'affected' | 'fixed' | 'unaffected' {
  if (scenario.cameIn && !includes(release, scenario.cameIn)) return 'unaffected';
  return includes(release, fixesOf(scenario)) ? 'fixed' : 'affected';
}

/** The fix that concerns a user of this release: that of its own line, or else the next, or else the latest. */
export function fixFor(scenario: Scenario, release: string): string | undefined {
  const fixes = fixesOf(scenario);
  return fixes.find((fix) => compareVersions(fix, `${lineOf(release)}.0`) >= 0) ?? fixes.at(-1);
}

/** The fixed release, or else the setting that avoids the bug. */
export function remedyFor(scenario: Scenario, release: string): string {
  const fix = fixFor(scenario, release);
  const settings = Object.entries(scenario.control?.settings ?? {}).map((entry) => entry.join('='));
  if (fix) return `fixed in ${fix}`;
  return settings.length > 0 ? `no fix yet; ${settings.join(' and ')} avoids it` : 'no fix yet';
}
