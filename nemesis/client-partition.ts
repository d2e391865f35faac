import type { Fault, Nemesis } from '../harness/nemesis.js';
import type { PacketFilter } from '../harness/packets.js';
import { sessionMsOf } from '../harness/workload.js';
import { type Aim, ANYONE, describeNodes, MISSED, planAim, resolveAim } from './aim.js';

export interface ClientPartition extends Fault {
  aim: Aim;
  /** With `replies`, requests take effect and their senders do not hear so, until it heals. */
  how: 'silent' | 'replies' | 'reset';
}

export const clientPartition: Nemesis<ClientPartition> = {
  name: 'client-partition',
  summary: 'cuts clients off from some or all nodes, from a moment to past a session timeout',
  onlyByName: true,
  plan(context) {
    const { random, timing, turn } = context;
    const aim = planAim(context, ANYONE);
    const sessionMs = sessionMsOf(timing);
    // Clients move to a node that they can reach, so only a cut from all of them makes sessions expire.
    if (turn % 2 === 0) {
      const durationMs = random.integer(1.3 * sessionMs, 1.5 * sessionMs);
      return { aim: { ...aim, at: 'all' }, how: random.pick(['silent', 'reset'] as const), durationMs };
    }
    const how = random.pick(['silent', 'replies', 'reset'] as const);
    return { aim, how, durationMs: random.magnitude(timing.tickMs / 2, sessionMs) };
  },
  async strike({ aim, how }, { cluster, time }) {
    const nodes = aim.at === 'all' ? cluster.nodes : await resolveAim(aim, cluster, time);
    if (nodes.length === 0) return MISSED;
    const replies: PacketFilter = { from: nodes, to: 'client' };
    const both: PacketFilter[] = [replies, { from: 'client', to: nodes }];
    const rule = cluster.net.block(how === 'replies' ? replies : both, how === 'reset' ? 'reset' : 'drop');
    return {
      nodes,
      async heal() {
        rule.lift();
        const effect = {
          silent: `held the traffic of ${rule.hits} streams`,
          replies: `held the replies of ${rule.hits} connections`,
          reset: `reset ${rule.hits} connections`,
        };
        return { landed: rule.hits > 0, evidence: `${effect[how]} between clients and ${describeNodes(nodes)}` };
      },
    };
  },
};
