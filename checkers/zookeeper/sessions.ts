import { NANOSECONDS_PER_MS } from '../../history/event.js';
import type { Call, Checker, History } from '../../history/history.js';
import type { Anomaly, Evidence } from '../../history/result.js';
import { countLeading } from '../collections.js';
import { eventsOf, isBarrier } from './calls.js';
import { conditionsOf } from './conditions.js';
import { earlyExpiryOf, lateExpiryOf } from './expiry.js';
import { anomaly } from './guarantees.js';
import { proofOf } from './replay/cursor.js';
import { replayOf } from './replay/index.js';
import type { Owner } from './replay/nodes.js';
import { beforeRewind } from './rewind.js';
import { isKnownCollision } from './session-ids.js';
import { epochsOf, type Session, sessionsOf } from './session-lives.js';
import { type TimedFinding, weighStalls } from './stalls.js';
import { timelineOf } from './timeline.js';
import { describeCall, duration } from './wording.js';

/** For so long others must have been served while a request waited, before it counts as stuck. */
const STUCK_AFTER = 2000 * NANOSECONDS_PER_MS;

/** A session expires neither early nor never, keeps its id, writes nothing once it has ended, and does not get stuck. */
export const sessionChecker: Checker = {
  name: 'sessions',
  check(whole) {
    const history = beforeRewind(whole);
    const anomalies: (Anomaly | undefined)[] = wrongGrantsOf(history);
    const timed: (TimedFinding | undefined)[] = [];
    for (const owner of replayOf(history).owners.values()) {
      const { session } = owner;
      anomalies.push(
        changeOfId(session),
        writeAfterClose(history, session),
        earlyExpiryOf(history, owner),
        resumeAfterEnd(history, owner),
      );
      timed.push(lateExpiryOf(history, owner), stuckRequestOf(history, session));
    }
    const weighed = weighStalls(
      history,
      timed.filter((finding) => finding !== undefined),
    );
    const sessions = [...sessionsOf(history).values()];
    const notes: Anomaly[] = [];
    for (const session of sessions) {
      if (session.openings.length > 1)
        (isKnownCollision(history, session.id, session.openings) ? notes : anomalies).push(duplication(session));
    }
    return {
      anomalies: [...anomalies.filter((finding) => finding !== undefined), ...weighed.anomalies],
      notes,
      doubts: weighed.doubts,
      figures: { sessions: sessions.length },
    };
  },
};

const evidenceOf = ({ id }: Session): Evidence => ({ kind: 'session', session: id });

function duplication(session: Session): Anomaly {
  const message = `The id ${session.id} was given to ${session.openings.length} sessions, so nothing was concluded from it.`;
  return anomaly('duplicate-session-id', message, eventsOf(...session.openings), evidenceOf(session));
}

function changeOfId(session: Session): Anomaly | undefined {
  for (const { handshake } of session.connections) {
    if (handshake?.type !== 'ok' || handshake.value.session === session.id) continue;
    const message = `Asked to resume session ${session.id}, node ${handshake.node} gave session ${handshake.value.session}.`;
    return anomaly('session-changed', message, eventsOf(handshake), evidenceOf(session));
  }
  return undefined;
}

/** Whatever its limits are, a server keeps to them: it raises each timeout to one least, and lowers each to one most. */
function wrongGrantsOf(history: History): Anomaly[] {
  if (conditionsOf(history).mayBeSeveral) return [];
  const grants = new Map<string, Call<'connect'> & { type: 'ok' }>();
  for (const call of history.calls) {
    if (call.f === 'connect' && call.type === 'ok')
      grants.set(`${call.node} ${call.value.timeoutMs} ${call.value.grantedMs}`, call);
  }
  for (const one of grants.values()) {
    const { timeoutMs: asked, grantedMs: granted } = one.value;
    const limited = (ms: number): number => (granted > asked ? Math.max(ms, granted) : Math.min(ms, granted));
    const other = [...grants.values()].find(
      ({ node, value }) =>
        node === one.node && granted !== asked && limited(value.timeoutMs) === granted && value.grantedMs !== granted,
    );
    if (!other) continue;
    const message = `Node ${one.node} granted a timeout of ${granted} ms for one of ${asked} ms, but ${other.value.grantedMs} ms for one of ${other.value.timeoutMs} ms.`;
    return [anomaly('wrong-reply', message, eventsOf(one, other))];
  }
  return [];
}

/** A deposed leader may not know of the end, so the node must have been seen to follow one that does. */
function resumeAfterEnd(history: History, { session, end }: Owner): Anomaly | undefined {
  if (!end) return undefined;
  const timeline = timelineOf(history);
  const follows = ({ node, invoked }: Call): boolean =>
    [...epochsOf(history)].some(
      ([epoch, firsts]) => epoch >= timeline.epochAt(end.at) && (firsts.get(node)?.completed ?? Infinity) < invoked,
    );
  for (const { handshake } of session.connections) {
    if (handshake?.type !== 'ok' || timeline.floor(handshake.invoked) < end.at || !follows(handshake)) continue;
    const message = `Node ${handshake.node} resumed session ${session.id}, which had ended by zxid ${timeline.zxidAt(end.at)}.`;
    return anomaly(
      'resumed-after-end',
      message,
      proofOf(end.vanished?.madeBy, end.witness, handshake),
      evidenceOf(session),
    );
  }
  return undefined;
}

function writeAfterClose(history: History, session: Session): Anomaly | undefined {
  const { id, death, lastWrite } = session;
  const timeline = timelineOf(history);
  if (!death || !lastWrite || timeline.at(lastWrite) <= death.at) return undefined;
  const message = `${describeCall(lastWrite)} was served at zxid ${lastWrite.zxid}, although its session ${id} had ended by zxid ${timeline.zxidAt(death.at)}.`;
  return anomaly('write-after-close', message, eventsOf(death.told, death.confirmed, lastWrite), evidenceOf(session));
}

/** A request that timed out on a sound connection of a live session, while its node served the writes of others. */
function stuckRequestOf(history: History, session: Session): TimedFinding | undefined {
  const timeline = timelineOf(history);
  for (const { calls, node } of session.connections) {
    const place = calls.findIndex((call) => call.type === 'info' && call.error === 'Timeout');
    const [answered, stuck] = [calls[place - 1], calls[place]];
    if (!answered || !stuck || stuck.f === 'close') continue;
    const { invokedAt: from, completedAt: to } = stuck;
    if (to - from < STUCK_AFTER || conditionsOf(history).calmSince(to) > answered.invokedAt) continue;
    const hasMoved = session.connections.some(
      ({ handshake }) =>
        handshake && handshake.invoked > (calls[0] as Call).invoked && handshake.invoked < stuck.completed,
    );
    const isAliveLater = session.lastWrite && timeline.at(session.lastWrite) >= timeline.floor(stuck.completed);
    if (hasMoved || (!isAliveLater && hasEnded(history, session, stuck))) continue;
    const served = overtakerOf(history, stuck);
    if (!served) continue;
    const message = `${describeCall(stuck)} got no answer in ${duration(to - from)}, with no fault in force. Node ${node} meanwhile served ${describeCall(served)}, which was sent ${duration(served.invokedAt - from)} later.`;
    return { finding: anomaly('stuck-session', message, eventsOf(stuck, served), evidenceOf(session)), from, to };
  }
  return undefined;
}

function hasEnded(history: History, session: Session, call: Call): boolean {
  const end = replayOf(history).owners.get(session.id)?.end;
  return end !== undefined && end.at <= timelineOf(history).floor(call.completed);
}

function overtakerOf(history: History, stuck: Call): Call | undefined {
  const { calls } = history;
  const start = countLeading(calls, ({ invokedAt }) => invokedAt < stuck.invokedAt + STUCK_AFTER / 2);
  for (let place = start; (calls[place]?.invoked ?? Infinity) < stuck.completed; place++) {
    const call = calls[place] as Call;
    const isInTime = call.completedAt < stuck.completedAt - STUCK_AFTER / 4;
    if (call.node === stuck.node && isInTime && isBarrier(call)) return call;
  }
  return undefined;
}
