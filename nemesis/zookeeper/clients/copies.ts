// Faults on the processes of a program.

import type { Nemesis, Strike } from '../../../harness/nemesis.js';
import type { Run } from '../../../harness/run.js';
import { sessionMsOf } from '../../../harness/workload.js';
import type { Copy } from '../../../systems/zookeeper/program/program.js';
import { missed } from '../../aim.js';
import type { ProgramFault } from './victim.js';
import { ambush, NOBODY, ON_PROGRAM, planVictim } from './victim.js';

/** The copy's packets are held until the signal has taken effect, or a busy lock would have changed hands by then. */
async function strikeCopy(
  run: Run,
  fault: ProgramFault,
  state: 'paused' | 'killed',
  [inflict, undo]: [(copy: Copy) => Promise<void>, (copy: Copy) => Promise<void>],
): Promise<Strike> {
  const struck = await ambush(run, fault, (packet, { copy }) => packet.program?.copy === copy);
  const copy = struck?.program.copies[struck.victim.copy - 1];
  if (!struck || !copy) return NOBODY;
  const wasRunning = copy.state === 'running';
  if (wasRunning) await inflict(copy);
  struck.rule.lift();
  if (!wasRunning || (copy as Copy).state !== state) return missed(`copy ${copy.number} was not running`);
  return {
    nodes: [],
    async heal() {
      await undo(copy);
      return { landed: true, evidence: `${state} the process with ${struck.description}` };
    },
  };
}

export const copyPause: Nemesis<ProgramFault> = {
  ...ON_PROGRAM,
  name: 'copy-pause',
  summary: 'freezes one copy of your program past its session timeout, as a long garbage collection does',
  plan(context) {
    const sessionMs = sessionMsOf(context.timing);
    return { ...planVictim(context), durationMs: context.random.integer(1.3 * sessionMs, 1.6 * sessionMs) };
  },
  strike: (fault, run) => strikeCopy(run, fault, 'paused', [(copy) => copy.pause(), (copy) => copy.resume()]),
};

export const copyKill: Nemesis<ProgramFault> = {
  ...ON_PROGRAM,
  name: 'copy-kill',
  summary: 'ends one copy of your program with kill -9, and starts it again, often while its old session lives',
  plan(context) {
    const sessionMs = sessionMsOf(context.timing);
    return { ...planVictim(context), durationMs: context.random.magnitude(0.1 * sessionMs, 1.3 * sessionMs) };
  },
  strike: (fault, run) => strikeCopy(run, fault, 'killed', [(copy) => copy.kill(), (copy) => copy.restart()]),
};
