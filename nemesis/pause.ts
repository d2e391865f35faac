import type { Fault, Nemesis } from '../harness/nemesis.js';
import { type Aim, ANYONE, describeNodes, MISSED, planAim, planDuration, resolveAim } from './aim.js';

export const pause: Nemesis<Fault & { aim: Aim }> = {
  name: 'pause',
  summary: 'freezes nodes, as a long garbage collection does',
  plan: (context) => ({ aim: planAim(context, ANYONE), durationMs: planDuration(context) }),
  async strike({ aim, durationMs }, { cluster, time }) {
    const nodes = await resolveAim(aim, cluster, time);
    if (nodes.length === 0) return MISSED;
    await Promise.all(nodes.map((node) => cluster.pause(node)));
    const answered = new Set<number>();
    for (const node of nodes) void cluster.role(node).then((role) => role !== 'none' && answered.add(node));
    return {
      nodes,
      async heal() {
        const landed = answered.size === 0;
        const evidence = landed
          ? `${describeNodes(nodes)} left a probe unanswered for up to ${durationMs} ms`
          : `${describeNodes([...answered])} still answered a probe`;
        await Promise.all(nodes.map((node) => cluster.resume(node)));
        return { landed, evidence };
      },
    };
  },
};
