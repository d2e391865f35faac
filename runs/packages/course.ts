// The course of any test: its ensemble forms, and the load runs to a time limit, with quiet points on the way.

import type { Package } from '../../harness/package.js';
import { form } from '../../harness/serving.js';
import type { NewPlan } from '../../history/plan.js';
import type { RunContext } from '../context.js';

const QUIET_POINT_TICKS = 40;
const INSPECTION_TICKS = 2;

export function formationPackage({ drive }: NewPlan): Package | undefined {
  return drive.kind === 'test' ? { setUp: (run) => form(run, run.cluster.nodes) } : undefined;
}

export function timeLimitPackage({ drive }: NewPlan, { enough, sparesRestarts }: RunContext): Package | undefined {
  return drive.kind === 'test'
    ? { sparesRestarts, last: (_, load) => load.time.within(drive.timeLimitMs - load.elapsedMs(), enough) }
    : undefined;
}

export function inspectionsPackage({ drive }: NewPlan): Package | undefined {
  if (drive.kind !== 'test') return undefined;
  return {
    async run({ cluster }, load) {
      for (;;) {
        await load.time.sleep(INSPECTION_TICKS * cluster.timing.tickMs);
        await load.inspect();
      }
    },
  };
}

/** Most bugs leave one wrong replica, which a later snapshot may repair before the run ends. */
export function quietPointsPackage({ drive }: NewPlan): Package | undefined {
  if (drive.kind !== 'test') return undefined;
  return {
    async run({ cluster }, load) {
      const { tickMs } = cluster.timing;
      const shortestMs = Math.max(Math.min(QUIET_POINT_TICKS * tickMs, drive.timeLimitMs / 4), 10 * tickMs);
      for (;;) {
        // Data grows, so long runs compare less and less often.
        await load.time.sleep(Math.max(shortestMs, load.elapsedMs() / 4));
        await load.time.poll({ everyMs: 2 * tickMs }, async () => {
          if (load.faultsInForce > 0) return false;
          return !(await Promise.all(cluster.nodes.map((node) => cluster.role(node)))).includes('none');
        });
        await load.compareReplicas();
      }
    },
  };
}
