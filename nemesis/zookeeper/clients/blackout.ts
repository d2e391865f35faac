import type { Fault, Nemesis } from '../../../harness/nemesis.js';
import { sessionMsOf } from '../../../harness/workload.js';
import { outageOf } from '../../outage.js';

/** Servers give each session its whole timeout anew when they return, so it outlives what its client believes of it. */
export const blackout: Nemesis<Fault> = {
  name: 'blackout',
  summary: 'kills every node, and starts them again after more than a session timeout',
  onlyByName: true,
  plan: ({ random, timing }) => ({ durationMs: random.integer(1.1 * sessionMsOf(timing), 1.8 * sessionMsOf(timing)) }),
  async strike(_, { cluster }) {
    const nodes = cluster.nodes.filter((node) => cluster.state(node) === 'running');
    await Promise.all(nodes.map((node) => cluster.kill(node)));
    return outageOf(nodes, cluster, 'on SIGKILL');
  },
};
