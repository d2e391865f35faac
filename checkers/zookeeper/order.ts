import type { Call, Checker, History } from '../../history/history.js';
import type { Id } from '../../history/ids.js';
import type { Anomaly } from '../../history/result.js';
import { eventsOf, isBarrier, isTreeRead } from './calls.js';
import { conditionsOf } from './conditions.js';
import { type Connection, connectionsOf } from './connections.js';
import { isAboutEphemerals } from './ephemerals.js';
import { anomaly } from './guarantees.js';
import { replayOf } from './replay/index.js';
import { beforeRewind, hasOwnZxid, rewindOf } from './rewind.js';
import { sessionsOf } from './session-lives.js';
import { staleReadsAfterSync } from './sync.js';
import { type Timeline, timelineOf } from './timeline.js';
import { describeCall } from './wording.js';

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
    const message = `${describeCall(write)} got zxid ${write.zxid}, although ${describeCall(earlier)} had been answered with zxid ${earlier.zxid} before it was sent. Later replies were judged by their values alone.`;
    return [anomaly('zxid-order', message, eventsOf(earlier, write))];
  }
  const timeline = timelineOf(history);
  const writes = history.calls
    .filter((call) => hasOwnZxid(history, call))
    .sort((a, b) => timeline.at(a) - timeline.at(b));
  return writes.flatMap((write, place) => {
    const previous = writes[place - 1];
    if (!previous || previous.zxid !== write.zxid) return [];
    const message = `${describeCall(previous)} and ${describeCall(write)} both got zxid ${write.zxid}.`;
    return anomaly('zxid-order', message, eventsOf(previous, write));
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
  const message = `${describeCall(first)} was served at zxid ${first.zxid}, although ${describeCall(earlier)} had been answered with zxid ${earlier.zxid} before its session was asked for.`;
  return anomaly('stale-new-session', message, eventsOf(earlier, handshake, first));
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
      const message = `${describeCall(call)} was answered before ${describeCall(answered)}, which was sent before it on the same connection.`;
      return anomaly('reordered-request', message, eventsOf(answered, call));
    }
    answered = call;
    if (!timeline.isDated(call)) continue;
    const at = timeline.at(call);
    if (dated && at < timeline.at(dated) + (isBarrier(call) ? 1 : 0)) {
      const message = `${describeCall(call)} was served at zxid ${call.zxid}, although ${describeCall(dated)}, sent before it on the same connection, was served at zxid ${dated.zxid}.`;
      const wasPipelined = call.invoked < dated.completed;
      return anomaly(
        wasPipelined || isBarrier(call) ? 'reordered-request' : 'non-monotonic-read',
        message,
        eventsOf(dated, call),
      );
    }
    if (!dated && resumedAt !== undefined && at < timeline.positionOf(resumedAt)) {
      const message = `${describeCall(call)} was served at zxid ${call.zxid}, although its session had told that node that it had seen zxid ${resumedAt}.`;
      return anomaly('non-monotonic-read', message, eventsOf(handshake, call));
    }
    dated = call;
  }
  return undefined;
}
