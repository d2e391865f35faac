import type { Nemesis } from '../../../harness/nemesis.js';
import type { Packet } from '../../../harness/packets.js';
import { sessionMsOf } from '../../../harness/workload.js';
import { programOf } from '../../../systems/zookeeper/program/program.js';
import type { ProgramFault } from './victim.js';
import { findVictim, NOBODY, ON_PROGRAM, planVictim } from './victim.js';

export const lateWrite: Nemesis<ProgramFault> = {
  ...ON_PROGRAM,
  name: 'late-write',
  summary: 'keeps one write of your program back, and delivers it when its sender may have moved on',
  plan(context) {
    const sessionMs = sessionMsOf(context.timing);
    // A client gives up on a connection after two thirds of its timeout.
    return { ...planVictim(context), durationMs: context.random.integer(0.4 * sessionMs, 1.1 * sessionMs) };
  },
  async strike(fault, run) {
    const sessions = (await findVictim(run, fault)) && programOf(run)?.sessions;
    if (!sessions) return NOBODY;
    let write: Packet | undefined;
    const isAimedAt = (packet: Packet): boolean => {
      const holders = fault.aim === 'holder' ? sessions.holders() : [];
      return holders.length === 0 || holders.some(({ id }) => id === sessions.idOf(packet));
    };
    const rule = run.cluster.links.hold({
      type: 'CALL',
      where(packet) {
        if (!write && sessions.changesOf(packet).length > 0 && isAimedAt(packet)) write = packet;
        return packet === write;
      },
    });
    return {
      nodes: [],
      async heal() {
        rule.lift();
        if (!write) return { landed: false, evidence: 'the program sent no write' };
        const what = `a ${write.operation} of ${sessions.changesOf(write)[0]?.path}`;
        return { landed: true, evidence: `kept back ${what} by session ${write.session}` };
      },
    };
  },
};
