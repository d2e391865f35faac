import type { Nemesis } from '../harness/nemesis.js';
import { ANYONE, describeNodes, planAim, resolveAim } from './aim.js';
import { type Outage, outageOf } from './outage.js';

export const restart: Nemesis<Outage> = {
  name: 'restart',
  summary: 'asks nodes to end, as a service manager does, and starts them again at once',
  plan: (context) => ({
    aim: planAim(context, ANYONE),
    durationMs: context.random.integer(0, 2 * context.timing.tickMs),
  }),
  async strike({ aim }, { cluster, time }) {
    const nodes = await resolveAim(aim, cluster, time);
    await Promise.all(nodes.map((node) => cluster.stop(node)));
    const forced = nodes.filter((node) => cluster.lastEnd(node).exit === 'SIGKILL');
    const how = `on SIGKILL, since ${describeNodes(forced)} did not end on request`;
    return outageOf(
      nodes,
      cluster,
      forced.length === 0 ? 'on request' : forced.length < nodes.length ? `on request or ${how}` : how,
    );
  },
};
