import type { Nemesis } from '../../../harness/nemesis.js';
import { sessionMsOf } from '../../../harness/workload.js';
import { endSession } from '../../../systems/zookeeper/program/end-session.js';
import type { ProgramFault } from './victim.js';
import { ambush, isOfSession, NOBODY, ON_PROGRAM, planVictim } from './victim.js';

export const sessionExpiry: Nemesis<ProgramFault> = {
  ...ON_PROGRAM,
  name: 'session-expiry',
  summary: 'ends one session of your program at once, and hides that from it while another takes over',
  goesFirst: true,
  plan(context) {
    const sessionMs = sessionMsOf(context.timing);
    return { ...planVictim(context), durationMs: context.random.integer(0.15 * sessionMs, 0.4 * sessionMs) };
  },
  async strike(fault, run) {
    const struck = await ambush(run, fault, isOfSession);
    if (!struck) return NOBODY;
    const { program, victim, description, rule } = struck;
    let landed = false;
    for (const node of run.cluster.nodes) landed ||= await endSession(run, victim, node);
    if (landed) program.sessions.lose(victim.id);
    return {
      nodes: [],
      async heal() {
        rule.lift();
        return { landed, evidence: landed ? `ended ${description}` : `no node would end ${description}` };
      },
    };
  },
};
