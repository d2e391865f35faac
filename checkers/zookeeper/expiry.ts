import { NANOSECONDS_PER_MS } from '../../history/event.js';
import { type History, notesOf } from '../../history/history.js';
import type { Anomaly } from '../../history/result.js';
import type { Call } from '../../systems/zookeeper/history/requests.js';
import { countLeading } from '../collections.js';
import { conditionsOf } from '../run/conditions.js';
import { stalledBetween, type TimedFinding } from '../run/stalls.js';
import { eventsOf, isBarrier, tellsOfState } from './calls.js';
import type { Connection } from './connections.js';
import { earliestExpiry } from './leases.js';
import { proofOf, timeOf, type Witness } from './proof.js';
import type { Owner } from './replay/nodes.js';
import { finding } from './sentences.js';
import { epochsOf, type Session } from './session-lives.js';
import { timelineOf } from './timeline.js';

/** How long past its timeout a silent session may last. It is wide, since a slow server looks just the same. */
const SLACK_TICKS = 12;
const LEAST_SLACK = 1500 * NANOSECONDS_PER_MS;
/** How long a leader that has picked a session for expiry may take to refuse its writes. */
const EXPIRING_TICKS = 3;

export function timeoutsOf(connections: Connection[]): number[] {
  return connections.flatMap(({ handshake }) =>
    handshake?.type === 'ok' ? [handshake.value.grantedMs * NANOSECONDS_PER_MS] : [],
  );
}

/** Finds a session that was seen dead sooner than its timeout after a request that the leader surely heard. */
export function earlyExpiryOf(history: History, owner: Owner): Anomaly | undefined {
  const { session, end } = owner;
  const [opening] = session.openings;
  const witnesses = [session.expiry, end?.vanished && end.witness].filter((witness) => witness !== undefined);
  const witness = witnesses.sort((a, b) => timeOf(a) - timeOf(b))[0];
  if (!opening || !witness) return undefined;
  const deadBy = timeOf(witness);
  const wasClosed = session.connections.some(({ calls }) =>
    calls.some((call) => call.f === 'close' && call.invokedAt <= deadBy),
  );
  if (wasClosed) return undefined;
  const { time, renewal, timeout } = leaseOf(history, owner, opening, deadBy);
  if (deadBy >= time) return undefined;
  const vanished = witness === session.expiry ? undefined : end?.vanished;
  const facts = {
    session: session.id,
    timeoutTime: timeout,
    silentTime: deadBy - renewal.invokedAt,
    call: renewal,
    by: witness,
    path: vanished?.path,
  };
  return finding(
    vanished ? 'expired-early/ephemeral-gone' : 'expired-early/told',
    facts,
    proofOf(renewal, vanished?.madeBy, witness),
  );
}

/** When a session may have expired at the earliest, going by the requests that were answered by a time. */
function leaseOf(
  history: History,
  { session, renewal }: Owner,
  opening: Call,
  by: number,
): { time: number; renewal: Call; timeout: number } {
  const timeout = timeoutsOf(session.connections).reduce((a, b) => Math.min(a, b));
  const renewals = session.connections
    .flatMap((connection) => renewalsOn(history, connection))
    .filter(({ completedAt }) => completedAt <= by)
    .sort((a, b) => a.invoked - b.invoked);
  const lastWrite = session.lastWrite?.invokedAt ?? -Infinity;
  const underWay = EXPIRING_TICKS * conditionsOf(history).tick;
  const heldAt = lastWrite - underWay - stalledBetween(history, lastWrite - underWay, lastWrite);
  return {
    timeout,
    ...earliestExpiry(renewal && renewal.completedAt <= by ? renewal : opening, renewals, timeout, heldAt),
  };
}

/** Sums up what a session's requests and sightings say of its expiry, before they are forgotten. */
export function settleExpiry(history: History, owner: Owner, time: number): void {
  const [opening] = owner.session.openings;
  if (opening && !owner.end) owner.renewal = leaseOf(history, owner, opening, time).renewal;
  const overdue = overdueOf(history, owner.session);
  for (const { witness, after } of owner.sightings.splice(0)) owner.overstay ??= overdue(witness, after);
}

/**
 * A follower passes on what it heard only later, and a deposed leader to nobody. So what surely renews a session is
 * a handshake, a request to the leader itself, or one that was passed on; and only if that leader then still commits a write.
 */
function renewalsOn(history: History, { node, handshake, calls }: Connection): Call[] {
  const timeline = timelineOf(history);
  const epochOf = (call: Call | undefined): number | undefined => call && timeline.epochAt(timeline.at(call));
  const last = calls.findLast(
    (call) =>
      isBarrier(call) ||
      (tellsOfState(call) &&
        timeline.isDated(call) &&
        epochOf(call) === epochOf(timeline.barrierAfter(call.completed))),
  );
  if (!last || handshake?.type !== 'ok') return [];
  const role = conditionsOf(history).roleThroughout(node, handshake.invokedAt, last.completedAt);
  // A login is answered before it reaches the part of the server that renews sessions.
  const heard = calls.filter((call) => call.invoked <= last.invoked && tellsOfState(call) && call.f !== 'addAuth');
  if (role === 'leader' || role === 'standalone') return heard;
  return [handshake, ...(role === 'follower' ? passedOn(history, heard.slice(1)) : [])];
}

/**
 * A follower names the sessions that it has heard from in its answer to each ping, and a leader pings twice a tick. So it has
 * passed a request on by the second of two later writes, if the first was sent long after it.
 */
function passedOn(history: History, heard: Call[]): Call[] {
  const conditions = conditionsOf(history);
  const second = heard.findLast(isBarrier);
  const first = second && heard.findLast((call) => isBarrier(call) && call.completed < second.invoked);
  if (!first || !conditions.has('zab-packets')) return [];
  const slack = Math.max(SLACK_TICKS * conditions.tick, LEAST_SLACK);
  const early = heard.filter(({ completedAt }) => completedAt < first.invokedAt - slack);
  const from = early.at(-1)?.completedAt;
  if (from === undefined || stalledBetween(history, from, first.invokedAt) > slack / 2) return [];
  const wasPaused = notesOf(history, 'node').some(
    ({ time, value }) => value.state === 'resumed' && from < time && time < first.completedAt + conditions.tick,
  );
  return wasPaused ? [] : early;
}

/** Finds a session that lived on after it had been silent, under one leader and with no fault, for far too long. */
export function lateExpiryOf(
  history: History,
  { session, end, sightings, hasOrphan, overstay }: Owner,
): TimedFinding | undefined {
  const overdue = overdueOf(history, session);
  for (const { handshake } of session.connections) {
    if (handshake?.type !== 'ok' || handshake.value.resume === undefined) continue;
    // The connections before an early one may be forgotten.
    const found = handshake.invoked >= (history.part?.wholeFrom ?? 0) && overdue(handshake, handshake);
    if (found) return found;
  }
  // A znode that never goes may be an orphan. Only one that goes later shows that its session was still alive.
  if (!end || hasOrphan) return undefined;
  return sightings.reduce((found, { witness, after }) => found ?? overdue(witness, after), overstay);
}

/** Gives a test for a witness that the session was alive when `aliveAt` was sent: a finding, if it was overdue by then. */
function overdueOf(history: History, session: Session): (witness: Witness, aliveAt: Call) => TimedFinding | undefined {
  const timeline = timelineOf(history);
  const conditions = conditionsOf(history);
  const timeout = timeoutsOf(session.connections).reduce((a, b) => Math.max(a, b), 0);
  const allowed = timeout + Math.max(SLACK_TICKS * conditions.tick, LEAST_SLACK);
  const { connections } = session;
  // By a connection's place: when the client fell silent on it and on all before it.
  const silences: number[] = [];
  for (const connection of connections) silences.push(Math.max(silences.at(-1) ?? 0, endOf(connection)));
  return (witness, aliveAt) => {
    const to = aliveAt.invokedAt;
    const opened = countLeading(connections, ({ calls }) => (calls[0] as Call).invoked < aliveAt.invoked);
    const silentSince = silences[opened - 1] ?? Infinity;
    if (to - silentSince < allowed) return undefined;
    const barrier = aliveAt.f === 'connect' ? timeline.barrierAfter(aliveAt.completed) : aliveAt;
    if (!barrier) return undefined;
    const firstWrites =
      epochsOf(history)
        .get(timeline.epochAt(timeline.at(barrier)))
        ?.values() ?? [];
    const ledSince = Math.min(...[...firstWrites].map(({ completedAt }) => completedAt));
    const from = Math.max(silentSince, ledSince, conditions.calmSince(to));
    if (to - from < allowed) return undefined;
    const node = witness.f === 'connect' ? witness.node : undefined;
    const facts = { session: session.id, timeoutTime: timeout, silentTime: to - from, by: witness, node };
    const events = [
      ...connections
        .slice(0, opened)
        .flatMap(({ disconnect }) => disconnect?.index ?? [])
        .slice(-1),
      ...eventsOf(barrier),
      ...proofOf(witness),
    ];
    return {
      finding: finding(node ? 'never-expired/resumed' : 'never-expired/ephemeral-stays', facts, events),
      from,
      to,
    };
  };
}

/** When the client last could have sent anything on the connection. */
export function endOf({ handshake, calls, disconnect }: Connection): number {
  const last = calls.at(-1) as Call;
  return disconnect?.time ?? (last.type === 'info' || handshake?.type === 'fail' ? last.completedAt : Infinity);
}
