import { groupBy } from '../history/collections.js';
import { InputError } from '../history/input-error.js';
import type { TargetChoice } from '../history/plan.js';
import type { Verdict } from '../history/result.js';
import type { RunOptions } from '../runs/plan.js';
import type { LoadedScenario } from '../runs/scenarios.js';
import { describeFixes } from '../tools/catalog/claims.js';
import type { Comparison } from '../tools/catalog/comparison.js';
import { changeOf, verdictOfUpgrade, worstChangesFirst } from '../tools/catalog/comparison.js';
import { throwIfAllRefused } from '../tools/catalog/verdicts.js';
import { plain, printJson, printSummary, printTable } from './output.js';
import { holdTrial, reportOf, trialAsJson } from './trials.js';

/** Tries each bug on a target and on the release that it would be upgraded to, and prints what changes. */
export async function compareReleases(
  scenarios: readonly LoadedScenario[],
  options: RunOptions & { target: TargetChoice },
  { upgradeTo, passes, json }: { upgradeTo: string; passes: number; json: boolean | undefined },
): Promise<Verdict> {
  const ofZooKeeper = scenarios.filter(({ affected }) => affected.zookeeper && !affected.client);
  if (ofZooKeeper.length === 0) {
    const ids = scenarios.map(({ id }) => id).join(', ');
    throw new InputError(`${ids} is not a bug of a release of ZooKeeper's server.`, 'Leave out --upgrade-to.');
  }
  const comparisons: Comparison[] = [];
  for (const [at, scenario] of ofZooKeeper.entries()) {
    const bug = `${scenario.id} (${at + 1} of ${ofZooKeeper.length})`;
    const before = await holdTrial(scenario, options, { name: `${bug} before the upgrade`, passes });
    const upgraded = { ...options, target: { kind: 'release', version: upgradeTo } } as const;
    const after = await holdTrial(scenario, upgraded, { name: `${bug} on ${upgradeTo}`, passes });
    comparisons.push({ scenario, before, after, change: changeOf(before, after) });
    // A target that cannot be had would only be refused again for each bug.
    if (comparisons.length === 1) for (const trial of [before, after]) throwIfAllRefused([trial]);
  }
  const sorted = worstChangesFirst(comparisons);
  const rows = sorted.map(({ scenario, change, before, after }) => {
    const { id: name, title: symptom } = scenario;
    const fixed = describeFixes(scenario);
    if (json) printJson({ name, symptom, fixed, change, before: trialAsJson(before), after: trialAsJson(after) });
    return [name, change, fixed ?? '-', symptom, reportOf(after.outcome === 'reproduced' ? after : before) ?? '-'];
  });
  if (!json) printTable([['BUG', 'CHANGE', 'FIXED IN', 'SYMPTOM', 'EVIDENCE'], ...rows]);
  const counts = [...groupBy(sorted, ({ change }) => change)].map(([change, { length }]) => `${length} ${change}`);
  printSummary(`An upgrade to ${upgradeTo}: ${counts.join(', ')}`, json);
  if (comparisons.some(({ before, after }) => before.runs.length + after.runs.length > 0)) {
    return verdictOfUpgrade(comparisons);
  }
  console.error(plain(`No run could be made, so nothing was compared. ${comparisons[0]?.before.remark}`));
  return 'unknown';
}
