import type { NodeId } from '../../history/ids.js';
import type { Time } from '../time.js';
import type { Run } from './run.js';

/**
 * Keeps trying a write through one node. A workload's clients may all be idle, or all be waiting on a dead node, so
 * only this shows that a gap in the writes was the ensemble's.
 */
export async function pulse({ cluster, clients }: Run, node: NodeId, time: Time): Promise<never> {
  const client = clients.make(`pulse-${node}`);
  for (;;) {
    await time.sleep(cluster.timing.tickMs / 4);
    if (client.node !== undefined) await client.barrier();
    else if (cluster.nodes.includes(node)) await (client.session ? client.resume(node) : client.connect(node));
  }
}
