// Chooses the few early calls of a session that a later part needs, to judge it as the whole history would.

import { cheapest, groupBy } from '../../history/collections.js';
import type { History } from '../../history/history.js';
import type { Happening } from '../../history/parts.js';
import type { Call } from '../../systems/zookeeper/history/requests.js';
import { countLeading } from '../collections.js';
import { conditionsOf } from '../run/conditions.js';
import { isBarrier } from './calls.js';
import type { Connection } from './connections.js';
import { endOf } from './expiry.js';
import type { Session } from './session-lives.js';
import { firstEphemeralOf } from './session-lives.js';
import type { Timeline } from './timeline.js';
import { timelineOf } from './timeline.js';

const isGranted = ({ handshake }: Connection): boolean => handshake?.type === 'ok';
const grantOf = ({ handshake }: Connection): number => (handshake?.type === 'ok' ? handshake.value.grantedMs : 0);

/** The connections before `wholeFrom` that bound the session's timeout and its silences, and show where it has been. */
function landmarksOf({ connections, openings }: Session, wholeFrom: number): Connection[] {
  const early = connections.filter(({ calls }) => (calls[0] as Call).invoked < wholeFrom);
  const ended = early.filter((connection) => endOf(connection) < Infinity);
  const granted = early.filter(isGranted);
  return [
    ...early.filter(({ handshake }) => handshake && openings.includes(handshake)),
    ...cheapest(granted, 1, grantOf),
    ...cheapest(granted, 1, (connection) => -grantOf(connection)),
    ...cheapest(ended, 1, (connection) => -endOf(connection)),
    ...[...groupBy(early, ({ node }) => node).values()].flatMap((ofNode) => [
      ofNode.at(-1) as Connection,
      ...ofNode.filter(isGranted).slice(-1),
      ...ofNode.filter(({ handshake }) => handshake?.type === 'info').slice(0, 1),
    ]),
  ];
}

/** What says who the connection is, how far it has seen, and how it ended. */
function outlineOf(
  { handshake, calls, logins, disconnect }: Connection,
  timeline: Timeline,
  wholeFrom: number,
): (Happening | undefined)[] {
  const early = calls.slice(
    0,
    countLeading(calls, ({ invoked }) => invoked < wholeFrom),
  );
  return [
    handshake,
    disconnect,
    ...[...groupBy(logins, ({ value }) => value.credentials).values()].map(([first]) => first),
    early.at(-1),
    early.findLast((call) => timeline.isDated(call)),
    early.findLast(isBarrier),
    early.findLast((call) => call.f === 'sync' && call.type === 'ok'),
    early.find((call) => call.type !== 'ok' && call.error === 'SessionMoved'),
  ];
}

/** `isNeeded` tells the calls that are kept for the sake of others, such as unanswered writes. */
export function residueOf(
  history: History,
  session: Session,
  wholeFrom: number,
  isNeeded: (call: Call) => boolean,
  isOver: (connection: Connection) => boolean,
): Happening[] {
  const { lastWrite, expiry, death, connections } = session;
  const milestones = new Set([
    lastWrite,
    expiry,
    death?.told,
    conditionsOf(history).hasLocalSessions && firstEphemeralOf(session),
  ]);
  const landmarks = new Set(landmarksOf(session, wholeFrom));
  return connections.flatMap((connection) => {
    const needed = connection.calls.filter(
      (call) => call.invoked < wholeFrom && (call.f === 'close' || milestones.has(call) || isNeeded(call)),
    );
    if (needed.length === 0 && !landmarks.has(connection) && isOver(connection)) return [];
    return [...needed, ...outlineOf(connection, timelineOf(history), wholeFrom).filter((each) => each !== undefined)];
  });
}
