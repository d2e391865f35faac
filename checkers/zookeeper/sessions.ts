import { NANOSECONDS_PER_MS } from '../../history/event.js';
import type { Checker, History } from '../../history/history.js';
import { isDue } from '../../history/history.js';
import type { Anomaly } from '../../history/result.js';
import type { Call } from '../../systems/zookeeper/history/requests.js';
import { carried, countLeading, runningTotals } from '../collections.js';
import { conditionsOf } from '../run/conditions.js';
import { type TimedFinding, weighStalls } from '../run/stalls.js';
import { eventsOf, isBarrier } from './calls.js';
import { earlyExpiryOf, lateExpiryOf } from './expiry.js';
import { proofOf } from './proof.js';
import { fenceOf } from './replay/fences.js';
import { replayOf } from './replay/index.js';
import type { Owner } from './replay/nodes.js';
import { beforeRewind } from './rewind.js';
import { finding } from './sentences.js';
import { isKnownCollision } from './session-ids.js';
import { epochsOf, type Session, sessionsOf } from './session-lives.js';
import { timelineOf } from './timeline.js';

/** For so long others must have been served while a request waited, before it counts as stuck. */
const STUCK_AFTER = 2000 * NANOSECONDS_PER_MS;

const grantsOf = carried(() => new Map<string, Call<'connect'> & { type: 'ok' }>());
const totalsOf = runningTotals();

/** A session expires neither early nor never, keeps its id, writes nothing once it has ended, and does not get stuck. */
export const sessionChecker: Checker = {
  name: 'sessions',
  reads: 'parts',
  check(whole) {
    const history = beforeRewind(whole);
    const anomalies: (Anomaly | undefined)[] = wrongGrantsOf(history);
    const timed: (TimedFinding | undefined)[] = [];
    for (const owner of replayOf(history).owners.values()) {
      const { session } = owner;
      anomalies.push(
        changeOfId(session),
        writeAfterClose(history, session) ?? writeAfterVanishing(history, owner),
        writeAfterMove(history, session),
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
      figures: totalsOf(history, {
        sessions: sessions.filter(({ connections }) => isDue(history, connections[0]?.calls[0]?.invoked ?? 0)).length,
      }),
    };
  },
};

function duplication({ id, openings }: Session): Anomaly {
  return finding('duplicate-session-id', { session: id, count: openings.length }, eventsOf(...openings));
}

function changeOfId(session: Session): Anomaly | undefined {
  for (const { handshake } of session.connections) {
    if (handshake?.type !== 'ok' || handshake.value.session === session.id) continue;
    const facts = { session: session.id, node: handshake.node, found: handshake.value.session };
    return finding('session-changed', facts, eventsOf(handshake));
  }
  return undefined;
}

/** A server raises every short timeout to the same minimum and lowers every long one to the same maximum, whatever those are. */
function wrongGrantsOf(history: History): Anomaly[] {
  if (conditionsOf(history).mayBeSeveral) return [];
  const grants = grantsOf(history);
  for (const call of history.calls) {
    if (call.f !== 'connect' || call.type !== 'ok') continue;
    const key = `${call.node} ${call.value.timeoutMs} ${call.value.grantedMs}`;
    if (!grants.has(key)) grants.set(key, call);
  }
  for (const one of grants.values()) {
    const { timeoutMs: asked, grantedMs: granted } = one.value;
    const limited = (ms: number): number => (granted > asked ? Math.max(ms, granted) : Math.min(ms, granted));
    const other = [...grants.values()].find(
      ({ node, value }) =>
        node === one.node && granted !== asked && limited(value.timeoutMs) === granted && value.grantedMs !== granted,
    );
    if (!other) continue;
    const { grantedMs: otherGranted, timeoutMs: otherAsked } = other.value;
    return [
      finding(
        'wrong-reply/timeout',
        { node: one.node, granted, asked, otherGranted, otherAsked },
        eventsOf(one, other),
      ),
    ];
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
    const facts = { node: handshake.node, session: session.id, zxid: timeline.zxidAt(end.at) };
    return finding('resumed-after-end', facts, proofOf(end.vanished?.madeBy, end.witness, handshake));
  }
  return undefined;
}

function writeAfterClose(history: History, session: Session): Anomaly | undefined {
  const { id, death, lastWrite } = session;
  const timeline = timelineOf(history);
  if (!death || !lastWrite || timeline.at(lastWrite) <= death.at) return undefined;
  const facts = { call: lastWrite, session: id, otherZxid: timeline.zxidAt(death.at) };
  return finding('write-after-close', facts, eventsOf(death.told, death.confirmed, lastWrite));
}

/** The leader refuses what comes through a server that the session has left. */
function writeAfterMove(history: History, { connections }: Session): Anomaly | undefined {
  for (const [place, { calls }] of connections.slice(0, -1).entries()) {
    const write = calls.findLast(isBarrier);
    if (!write || write.invoked < (connections[place + 1]?.handshake?.invoked ?? Infinity)) continue;
    const fence = fenceOf(history, write);
    if (fence && fence.completed < write.invoked)
      return finding('reordered-request/left-connection', { call: write, other: fence }, eventsOf(fence, write));
  }
  return undefined;
}

/** An earlier part took the loss of an ephemeral node for the end of its session, since this write was still to come. */
function writeAfterVanishing(history: History, { session: { id, lastWrite }, end }: Owner): Anomaly | undefined {
  if (!end || !lastWrite || end.witness.f === 'close' || timelineOf(history).at(lastWrite) <= end.at) return undefined;
  const { witness, vanished } = end;
  if (!vanished) {
    const facts = { call: lastWrite, session: id, otherZxid: timelineOf(history).zxidAt(end.at) };
    return finding('write-after-close', facts, proofOf(witness, lastWrite));
  }
  const facts = { seen: witness, path: vanished.path, by: vanished.madeBy, session: id, aliveAt: lastWrite.zxid };
  return finding('lost-ephemeral', facts, proofOf(vanished.madeBy, witness, lastWrite));
}

/** A request that timed out on a sound connection of a live session, while its node served the writes of others. */
function stuckRequestOf(history: History, session: Session): TimedFinding | undefined {
  const timeline = timelineOf(history);
  for (const { calls, node } of session.connections) {
    const place = calls.findIndex((call) => call.type === 'info' && call.error === 'Timeout');
    const [answered, stuck] = [calls[place - 1], calls[place]];
    if (!answered || !stuck || stuck.f === 'close' || stuck.completed < (history.part?.wholeFrom ?? 0)) continue;
    const { invokedAt: from, completedAt: to } = stuck;
    if (to - from < STUCK_AFTER || conditionsOf(history).calmSince(to) > answered.invokedAt) continue;
    const hasMoved = session.connections.some(
      ({ handshake }) =>
        handshake && handshake.invoked > (calls[0] as Call).invoked && handshake.invoked < stuck.completed,
    );
    const isAliveLater = session.lastWrite && timeline.at(session.lastWrite) >= timeline.floor(stuck.completed);
    if (hasMoved || (!isAliveLater && hasEnded(history, session, stuck))) continue;
    const served = overtakerOf(history, stuck, answered);
    if (!served) continue;
    const facts = {
      call: stuck,
      other: served,
      node,
      session: session.id,
      waitedTime: to - from,
      laterTime: served.invokedAt - from,
    };
    return { finding: finding('stuck-session/unanswered', facts, eventsOf(stuck, served)), from, to };
  }
  return undefined;
}

function hasEnded(history: History, session: Session, call: Call): boolean {
  const end = replayOf(history).owners.get(session.id)?.end;
  return end !== undefined && end.at <= timelineOf(history).floor(call.completed);
}

/** A request is not overtaken while it waits its turn behind others of its connection, which are being answered. */
function overtakerOf(history: History, stuck: Call, answered: Call): Call | undefined {
  const { calls } = history;
  const dueAt = Math.max(stuck.invokedAt, answered.completedAt);
  const start = countLeading(calls, ({ invokedAt }) => invokedAt < dueAt + STUCK_AFTER / 2);
  for (let place = start; (calls[place]?.invoked ?? Infinity) < stuck.completed; place++) {
    const call = calls[place] as Call;
    const isInTime = call.completedAt < stuck.completedAt - STUCK_AFTER / 4;
    if (call.node === stuck.node && isInTime && isBarrier(call)) return call;
  }
  return undefined;
}
