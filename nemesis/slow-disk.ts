import type { Fault, Nemesis } from '../harness/nemesis.js';
import type { FileOperation } from '../harness/runtime.js';
import { duration } from '../history/format.js';
import { type Aim, ANYONE, describeNodes, MISSED, planAim, planDuration, resolveAim } from './aim.js';

export const slowDisk: Nemesis<Fault & { aim: Aim; operation: FileOperation; delayMs: number }> = {
  name: 'slow-disk',
  summary: 'delays each fsync or write of nodes, from slightly to past a session timeout',
  needs: ['disks'],
  plan(context) {
    const { random, timing } = context;
    return {
      aim: planAim(context, ANYONE),
      operation: random.pick(['sync', 'sync', 'write'] as const),
      delayMs: random.magnitude(timing.tickMs / 20, 1.5 * timing.syncLimit * timing.tickMs),
      durationMs: planDuration(context),
    };
  },
  async strike({ aim, operation, delayMs }, { cluster, time }) {
    const nodes = await resolveAim(aim, cluster, time);
    if (nodes.length === 0) return MISSED;
    const rules = nodes.map((node) =>
      cluster.addDiskRule(node, {
        roles: ['log', 'snapshot', 'epoch'],
        operations: [operation],
        effect: { kind: 'delay', ms: delayMs },
      }),
    );
    return {
      nodes,
      async heal() {
        for (const rule of rules) rule.lift();
        const hits = rules.reduce((sum, rule) => sum + rule.hits(), 0);
        const evidence = `delayed ${hits} ${operation}s on ${describeNodes(nodes)} by ${duration(delayMs)}`;
        return { landed: hits > 0, evidence };
      },
    };
  },
};
