import type { Nemesis } from '../harness/nemesis.js';
import { ANYONE, describeNodes, MISSED, planAim, planDuration, resolveAim } from './aim.js';
import type { Outage } from './outage.js';

export interface Move extends Outage {
  /** While the node is down its name does not resolve at all, as that of a pod does not. */
  hidesName: boolean;
}

export const move: Nemesis<Move> = {
  name: 'move',
  summary: 'ends nodes, and brings them back at other addresses under their old names (--runtime namespace)',
  needs: ['addresses'],
  plan: (context) => ({
    aim: planAim(context, ANYONE),
    hidesName: context.random.chance(0.5),
    durationMs: Math.round(planDuration(context) / 2),
  }),
  async strike({ aim, hidesName }, { cluster, time }) {
    const nodes = (await resolveAim(aim, cluster, time)).sort((a, b) => a - b);
    if (nodes.length === 0) return MISSED;
    const { names } = cluster;
    const addresses = (): Promise<(string | undefined)[]> => Promise.all(nodes.map((node) => names.resolve(node)));
    const before = await addresses();
    // A server may give up, with good reason, if another fault starts it while it has no name.
    const release = await cluster.holdDown(nodes);
    const hidden = hidesName ? nodes.map((node) => names.hide(node)) : [];
    for (const node of nodes) names.move(node);
    return {
      nodes,
      async heal() {
        for (const rule of hidden) rule.lift();
        const after = await addresses();
        release();
        await Promise.all(nodes.map((node) => cluster.start(node)));
        const change = `${before.join(', ')}, ${hidesName ? 'then to nothing, ' : ''}and then to ${after.join(', ')}`;
        return {
          landed: after.every((address, at) => address !== undefined && address !== before[at]),
          evidence: `${describeNodes(nodes)} resolved to ${change}`,
        };
      },
    };
  },
};
