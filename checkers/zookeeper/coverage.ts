import type { Checker } from '../../history/history.js';
import { type History, isDue, notesOf } from '../../history/history.js';
import type { Notes } from '../../history/notes.js';
import type { Doubt } from '../../history/result.js';
import type { Call } from '../../systems/zookeeper/history/requests.js';
import { carried, memoized } from '../collections.js';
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

const doubter = coverageBy('request-coverage', [idleRequestsOf, unansweredOf, undatedWritesOf, unreadReplicasOf]);

/** Says why the requests and the readings of a run prove less than they were meant to. */
export const requestCoverageChecker: Checker = {
  ...doubter,
  check(history) {
    // The census must count every part, although the doubters read it only once the load has ended.
    censusOf(history);
    return doubter.check(history);
  },
};

/** How the requests of a run have fared so far, by their names. */
interface Census {
  succeeded: Set<string>;
  failures: Map<string, { tried: number; error: string }>;
  /** Of those sent with no fault in force. */
  inCalm: Map<string, { sent: number; lost: number }>;
  undatedWrite?: Call;
}

const earlierCensusOf = carried((): Census => ({ succeeded: new Set(), failures: new Map(), inCalm: new Map() }));

const censusOf = memoized((history: History): Census => {
  const census = earlierCensusOf(history);
  const { succeeded, failures, inCalm } = census;
  const conditions = conditionsOf(history);
  for (const call of history.calls) {
    if (call.zxid === undefined && isBarrier(call)) census.undatedWrite ??= call;
    if (succeeded.has(call.f) || !isDue(history, call.completed)) continue;
    // Some servers hang up on a close without a reply.
    if (call.type === 'ok' || tellsOfState(call) || (call.f === 'close' && call.error === 'ConnectionLoss'))
      succeeded.add(call.f);
    else if (call.error !== 'NotSent') {
      failures.set(call.f, { tried: (failures.get(call.f)?.tried ?? 0) + 1, error: call.error });
    }
  }
  for (const { calls } of connectionsOf(history).values()) {
    for (const call of calls) {
      // Nothing behind a close is answered.
      if (call.f === 'close') break;
      if (call.f === 'connect' || !isDue(history, call.completed)) continue;
      const isCalm = conditions.calmSince(call.completedAt) < call.invokedAt - CALM_TICKS * conditions.tick;
      if (!(isCalm || conditions.isForeign)) continue;
      const count = inCalm.get(call.f) ?? { sent: 0, lost: 0 };
      inCalm.set(call.f, count);
      count.sent++;
      if (call.type !== 'info') continue;
      count.lost++;
      // What was pipelined behind it was lost for the same reason.
      break;
    }
  }
  return census;
});

function idleRequestsOf(history: History): Doubt[] {
  if (notesOf(history, 'tally').length === 0) return [];
  const { succeeded, failures } = censusOf(history);
  return [...failures]
    .filter(([name, { tried }]) => !succeeded.has(name) && tried >= TRIES_THAT_COUNT)
    .map(([name, { tried, error }]) => ({
      cause: `None of ${tried} ${name} requests succeeded; the last ended in ${error}.`,
      nextStep: RUN_LONGER,
    }));
}

/** A lost connection excuses anything, so a server that keeps hanging up with no fault in force has been tested by little. */
function unansweredOf(history: History): Doubt[] {
  if (notesOf(history, 'tally').length === 0) return [];
  return [...censusOf(history).inCalm]
    .filter(([, { sent, lost }]) => lost >= MOST_UNANSWERED.count && lost > MOST_UNANSWERED.share * sent)
    .map(([f, { sent, lost }]) => ({
      cause: `${lost} of ${sent} ${f} requests got no answer, with no fault in force.`,
      nextStep: "Read the nodes' logs for why they hang up, and repeat the run on a machine with less load.",
    }));
}

/** The replay would take such writes for unanswered ones, which may never have happened. */
function undatedWritesOf(history: History): Doubt[] {
  const write = censusOf(history).undatedWrite;
  if (!write) return [];
  return [
    {
      cause: `The reply to ${describeCall(write)} had no zxid, so the order of writes could not be checked.`,
      nextStep: "Have the server put each write's zxid in the header of its reply, as ZooKeeper does.",
    },
  ];
}

/** A reading at a quiet point will not do: sessions have not expired by then, and it says nothing of what is on disk. */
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
  const hasDownNode = notesOf(history, 'recovery').some(({ value }) => !value.serving);
  return [
    {
      cause: `The replicas were never all read at rest after ${when}, so they could not be compared.`,
      nextStep: hasDownNode
        ? 'A node did not serve again. Find out why, and repeat the run.'
        : "Repeat the run. If it happens again, read the nodes' logs for what keeps changing the tree.",
      comesWithDownNode: hasDownNode || undefined,
    },
  ];
}
