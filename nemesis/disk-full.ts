import type { Fault, Nemesis } from '../harness/nemesis.js';
import type { FileOperation } from '../harness/runtime.js';
import { type Aim, ANYONE, describeNodes, MISSED, planAim, planDuration, resolveAim } from './aim.js';

export interface DiskFull extends Fault {
  aim: Aim;
  /** A full disk may or may not have room for an empty file. */
  operations: FileOperation[];
  /** How many of those operations still find room. */
  room: number;
}

/** A server that gives up does so soon after the error. */
const GIVING_UP_TICKS = 2;

export const diskFull: Nemesis<DiskFull> = {
  name: 'disk-full',
  summary: 'fails the writes of nodes with "no space left", then makes room and starts those that exited',
  needs: ['disks'],
  plan: (context) => ({
    aim: planAim(context, ANYONE),
    operations: context.random.pick<FileOperation[]>([['write'], ['write', 'open']]),
    room: context.random.integer(0, 3),
    durationMs: planDuration(context),
  }),
  async strike({ aim, operations, room }, { cluster, time }) {
    const nodes = await resolveAim(aim, cluster, time);
    if (nodes.length === 0) return MISSED;
    const effect = { kind: 'fail', error: 'ENOSPC' } as const;
    const rules = nodes.map((node) =>
      cluster.addDiskRule(node, { roles: ['log', 'snapshot', 'epoch'], operations, skip: room, effect }),
    );
    return {
      nodes,
      async heal() {
        for (const rule of rules) rule.lift();
        await time.sleep(GIVING_UP_TICKS * cluster.timing.tickMs);
        // A node that another fault took down is that fault's to start.
        const exited = nodes.filter((node) => cluster.hasExited(node));
        await Promise.all(exited.map((node) => cluster.start(node)));
        const hits = rules.reduce((sum, rule) => sum + rule.hits(), 0);
        const outcome = exited.length > 0 ? `, and ${describeNodes(exited)} exited` : '';
        return { landed: hits > 0, evidence: `${hits} writes found no room on ${describeNodes(nodes)}${outcome}` };
      },
    };
  },
};
