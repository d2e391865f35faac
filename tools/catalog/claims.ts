// What a scenario says of its bug. This comes after the checkers' verdict, and never changes it.

import type { Result } from '../../history/result.js';
import { fixesOf, fixFor } from '../../scenarios/support/releases.js';
import type { Scenario } from '../../scenarios/support/scenario.js';

export type Symptoms = Pick<Scenario, 'anomaly' | 'alsoShowsAs'>;

/** A finding in a run whose staging broke off is true, but may be of another bug. */
export function reproduces({ anomaly, alsoShowsAs = [] }: Symptoms, { anomalies, isStaged }: Result): boolean {
  return isStaged === true && anomalies.some(({ type }) => type === anomaly || alsoShowsAs.includes(type));
}

/** Undefined for a bug that is not ZooKeeper's. */
export function describeFixes(scenario: Scenario): string | undefined {
  return scenario.affected.zookeeper && (fixesOf(scenario).join(', ') || 'none yet');
}

export function describeFixFor(scenario: Scenario, release: string | undefined): string | undefined {
  return (release && fixFor(scenario, release)) || describeFixes(scenario);
}

/** Such as `3.9.4`, or `3.9.6, the parent is idle`. */
export function describeControl({ control }: Scenario): string | undefined {
  if (!control) return undefined;
  const settings = Object.entries(control.settings ?? {}).map((entry) => entry.join('='));
  return [control.client ?? control.zookeeper ?? 'our own server', ...settings, control.harmless]
    .filter(Boolean)
    .join(', ');
}
