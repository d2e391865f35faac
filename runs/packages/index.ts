import { runCheckers } from '../../checkers/run/index.js';
import type { Package } from '../../harness/package.js';
import type { NewPlan } from '../../history/plan.js';
import type { RunContext } from '../context.js';
import { systemOf } from '../context.js';
import { accidentsPackage } from './accidents.js';
import { formationPackage, inspectionsPackage, quietPointsPackage, timeLimitPackage } from './course.js';
import { faultsPackage } from './faults.js';
import { knownBugsPackage } from './known-bugs.js';
import { outageLimitPackage } from './outage-limit.js';
import { preloadPackage } from './preload.js';
import { programPackage } from './program.js';
import { libraryPackage } from './program-library.js';
import { scenarioPackage } from './scenario.js';
import { upgradePackage } from './upgrade.js';
import { workloadPackage } from './workload.js';

/** Gives a package if the plan asks for one. */
export type PackageMaker = (plan: NewPlan, context: RunContext) => Package | undefined;

/** In the order of their hooks. Those marked `acts` are left out of judging, which must work without a user's code. */
const PACKAGES: [PackageMaker, 'acts'?][] = [
  [formationPackage],
  [preloadPackage],
  [workloadPackage, 'acts'],
  [outageLimitPackage],
  [upgradePackage],
  [timeLimitPackage],
  [faultsPackage, 'acts'],
  [quietPointsPackage],
  [inspectionsPackage],
  [libraryPackage],
  [programPackage],
  [scenarioPackage],
  [knownBugsPackage],
  [accidentsPackage],
];

export function packagesFor(plan: NewPlan, context: RunContext, use: 'running' | 'judging'): Package[] {
  const standing = systemOf(plan, context)?.standing?.(plan) ?? [];
  const asked = PACKAGES.flatMap(([make, acts]) => (acts && use === 'judging' ? [] : (make(plan, context) ?? [])));
  return [...standing, { checkers: runCheckers }, ...asked];
}
