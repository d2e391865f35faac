import type { Nemesis } from '../harness/nemesis.js';
import { ANYONE, planAim, planDuration, resolveAim } from './aim.js';
import { type Outage, outageOf } from './outage.js';

export const kill: Nemesis<Outage> = {
  name: 'kill',
  summary: 'ends nodes with kill -9, and starts them again later',
  // Peers notice a death at once, so half the usual time is enough for an election.
  plan: (context) => ({ aim: planAim(context, ANYONE), durationMs: Math.round(planDuration(context) / 2) }),
  async strike({ aim }, { cluster, time }) {
    const nodes = await resolveAim(aim, cluster, time);
    await Promise.all(nodes.map((node) => cluster.kill(node)));
    return outageOf(nodes, cluster, 'on SIGKILL');
  },
};
