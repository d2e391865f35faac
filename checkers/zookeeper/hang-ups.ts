import { NANOSECONDS_PER_MS } from '../../history/event.js';
import { type Checker, type History, isDue, notesOf } from '../../history/history.js';
import type { Anomaly } from '../../history/result.js';
import { type Call, lengthOfRecorded } from '../../systems/zookeeper/history/requests.js';
import { carried } from '../collections.js';
import { conditionsOf } from '../run/conditions.js';
import { stalledBetween } from '../run/stalls.js';
import { eventsOf, isBarrier, isTreeWrite, stepsOf } from './calls.js';
import { type Connection, connectionsOf } from './connections.js';
import { finding } from './sentences.js';
import { sessionsOf } from './session-lives.js';

/** Under a shorter limit, a busy machine alone can cost a follower its leader or a client its session. */
const LEAST_LIMIT = 1500 * NANOSECONDS_PER_MS;
/** A fault's timeouts may run out this long after they are due, and the exit of a node may be noted this late. */
const MARGIN_TICKS = 5;
/** A reply that took this share of the limit shows that the machine may have been too slow. */
const SLOW_SHARE = 0.25;
/** The default of `jute.maxbuffer`. */
const MAX_REQUEST_LENGTH = 0xfffff;

const foundOf = carried(() => ({ isFound: false }));

/**
 * Finds a server that hung up on a live session, with no fault in force and no timeout to blame. ZooKeeper mends most of its
 * own failures by a new election or a new connection, so this is often all that they show.
 */
export const hangUpChecker: Checker = {
  name: 'hang-ups',
  reads: 'parts',
  check(history) {
    const found = foundOf(history);
    const { isForeign, limits, syncLimit } = conditionsOf(history);
    // Only the packets between nodes can show that a follower's disk was slow.
    const seesLinks = notesOf(history, 'start')[0]?.value.nodes.length === 1 || notesOf(history, 'catch-up').length > 0;
    if (found.isFound || isForeign || limits.length > 0 || syncLimit < LEAST_LIMIT || !seesLinks)
      return { anomalies: [] };
    // One election ends every connection, so only the first is reported.
    for (const { index, value } of notesOf(history, 'disconnect')) {
      const connection = value.by === 'server' && isDue(history, index) && connectionsOf(history).get(value.process);
      const anomaly = connection && needlessHangUpOf(history, connection);
      if (!anomaly) continue;
      found.isFound = true;
      return { anomalies: [anomaly] };
    }
    return { anomalies: [] };
  },
};

function needlessHangUpOf(history: History, connection: Connection): Anomaly | undefined {
  const { node, session, handshake, calls, disconnect } = connection;
  const conditions = conditionsOf(history);
  const { syncLimit, tick } = conditions;
  if (!session || !disconnect || handshake?.type !== 'ok') return undefined;
  const { time, index } = disconnect;
  const [from, to] = [time - syncLimit - MARGIN_TICKS * tick, time + MARGIN_TICKS * tick];
  if (conditions.untouchedSince(to) > from || handshake.value.grantedMs * NANOSECONDS_PER_MS < syncLimit)
    return undefined;
  // A session can be resumed in the moment in which it expires.
  if (handshake.value.resume !== undefined && !calls.some(isBarrier)) return undefined;
  const ofSession = sessionsOf(history).get(session);
  const isLeft = ofSession?.connections.some((other) =>
    other.calls.some(
      (call) =>
        call.invoked < index &&
        (call.f === 'close' ||
          (call.f === 'connect' && call !== handshake && (call.type === 'info' || call.completed > handshake.invoked))),
    ),
  );
  if (isLeft || ofSession?.isShared || calls.some(mayBeTurnedAway) || wasSlow(history, from, time, to))
    return undefined;
  const facts = { node, session, calmTime: time - conditions.untouchedSince(to) };
  const unanswered = calls.find(({ type }) => type === 'info');
  return finding('needless-disconnect', facts, [...eventsOf(handshake, unanswered), index]);
}

/** After these requests a correct server hangs up. */
function mayBeTurnedAway(call: Call): boolean {
  if (call.type === 'ok') return false;
  if (call.f === 'addAuth' || call.error === 'Unimplemented') return true;
  const sizes = isTreeWrite(call)
    ? stepsOf(call).map((step) => ('data' in step ? lengthOfRecorded(step.data) : 0))
    : [];
  // The length of data is recorded in characters, and one can take three bytes.
  return 3 * sizes.reduce((a, b) => a + b, 0) > MAX_REQUEST_LENGTH;
}

/** Whether the harness, a reply or an ACK was late enough, before the hang-up at `time`, that a timeout may have run out. */
function wasSlow(history: History, from: number, time: number, to: number): boolean {
  const slow = SLOW_SHARE * conditionsOf(history).syncLimit;
  return (
    stalledBetween(history, from, to) > slow ||
    notesOf(history, 'unacknowledged').some((note) => from <= note.time && note.time <= to) ||
    history.calls.some(({ invokedAt, completedAt }) => Math.min(completedAt, time) - Math.max(invokedAt, from) > slow)
  );
}
