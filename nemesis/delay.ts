import type { Fault, Nemesis } from '../harness/nemesis.js';
import type { PacketFilter } from '../harness/packets.js';
import { duration } from '../history/format.js';
import { type Aim, describeNodes, MISSED, planAim, resolveAim } from './aim.js';

export interface Delay extends Fault {
  aim: Aim;
  direction: 'in' | 'out' | 'both';
  /** Whether it strikes the nodes' links to their clients, and not those to their peers. */
  clients: boolean;
  delayMs: number;
}

export const delay: Nemesis<Delay> = {
  name: 'delay',
  summary: 'delays traffic into or out of nodes, from slightly to past a session timeout, keeping its order',
  needs: ['peer-links', 'proxy'],
  plan(context) {
    const { random, timing, nodes } = context;
    const givenUpMs = timing.syncLimit * timing.tickMs;
    // Half are long enough for a session to expire, yet too short for the ensemble to give up on the link.
    const delayMs = random.chance(0.5)
      ? random.integer(0.4 * givenUpMs, 0.85 * givenUpMs)
      : random.magnitude(timing.tickMs / 20, 1.5 * givenUpMs);
    return {
      aim: planAim(context, ['leader', 'leader', 'follower', 'all']),
      direction: random.pick(['in', 'out', 'both'] as const),
      clients: nodes.length === 1 || random.chance(0.15),
      delayMs,
      // Clients that wait for one slow answer must still meet the delay with their next request.
      durationMs: 2 * delayMs + random.integer(0.5 * givenUpMs, givenUpMs),
    };
  },
  async strike({ aim, direction, clients, delayMs }, { cluster, time }) {
    const nodes = await resolveAim(aim, cluster, time);
    if (nodes.length === 0) return MISSED;
    const others = clients ? 'client' : cluster.roster.everyone;
    const inward: PacketFilter = { from: others, to: nodes };
    const outward: PacketFilter = { from: nodes, to: others };
    const rule = cluster.net.delay({ in: inward, out: outward, both: [inward, outward] }[direction], delayMs);
    return {
      nodes,
      async heal() {
        rule.lift();
        const way = { in: 'into', out: 'out of', both: 'into and out of' }[direction];
        const packets = `${rule.hits} ${clients ? 'client' : 'peer'} packets ${way} ${describeNodes(nodes)}`;
        return { landed: rule.hits > 0, evidence: `delayed ${packets} by ${duration(delayMs)}` };
      },
    };
  },
};
