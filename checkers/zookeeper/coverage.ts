import { type History, notesOf } from '../../history/history.js';
import type { Notes } from '../../history/notes.js';
import type { Doubt } from '../../history/result.js';
import { conditionsOf } from '../run/conditions.js';
import { coverageBy, RUN_LONGER } from '../run/coverage.js';
import { membersAt } from '../run/members.js';
import { isBarrier, tellsOfState } from './calls.js';
import { connectionsOf } from './connections.js';
import { roundsAtRest } from './replicas.js';
import { describeCall } from './wording.js';

/** A rare kind of request may meet a fault once or twice by chance. */
const TRIES_THAT_COUNT = 3;

/** With no fault in force a session expires now and then, and takes a request with it. */
const MOST_UNANSWERED = { count: 10, share: 0.1 };
const CALM_TICKS = 20;

/** Says why the requests and the readings of a run prove less than they were meant to. */
export const requestCoverageChecker = coverageBy('request-coverage', [
  idleRequestsOf,
  unansweredOf,
  undatedWritesOf,
  unreadReplicasOf,
]);

function idleRequestsOf(history: History): Doubt[] {
  if (notesOf(history, 'tally').length === 0) return [];
  const succeeded = new Set<string>();
  const failures = new Map<string, { tried: number; error: string }>();
  for (const call of history.calls) {
    if (succeeded.has(call.f)) continue;
    // Some servers hang up on a close without a reply.
    if (call.type === 'ok' || tellsOfState(call) || (call.f === 'close' && call.error === 'ConnectionLoss'))
      succeeded.add(call.f);
    else if (call.error !== 'NotSent') {
      failures.set(call.f, { tried: (failures.get(call.f)?.tried ?? 0) + 1, error: call.error });
    }
  }
  return [...failures]
    .filter(([name, { tried }]) => !succeeded.has(name) && tried >= TRIES_THAT_COUNT)
    .map(([name, { tried, error }]) => ({
      cause: `None of ${tried} ${name} requests succeeded; the last ended in ${error}.`,
      nextStep: RUN_LONGER,
    }));
}

/** A lost connection excuses anything, so a server that keeps hanging up with no fault in force has been tested by little. */
function unansweredOf(history: History): Doubt[] {
  const conditions = conditionsOf(history);
  const counts = new Map<string, { sent: number; lost: number }>();
  for (const { calls } of notesOf(history, 'tally').length > 0 ? connectionsOf(history).values() : []) {
    for (const call of calls) {
      // Nothing behind a close is answered.
      if (call.f === 'close') break;
      const isCalm = conditions.calmSince(call.completedAt) < call.invokedAt - CALM_TICKS * conditions.tick;
      if (call.f === 'connect' || !(isCalm || conditions.isForeign)) continue;
      const count = counts.get(call.f) ?? { sent: 0, lost: 0 };
      counts.set(call.f, count);
      count.sent++;
      if (call.type !== 'info') continue;
      count.lost++;
      // What was pipelined behind it was lost for the same reason.
      break;
    }
  }
  return [...counts]
    .filter(([, { sent, lost }]) => lost >= MOST_UNANSWERED.count && lost > MOST_UNANSWERED.share * sent)
    .map(([f, { sent, lost }]) => ({
      cause: `${lost} of ${sent} ${f} requests got no answer, with no fault in force.`,
      nextStep: "Read the nodes' logs for why they hang up, and repeat the run on a machine with less load.",
    }));
}

/** The replay would take such writes for unanswered ones, which may never have happened. */
function undatedWritesOf({ calls }: History): Doubt[] {
  const write = calls.find((call) => call.zxid === undefined && isBarrier(call));
  if (!write) return [];
  return [
    {
      cause: `The reply to ${describeCall(write)} had no zxid, so the order of writes could not be checked.`,
      nextStep: "Have the server put each write's zxid in the header of its reply, as ZooKeeper does.",
    },
  ];
}

/** A quiet round will not do: sessions have not expired by then, and it says nothing of what is on disk. */
function unreadReplicasOf(history: History): Doubt[] {
  const { voters, observers } = membersAt(history);
  const isWhole = (occasion: Notes['replica']['occasion']): boolean =>
    roundsAtRest(history).some((round) =>
      [...voters, ...observers].every((node) =>
        round.some(
          ({ value }) =>
            value.node === node && value.occasion === occasion && value.entries.some((entry) => 'data' in entry),
        ),
      ),
    );
  const finalPhase = notesOf(history, 'phase').find(({ value }) => value.name === 'final')?.index ?? Infinity;
  const wereRestarted = notesOf(history, 'node').some(
    ({ index, value }) => index > finalPhase && value.state === 'killed',
  );
  if (isWhole('final') && (!wereRestarted || isWhole('restarted'))) return [];
  const when = isWhole('final') ? 'their restarts' : 'the load';
  return [
    {
      cause: `The replicas were never all read at rest after ${when}, so they could not be compared.`,
      nextStep: "Repeat the run. If it happens again, read the nodes' logs for what keeps changing the tree.",
      comesWithDownNode: true,
    },
  ];
}
