import type { Checker, History } from '../../history/history.js';
import type { Id } from '../../history/ids.js';
import type { Anomaly } from '../../history/result.js';
import type { Call } from '../../systems/zookeeper/history/requests.js';
import { runningTotals } from '../collections.js';
import { conditionsOf } from '../run/conditions.js';
import { eventsOf, isBarrier, isTreeRead } from './calls.js';
import { type Connection, connectionsOf } from './connections.js';
import { isAboutEphemerals } from './ephemerals.js';
import { proofOf } from './proof.js';
import { replayOf } from './replay/index.js';
import { replyOrderOf } from './reply-order.js';
import { beforeRewind, hasOwnZxid, rewindOf } from './rewind.js';
import { finding } from './sentences.js';
import { sessionsOf } from './session-lives.js';
import { settledOf } from './settled.js';
import { staleReadsAfterSync } from './sync.js';
import { type Timeline, timelineOf } from './timeline.js';

const totalsOf = runningTotals();

/** Tests the order that the zxids claim: against real time, against each connection's order, and by replaying it. */
export const orderChecker: Checker = {
  name: 'order',
  reads: 'parts',
  check(whole) {
    const history = beforeRewind(whole);
    const timeline = timelineOf(history);
    const { anomalies, ...replay } = replayOf(history);
    const { replies, exact } = totalsOf(history, { replies: replay.replies, exact: replay.exact });
    const ofConnections = [...connectionsOf(history).values()].flatMap(
      (connection) => disorderOf(connection, timeline) ?? staleStartOf(history, connection) ?? [],
    );
    const stale = staleReadsAfterSync(history);
    return {
      anomalies: [
        ...zxidDisorderOf(whole),
        ...ofConnections,
        ...earlyRefusalOf(history),
        ...setBackOf(history),
        ...anomalies.filter((finding) => !isAboutEphemerals(finding)),
        ...stale.anomalies,
      ],
      notes: stale.notes,
      figures: { replies, checkedExactly: exact, percentExact: Math.floor((1000 * exact) / (replies || 1)) / 10 },
    };
  },
};

export function rewindingOf(history: History): Anomaly | undefined {
  const { earlier, write } = rewindOf(history) ?? {};
  return earlier && write && finding('zxid-order/rewound', { call: write, other: earlier }, eventsOf(earlier, write));
}

function zxidDisorderOf(history: History): Anomaly[] {
  const rewinding = rewindingOf(history);
  if (rewinding) return [rewinding];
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

function setBackOf(history: History): Anomaly[] {
  const [call] = replyOrderOf(history).setBack;
  const reading = settledOf(history)?.round.find(({ value }) => value.node === call?.node);
  if (!call || !reading) return [];
  return [
    finding('non-monotonic-read/after-quiet-point', { call, otherZxid: reading.value.barrier }, proofOf(reading, call)),
  ];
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

/** The first refusal that came with no zxid and ahead of its turn. It has no effect, so later replies are judged as ever. */
function earlyRefusalOf(history: History): Anomaly[] {
  for (const { calls } of connectionsOf(history).values()) {
    let last: Call | undefined;
    for (const call of calls) {
      if (call.f === 'addAuth' || (call.type === 'fail' && call.error === 'NotSent')) continue;
      const isRefusal =
        call.type === 'fail' && call.zxid === undefined && ['NoAuth', 'InvalidACL'].includes(call.error);
      if (!last || last.completed < call.completed) last = call;
      else if (isRefusal && last.type !== 'info')
        return [
          finding('reordered-request/early-refusal', { call, error: call.error, other: last }, eventsOf(last, call)),
        ];
    }
  }
  return [];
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
