import type { Cluster } from '../harness/cluster.js';
import type { Fault, Strike } from '../harness/nemesis.js';
import type { NodeId } from '../history/ids.js';
import { type Aim, describeNodes, MISSED } from './aim.js';

export interface Outage extends Fault {
  aim: Aim;
}

/** The strike of a fault that has ended these nodes. Healing starts them again. */
export function outageOf(nodes: NodeId[], cluster: Cluster, how: string): Strike {
  if (nodes.length === 0) return MISSED;
  const landed = nodes.every((node) => cluster.state(node) === 'down');
  return {
    nodes,
    async heal() {
      await Promise.all(nodes.map((node) => cluster.start(node)));
      return { landed, evidence: `${describeNodes(nodes)} ${landed ? 'ended' : 'did not end'} ${how}` };
    },
  };
}
