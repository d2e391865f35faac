import { outageChecker } from '../../checkers/zookeeper/availability/index.js';
import type { Package } from '../../harness/package.js';
import type { Time } from '../../harness/time.js';
import type { NodeId } from '../../history/ids.js';
import type { NewPlan } from '../../history/plan.js';
import type { ZooKeeperRun } from '../../systems/zookeeper/client/clients.js';
import { optionOf } from '../options.js';

/**
 * Keeps trying a write through one node. A workload's clients may all be idle, or all be waiting on a dead node, so
 * only this shows that a gap in the writes was the ensemble's.
 */
async function pulse({ cluster, clients }: ZooKeeperRun, node: NodeId, time: Time): Promise<never> {
  const client = clients.make(`pulse-${node}`);
  for (;;) {
    await time.sleep(cluster.timing.tickMs / 4);
    if (client.node !== undefined) await client.barrier();
    else if (cluster.nodes.includes(node)) await (client.session ? client.resume(node) : client.connect(node));
  }
}

export function outageLimitPackage(plan: NewPlan): Package<ZooKeeperRun> | undefined {
  const limitMs = optionOf(plan, 'maxOutageMs');
  if (limitMs === undefined) return undefined;
  return {
    run: (run, { time }) =>
      Promise.all(run.cluster.roster.everyone.map((node) => time.untilStopped(pulse(run, node, time)))),
    checkers: [outageChecker(limitMs)],
  };
}
