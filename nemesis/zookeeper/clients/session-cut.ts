import type { Nemesis } from '../../../harness/nemesis.js';
import type { Packet } from '../../../harness/packets.js';
import { sessionMsOf } from '../../../harness/workload.js';
import type { ProgramFault } from './victim.js';
import { ambush, isOfSession, NOBODY, ON_PROGRAM, planVictim } from './victim.js';

export const sessionCut: Nemesis<ProgramFault & { how: 'silent' | 'reset' }> = {
  ...ON_PROGRAM,
  name: 'session-cut',
  summary: 'cuts one session of your program off while the others work, for less or more than its timeout',
  goesFirst: true,
  plan(context) {
    const { random, timing, turn } = context;
    const sessionMs = sessionMsOf(timing);
    const durationMs = Math.round(
      sessionMs * (turn % 2 === 0 ? 1.3 + 0.3 * random.fraction() : 0.1 + 0.7 * random.fraction()),
    );
    return { ...planVictim(context), how: random.pick(['silent', 'reset'] as const), durationMs };
  },
  async strike(fault, run) {
    const struck = await ambush(run, fault, isOfSession);
    if (!struck) return NOBODY;
    const { program, victim, description, rule } = struck;
    const where = (packet: Packet): boolean => isOfSession(packet, victim, program);
    const reset = fault.how === 'reset' ? run.cluster.links.refuse({ port: 'client', where }) : undefined;
    return {
      nodes: [],
      async heal() {
        const landed = rule.hits + (reset?.hits ?? 0) > 0;
        rule.lift();
        reset?.lift();
        const end = program.sessions.live.includes(victim) ? '' : ', and it ended';
        return { landed, evidence: landed ? `cut off ${description}${end}` : `${description} sent nothing` };
      },
    };
  },
};
