import { NANOSECONDS_PER_MS, type NoteEvent } from '../../history/event.js';
import { type Checker, type History, notesOf } from '../../history/history.js';
import type { NodeId } from '../../history/ids.js';
import { majorityOf } from '../../history/ids.js';
import type { Anomaly, Doubt } from '../../history/result.js';
import { append } from '../collections.js';
import { livesOf, mishapOf, type NodeLife } from './exits.js';
import { membersAt } from './members.js';
import { nodeFinding } from './sentences.js';
import { type TimedFinding, weighStalls } from './stalls.js';

const FAILED_STARTS_IN_A_ROW = 3;

/**
 * By node: the start that proves that it is down for good. A long run must not go on for hours without that node, until
 * what led to it is forgotten. Each of these exits is a finding in any case, also if the node serves again.
 */
function lastChancesIn(history: History): Map<NodeId, NodeLife> {
  const failedStarts = new Map<NodeId, NodeLife[]>();
  for (const life of history.part ? livesOf(history) : []) {
    const { state, diskErrors, log = [] } = life.end?.value ?? {};
    if (life.hasServed) failedStarts.delete(life.node);
    else if (state === 'exited' && diskErrors === 0 && !mishapOf(life, log)) append(failedStarts, life.node, life);
  }
  const proofs = [...failedStarts.values()].flatMap((lives) => lives[FAILED_STARTS_IN_A_ROW - 1] ?? []);
  return new Map(proofs.map((life) => [life.node, life]));
}

/** Finds the servers that took no write once every fault was healed. */
export const recoveryChecker: Checker = {
  name: 'recovery',
  reads: 'notes',
  check(history) {
    const lastChances = lastChancesIn(history);
    const down: Anomaly[] = [...lastChances.values()].map(({ node, start, end = start }) =>
      nodeFinding('failed-restart/in-a-row', { node, count: FAILED_STARTS_IN_A_ROW, log: end.value.log ?? [] }, [
        start.index,
        end.index,
      ]),
    );
    const silent: TimedFinding[] = [];
    const doubts: Doubt[] = [];

    const recoveries = notesOf(history, 'recovery');
    const failures = new Map<NodeId, NoteEvent<'recovery'>>();
    for (const note of recoveries) {
      if (!note.value.serving && !failures.has(note.value.node)) failures.set(note.value.node, note);
    }
    for (const { index, time, value } of failures.values()) {
      const { node, running, waitedMs, log = [] } = value;
      const life = livesOf(history).findLast((each) => each.node === node && each.start.index < index);
      const events = life ? [life.start.index, index] : [index];

      const mishap = life && mishapOf(life, log);
      if (mishap) {
        doubts.push({
          cause: `Node ${node} did not come back, because ${mishap}.`,
          nextStep: 'Repeat the run.',
          log,
        });
      } else if (!running) {
        const again = livesOf(history).some((each) => each.node === node && each !== life) ? ' again' : '';
        if (!lastChances.has(node)) down.push(nodeFinding('failed-restart', { node, again, log }, events));
      } else if (!lacksQuorum(history, [...failures.values()])) {
        const waitedTime = waitedMs * NANOSECONDS_PER_MS;
        silent.push({
          finding: nodeFinding('no-recovery', { node, waitedTime, log }, events),
          from: time - waitedTime,
          to: time,
        });
      }
    }
    // One server that cannot bind its port can keep the others from a leader.
    const timed = weighStalls(history, doubts.length > 0 ? [] : silent);
    return {
      anomalies: [...down, ...timed.anomalies],
      doubts: [...doubts, ...timed.doubts],
      figures: { recoveries: recoveries.filter(({ value }) => value.serving).length },
    };
  },
};

/** A server is right to take no write while too many others are down. They get findings of their own. */
function lacksQuorum(history: History, failures: NoteEvent<'recovery'>[]): boolean {
  const { voters } = membersAt(history);
  const down = failures.filter(({ value }) => !value.running && voters.includes(value.node));
  return voters.length - down.length < majorityOf(voters.length);
}
