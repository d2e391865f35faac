import type { Fault, Nemesis } from '../../../harness/nemesis.js';
import type { Packet } from '../../../harness/packets.js';
import { programOf } from '../../../systems/zookeeper/program/program.js';
import { findVictim, NOBODY, ON_PROGRAM } from './victim.js';

const WAIT_TICKS = 4;

/** It waits for an ephemeral create first if `prefersCreate`: a client that repeats one waits behind its own znode. */
export const lostReply: Nemesis<Fault & { prefersCreate: boolean }> = {
  ...ON_PROGRAM,
  name: 'lost-reply',
  summary: 'resets a connection of your program in place of the reply to a write that took effect',
  plan: ({ timing, turn }) => ({ prefersCreate: turn % 2 === 0, durationMs: WAIT_TICKS * timing.tickMs }),
  async strike(fault, run) {
    const sessions = (await findVictim(run, { ...fault, aim: 'anyone', pick: 0 })) && programOf(run)?.sessions;
    if (!sessions) return NOBODY;
    let takesAny = !fault.prefersCreate;
    let reply: Packet | undefined;
    const rule = run.cluster.links.cutAt({
      type: 'REPLY',
      where(packet) {
        if (sessions.changesOf(packet).some(({ isEphemeral }) => takesAny || isEphemeral)) reply ??= packet;
        return packet === reply;
      },
    });
    await run.time.within(takesAny ? 0 : fault.durationMs, rule.struck);
    takesAny = true;
    return {
      nodes: [],
      async heal() {
        rule.lift();
        if (!reply || rule.hits === 0) return { landed: false, evidence: 'no write of the program took effect' };
        const what = `a ${reply.operation} of ${sessions.changesOf(reply)[0]?.path}`;
        return { landed: true, evidence: `lost the reply to ${what} by session ${reply.session}` };
      },
    };
  },
};
