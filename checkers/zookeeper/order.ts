import type { Call, Checker, History } from '../../history/history.js';
import type { Id } from '../../history/ids.js';
import type { Anomaly } from '../../history/result.js';
import { eventsOf, isBarrier } from './calls.js';
import { type Connection, connectionsOf } from './connections.js';
import { isAboutEphemerals } from './ephemerals.js';
import { anomaly } from './guarantees.js';
import { replayOf } from './replay/index.js';
import { staleReadsAfterSync } from './sync.js';
import { type Timeline, timelineOf } from './timeline.js';
import { describeCall } from './wording.js';

/** Tests the order that the zxids claim: against real time, against each connection's order, and by replaying it. */
export const orderChecker: Checker = {
  name: 'order',
  check(history) {
    const timeline = timelineOf(history);
    const { anomalies, replies, exact } = replayOf(history);
    const ofConnections = [...connectionsOf(history).values()].flatMap(
      (connection) => disorderOf(connection, timeline) ?? [],
    );
    const stale = staleReadsAfterSync(history);
    return {
      anomalies: [
        ...zxidDisorderOf(history),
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
  const timeline = timelineOf(history);
  const anomalies: Anomaly[] = [];
  // One false zxid can put every later write out of order, so each counts once.
  const blamed = new Set<Call>();
  let previous: Call | undefined;
  for (const write of replayOf(history).barriers) {
    const earlier = timeline.highestBefore(write.invoked);
    if (earlier && timeline.at(write) <= timeline.at(earlier) && !blamed.has(earlier)) {
      blamed.add(earlier);
      const message = `${describeCall(write)} got zxid ${write.zxid}, although ${describeCall(earlier)} had been answered with zxid ${earlier.zxid} before it was sent.`;
      anomalies.push(anomaly('zxid-order', message, eventsOf(earlier, write)));
    } else if (previous && previous.zxid === write.zxid) {
      const message = `${describeCall(previous)} and ${describeCall(write)} both got zxid ${write.zxid}.`;
      anomalies.push(anomaly('zxid-order', message, eventsOf(previous, write)));
    }
    previous = write;
  }
  return anomalies;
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
