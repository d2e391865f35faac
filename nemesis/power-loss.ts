import type { Nemesis } from '../harness/nemesis.js';
import { ANYONE, planAim, resolveAim } from './aim.js';
import { type Outage, outageOf } from './outage.js';

export const powerLoss: Nemesis<Outage> = {
  name: 'power-loss',
  summary: 'kills some or all nodes, and undoes the writes and renames that they had not synced',
  needs: ['disks'],
  plan(context) {
    const { random, timing, turn } = context;
    const aim = planAim(context, ANYONE);
    // Survivors repair a minority, so only the loss of all nodes tests that an acknowledged write was synced.
    if (turn % 2 === 0) aim.at = 'all';
    return { aim, durationMs: random.magnitude(timing.tickMs / 2, 10 * timing.tickMs) };
  },
  async strike({ aim }, { cluster, time }) {
    const nodes = await resolveAim(aim, cluster, time);
    const lostBytes = await cluster.cutPower(nodes);
    return outageOf(nodes, cluster, `in a power loss that took ${lostBytes} unsynced bytes`);
  },
};
