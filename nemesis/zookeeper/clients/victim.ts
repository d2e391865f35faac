// Chooses whom a fault on a program strikes, and when.

import type { Fault, FaultContext } from '../../../harness/nemesis.js';
import type { PacketRule } from '../../../harness/net.js';
import type { Packet } from '../../../harness/packets.js';
import type { Run } from '../../../harness/run.js';
import type { Program } from '../../../systems/zookeeper/program/program.js';
import { programOf } from '../../../systems/zookeeper/program/program.js';
import type { ProgramSession } from '../../../systems/zookeeper/program/sessions.js';
import { missed } from '../../aim.js';

export interface ProgramFault extends Fault {
  /** A holder is a session that seems to hold a lock or to lead. */
  aim: 'holder' | 'anyone';
  /** From 0 to 1: which of several candidates. */
  pick: number;
}

/** A program may still be starting, or reconnecting after the last fault. */
const CANDIDATE_PATIENCE_TICKS = 25;
const WRITE_PATIENCE_TICKS = 3;

export const ON_PROGRAM = { onlyByName: true, strikesProgram: true };

export const NOBODY = missed('the program had no connected session');

export function planVictim({ random, turn }: FaultContext): Omit<ProgramFault, 'durationMs'> {
  return { aim: turn === 0 || random.chance(0.75) ? 'holder' : 'anyone', pick: random.fraction() };
}

function describeVictim({ id, copy, owned }: ProgramSession, { copies }: Program): string {
  const [path] = owned.keys();
  return `session ${id}${copies.length > 1 ? ` of copy ${copy}` : ''}${path ? `, which owned ${path}` : ''}`;
}

function candidates({ sessions, copies }: Program, aim: ProgramFault['aim']): ProgramSession[] {
  return (aim === 'holder' ? sessions.holders() : sessions.live).filter(
    ({ connection, copy }) => connection !== undefined && copies[copy - 1]?.state === 'running',
  );
}

/** Waits for a connected session that fits the aim. If nobody holds anything for a while, any session will do. */
export async function findVictim(run: Run, { aim, pick }: ProgramFault): Promise<ProgramSession | undefined> {
  const { tickMs } = run.cluster.timing;
  const choose = (wanted: ProgramFault['aim']): ProgramSession | undefined => {
    const program = programOf(run);
    const some = program ? candidates(program, wanted) : [];
    return some[Math.floor(pick * some.length)];
  };
  const isOver = (): boolean => programOf(run)?.copies.every(({ state }) => state === 'ended') ?? false;
  await run.time.poll(
    { everyMs: tickMs / 10, withinMs: CANDIDATE_PATIENCE_TICKS * tickMs },
    () => choose(aim) ?? isOver(),
  );
  return choose(aim) ?? choose('anyone');
}

export interface Ambush {
  program: Program;
  victim: ProgramSession;
  /** Who it was when it was struck. */
  description: string;
  rule: PacketRule;
}

/**
 * Holds the packets that `isHeld` says are a victim's. A holder is struck as it sends a write, if it soon does: it has
 * then decided that it holds the lock, and has yet to act on that. Its own znode's create or delete is no such write.
 */
export async function ambush(
  run: Run,
  fault: ProgramFault,
  isHeld: (packet: Packet, victim: ProgramSession, program: Program) => boolean,
): Promise<Ambush | undefined> {
  const standIn = await findVictim(run, fault);
  const program = programOf(run);
  if (!standIn || !program) return undefined;
  const { sessions } = program;
  let struck: Omit<Ambush, 'program' | 'rule'> | undefined;
  const strike = (victim: ProgramSession): NonNullable<typeof struck> => ({
    victim,
    description: describeVictim(victim, program),
  });
  const rule = run.cluster.links.hold({
    port: 'client',
    where(packet) {
      const sender = !struck && packet.type === 'CALL' ? sessions.of(packet) : undefined;
      const isWork =
        sender && sessions.changesOf(packet).some((each) => !each.isEphemeral && !sender.owned.has(each.path));
      if (isWork && candidates(program, fault.aim).includes(sender)) struck = strike(sender);
      return struck !== undefined && packet.program !== undefined && isHeld(packet, struck.victim, program);
    },
  });
  await run.time.within(WRITE_PATIENCE_TICKS * run.cluster.timing.tickMs, rule.struck);
  // The lock may have changed hands meanwhile.
  const present = candidates(program, fault.aim);
  struck ??= strike(present[Math.floor(fault.pick * present.length)] ?? standIn);
  return { ...struck, program, rule };
}

export const isOfSession = (packet: Packet, { id }: ProgramSession, { sessions }: Program): boolean =>
  sessions.idOf(packet) === id;
