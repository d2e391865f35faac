// The course of any test: its ensemble forms, and the load runs to a time limit, with quiet points on the way.

import type { Package } from '../../harness/package.js';
import { form, noteIfStuck } from '../../harness/serving.js';
import { Trouble } from '../../harness/trouble.js';
import type { NodeId } from '../../history/ids.js';
import type { NewPlan } from '../../history/plan.js';
import type { RunContext } from '../context.js';

const QUIET_POINT_TICKS = 40;
const INSPECTION_TICKS = 2;
const REST_PATIENCE_TICKS = 40;
const NO_QUORUM_LEFT = {
  cause: 'The load was ended early, because so many nodes kept exiting that no quorum was left.',
  nextStep: "Read those nodes' logs for why they do not start.",
};
/** A long run is judged from one quiet point to another, so these bound what is held in memory. */
const MOST_BETWEEN_QUIET_POINTS = { ms: 60_000, events: 100_000 };

export function formationPackage({ drive }: NewPlan): Package | undefined {
  return drive.kind === 'test' ? { setUp: (run) => form(run, run.cluster.nodes) } : undefined;
}

export function timeLimitPackage({ drive }: NewPlan, { enough }: RunContext): Package | undefined {
  return drive.kind === 'test'
    ? { last: (_, load) => load.time.within(drive.timeLimitMs - load.elapsedMs(), enough) }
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
    async run(run, load) {
      const { cluster, recorder } = run;
      const { tickMs } = cluster.timing;
      const stuck = new Set<NodeId>();
      const shortestMs = Math.max(Math.min(QUIET_POINT_TICKS * tickMs, drive.timeLimitMs / 4), 10 * tickMs);
      for (;;) {
        // Each holds the load up, so a long run compares less often than a short one.
        const dueInMs = Math.max(shortestMs, Math.min(load.elapsedMs() / 4, MOST_BETWEEN_QUIET_POINTS.ms));
        const [dueAtMs, dueAtIndex] = [
          load.elapsedMs() + dueInMs,
          recorder.lastIndex + MOST_BETWEEN_QUIET_POINTS.events,
        ];
        await load.time.sleep(shortestMs);
        while (load.elapsedMs() < dueAtMs - 1 && recorder.lastIndex < dueAtIndex) {
          await load.time.sleep(Math.min(10 * tickMs, dueAtMs - load.elapsedMs()));
        }
        const serving = await load.time.poll({ everyMs: 2 * tickMs }, async () => {
          if (load.faultsInForce > 0) return undefined;
          const roles = await Promise.all(cluster.nodes.map((node) => cluster.role(node)));
          const up = cluster.nodes.filter((_, at) => roles[at] !== 'none');
          // A node that never comes back must not keep the others from being read.
          const isOverdue = load.elapsedMs() > dueAtMs + MOST_BETWEEN_QUIET_POINTS.ms / 2;
          const exited = cluster.nodes.filter((node) => cluster.hasExited(node));
          if (isOverdue && up.length === 0 && 2 * exited.length >= cluster.nodes.length)
            throw new Trouble(NO_QUORUM_LEFT);
          return (up.length === cluster.nodes.length || (isOverdue && up.length > 0)) && up;
        });
        // At the end of a long run, what led to that would be forgotten.
        for (const node of cluster.nodes.filter((each) => !serving?.includes(each) && !stuck.has(each))) {
          if (run.running || cluster.state(node) !== 'running' || load.faultsInForce > 0) continue;
          await load.holdBack(async () => {
            if (await noteIfStuck(run, node)) stuck.add(node);
          });
        }
        // A part can end only where the tree is at rest, which takes until abandoned sessions have expired.
        await load.compareReplicas(
          serving,
          load.elapsedMs() > MOST_BETWEEN_QUIET_POINTS.ms ? REST_PATIENCE_TICKS * tickMs : tickMs,
        );
      }
    },
  };
}
