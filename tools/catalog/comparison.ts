// What an upgrade changes, from the trials of each bug on the release before it and the release after.

import type { Verdict } from '../../history/result.js';
import type { Scenario } from '../../scenarios/support/scenario.js';
import type { Trial } from './trial.js';

export type UpgradeChange = 'gained' | 'kept' | 'inconclusive' | 'fixed' | 'absent';

const WORST_FIRST: UpgradeChange[] = ['gained', 'kept', 'inconclusive', 'fixed', 'absent'];
/** Data that is silently wrong comes before a server that is down, and that before all else. */
const GRAVEST_FIRST = ['lost-write', 'diverged-replica', 'orphaned-ephemeral', 'failed-restart'];

export interface Comparison {
  scenario: Scenario;
  change: UpgradeChange;
  before: Trial;
  after: Trial;
}

/** A release that lacks what a bug needs does not have that bug. */
export function changeOf(before: Trial, after: Trial): UpgradeChange {
  if ([before, after].some(({ outcome, isUntried }) => outcome === 'inconclusive' || isUntried)) return 'inconclusive';
  if (after.outcome === 'reproduced') return before.outcome === 'reproduced' ? 'kept' : 'gained';
  return before.outcome === 'reproduced' ? 'fixed' : 'absent';
}

export function worstChangesFirst(comparisons: readonly Comparison[]): Comparison[] {
  // `>>> 0` makes the -1 of an anomaly that is not listed the largest number, so that it comes last.
  const gravity = ({ scenario }: Comparison): number => GRAVEST_FIRST.indexOf(scenario.anomaly) >>> 0;
  return comparisons.toSorted(
    (a, b) => WORST_FIRST.indexOf(a.change) - WORST_FIRST.indexOf(b.change) || gravity(a) - gravity(b),
  );
}

/** An upgrade is invalid if it gains a bug. Those that it keeps are no reason to stay behind. */
export function verdictOfUpgrade(comparisons: readonly Comparison[]): Verdict {
  const changes = comparisons.map(({ change }) => change);
  return changes.includes('gained') ? 'invalid' : changes.includes('inconclusive') ? 'unknown' : 'valid';
}
