import type { History } from '../../history/history.js';
import type { Id, NodeId } from '../../history/ids.js';
import type { Call } from '../../systems/zookeeper/history/requests.js';
import { carried, memoized } from '../collections.js';
import { conditionsOf } from '../run/conditions.js';
import { stalledBetween } from '../run/stalls.js';
import { isBarrier, isEphemeral, isTreeWrite, stepsOf } from './calls.js';
import { type Connection, connectionsOf } from './connections.js';
import { sharedIdsOf } from './session-ids.js';
import { type Position, timelineOf } from './timeline.js';

/** Proof that a session had ended by a position. */
export interface Death {
  at: Position;
  /** The reply that told of it. */
  told: Call;
  /** For an expiry, the later write that shows its close to have been committed. */
  confirmed?: Call;
}

/** What replies alone prove of a session. The replay adds what its ephemeral nodes show. */
export interface Session {
  id: Id;
  /** In order of opening, with the attempts that failed. */
  connections: Connection[];
  /** More than one means that the id was given out twice. */
  openings: Call[];
  /** Another session may have the same id, so that nothing can be concluded from it. */
  isShared: boolean;
  /** The session was alive when this committed. */
  lastWrite: Call | undefined;
  /** The first reply in which the true leader called it expired. */
  expiry: Call | undefined;
  death: Death | undefined;
}

const earlierEpochsOf = carried(() => new Map<number, Map<NodeId, Call>>());

/** For each epoch, the first write that each node answered in it. */
export const epochsOf = memoized((history: History): Map<number, Map<NodeId, Call>> => {
  const timeline = timelineOf(history);
  const epochs = earlierEpochsOf(history);
  for (const { node, calls } of connectionsOf(history).values()) {
    const first = calls.find((call) => isBarrier(call) && timeline.isDated(call));
    if (!first) continue;
    const epoch = timeline.epochAt(timeline.at(first));
    const firsts = epochs.get(epoch) ?? new Map<NodeId, Call>();
    if (first.completed < (firsts.get(node)?.completed ?? Infinity)) epochs.set(epoch, firsts.set(node, first));
  }
  return epochs;
});

const reachesOf = carried(() => new Map<string, Map<NodeId, number>>());

export const sessionsOf = memoized((history: History): Map<Id, Session> => {
  const sessions = new Map<Id, Session>();
  const connections = [...connectionsOf(history).values()];
  const shared = sharedIdsOf(
    connections.flatMap(({ handshake }) => handshake ?? []),
    reachesOf(history),
  );
  for (const connection of connections) {
    const { session: id, handshake } = connection;
    if (id === undefined) continue;
    let session = sessions.get(id);
    if (!session) {
      session = {
        id,
        connections: [],
        openings: [],
        isShared: shared.has(id),
        lastWrite: undefined,
        expiry: undefined,
        death: undefined,
      };
      sessions.set(id, session);
    }
    session.connections.push(connection);
    if (handshake?.type === 'ok' && handshake.value.resume === undefined) session.openings.push(handshake);
  }
  for (const session of sessions.values()) if (!session.isShared) gatherEvidence(history, session);
  return sessions;
});

function gatherEvidence(history: History, session: Session): void {
  const timeline = timelineOf(history);
  const deaths: Death[] = [];
  for (const { calls } of session.connections) {
    const write = calls.findLast((call) => isBarrier(call) && timeline.isDated(call));
    if (write && (!session.lastWrite || timeline.at(write) > timeline.at(session.lastWrite))) session.lastWrite = write;
    for (const call of calls) {
      if (call.type === 'ok') {
        if (call.f === 'close' && timeline.isDated(call)) deaths.push({ at: timeline.at(call), told: call });
        continue;
      }
      const isVerdict = call.type === 'fail' && call.error === 'SessionExpired' && isGlobal(history, session, call);
      const epoch = isVerdict ? epochOfVerdict(history, call) : undefined;
      if (epoch === undefined) continue;
      if (call.completed < (session.expiry?.completed ?? Infinity)) session.expiry = call;
      // The leader says "expired" once it has marked the session. The close is proposed a moment later.
      const due = call.completedAt + conditionsOf(history).tick;
      const confirmed = timeline.barrierAfterTime(due + stalledBetween(history, call.invokedAt, due));
      if (!confirmed || conditionsOf(history).mayHaveRestartedAlone(call.invoked, confirmed.completed)) continue;
      if (timeline.epochAt(timeline.at(confirmed)) === epoch)
        deaths.push({ at: timeline.at(confirmed) - 1, told: call, confirmed });
    }
  }
  session.death = deaths.sort((a, b) => a.at - b.at)[0];
}

/** Whether the leader knew the session when the call was sent. Other servers call a local session expired. */
function isGlobal(history: History, session: Session, { invoked }: Call): boolean {
  return !conditionsOf(history).hasLocalSessions || (firstEphemeralOf(session)?.completed ?? Infinity) < invoked;
}

/** The create that made a local session known to the leader. */
export function firstEphemeralOf({ connections }: Session): Call | undefined {
  const makesEphemeral = (call: Call): boolean =>
    call.type === 'ok' && isTreeWrite(call) && stepsOf(call).some((step) => step.f === 'create' && isEphemeral(step));
  return connections.find(({ calls }) => calls.some(makesEphemeral))?.calls.find(makesEphemeral);
}

/** The epoch whose leader gave this "expired". Undefined if it may have come from a deposed one, which can be wrong. */
function epochOfVerdict(history: History, call: Call): number | undefined {
  const timeline = timelineOf(history);
  if (isTreeWrite(call)) return timeline.isDated(call) ? timeline.epochAt(timeline.at(call)) : undefined;
  const after = call.f === 'connect' ? timeline.barrierAfter(call.completed) : undefined;
  if (!after) return undefined;
  const epoch = timeline.epochAt(timeline.at(after));
  const before = epochsOf(history).get(epoch)?.get(call.node);
  return before && before.completed < call.invoked ? epoch : undefined;
}
