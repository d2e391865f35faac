import type { Checker, History } from '../../history/history.js';
import type { Id } from '../../history/ids.js';
import type { Anomaly } from '../../history/result.js';
import type { Call } from '../../systems/zookeeper/history/requests.js';
import { conditionsOf } from '../run/conditions.js';
import { eventsOf, isBarrier, isTreeRead } from './calls.js';
import { type Connection, connectionsOf } from './connections.js';
import { isAboutEphemerals } from './ephemerals.js';
import { replayOf } from './replay/index.js';
import { beforeRewind, hasOwnZxid, rewindOf } from './rewind.js';
import { finding } from './sentences.js';
import { sessionsOf } from './session-lives.js';
import { staleReadsAfterSync } from './sync.js';
import { type Timeline, timelineOf } from './timeline.js';

/** Tests the order that the zxids claim: against real time, against each connection's order, and by replaying it. */
export const orderChecker: Checker = {
  name: 'order',
  check(whole) {
    const history = beforeRewind(whole);
    const timeline = timelineOf(history);
    const { anomalies, replies, exact } = replayOf(history);
    const ofConnections = [...connectionsOf(history).values()].flatMap(
      (connection) => disorderOf(connection, timeline) ?? staleStartOf(history, connection) ?? [],
    );
    const stale = staleReadsAfterSync(history);
    return {
      anomalies: [
        ...zxidDisorderOf(whole),
        ...ofConnections,
        ...anomalies.filter((finding) => !isAboutEphemerals(finding)),
        ...stale.anomalies,
      ],
      notes: stale.notes,
      figures: { replies, checkedExactly: exact, percentExact: Math.floor((1000 * exact) / (replies || 1)) / 10 },
    };
  },
};

function zxidDisorderOf(history: History): Anomaly[] {
  const rewind = rewindOf(history);
  if (rewind) {
    const { earlier, write } = rewind;
    return [finding('zxid-order/rewound', { call: write, other: earlier }, eventsOf(earlier, write))];
  }
  const timeline = timelineOf(history);
  const writes = history.calls
    .filter((call) => hasOwnZxid(history, call))
    .sort((a, b) => timeline.at(a) - timeline.at(b));
  return writes.flatMap((write, place) => {
    const previous = writes[place - 1];
    if (!previous || previous.zxid !== write.zxid) return [];
    return finding('zxid-order/repeated', { call: write, other: previous }, eventsOf(previous, write));
  });
}

/** Opening a session is a write, so the server that answers has applied all that came before it. */
function staleStartOf(history: History, { calls, handshake, session }: Connection): Anomaly | undefined {
  if (handshake?.type !== 'ok' || handshake.value.resume !== undefined) return undefined;
  const timeline = timelineOf(history);
  const first = calls.find((call) => timeline.isDated(call));
  const earlier = timeline.highestBefore(handshake.invoked);
  if (!first || !isTreeRead(first) || !earlier || timeline.at(first) >= timeline.at(earlier)) return undefined;
  // A local session takes no write to open, and a server can mistake the opening of a twin for this one's.
  if (conditionsOf(history).hasLocalSessions || sessionsOf(history).get(session as Id)?.isShared) return undefined;
  return finding('stale-new-session', { call: first, other: earlier }, eventsOf(earlier, handshake, first));
}

/** The first reply on a connection that is out of order. */
function disorderOf({ calls, handshake }: Connection, timeline: Timeline): Anomaly | undefined {
  let answered: Call | undefined;
  let dated: Call | undefined;
  const resumedAt: Id | undefined = handshake?.value.lastZxid;
  for (const call of calls) {
    // A login is answered at once, ahead of the queue.
    if (call.f === 'addAuth' || call.type === 'info' || (call.type === 'fail' && call.zxid === undefined)) continue;
    if (answered && call.completed < answered.completed) {
      return finding('reordered-request/answered', { call, other: answered }, eventsOf(answered, call));
    }
    answered = call;
    if (!timeline.isDated(call)) continue;
    const at = timeline.at(call);
    if (dated && at < timeline.at(dated) + (isBarrier(call) ? 1 : 0)) {
      const isPipelined = call.invoked < dated.completed;
      const kind = isPipelined || isBarrier(call) ? 'reordered-request/served' : 'non-monotonic-read/same-connection';
      return finding(kind, { call, other: dated }, eventsOf(dated, call));
    }
    if (!dated && resumedAt !== undefined && at < timeline.positionOf(resumedAt)) {
      return finding('non-monotonic-read/after-resume', { call, otherZxid: resumedAt }, eventsOf(handshake, call));
    }
    dated = call;
  }
  return undefined;
}
