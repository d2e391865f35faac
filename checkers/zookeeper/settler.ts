// Lets a long run on ZooKeeper be judged in parts. A part ends at a quiet point: each replica has then passed a barrier,
// so no later reply can show an earlier state, and the reading gives the exact tree to go on from.

import { distinct, groupBy } from '../../history/collections.js';
import type { NoteEvent, Stamp } from '../../history/event.js';
import { NANOSECONDS_PER_MS } from '../../history/event.js';
import type { History } from '../../history/history.js';
import { notesOf } from '../../history/history.js';
import type { Id, NodeId } from '../../history/ids.js';
import type { Happening, Settler } from '../../history/parts.js';
import { NOTES_OF_THE_LOAD } from '../../systems/zookeeper/history/notes.js';
import { parentOf } from '../../systems/zookeeper/history/paths.js';
import type { Call } from '../../systems/zookeeper/history/requests.js';
import { countLeading } from '../collections.js';
import { conditionsOf } from '../run/conditions.js';
import { membersAt } from '../run/members.js';
import { isTreeWrite, stepsOf } from './calls.js';
import type { Connection } from './connections.js';
import { endOf, settleExpiry, timeoutsOf } from './expiry.js';
import { forgottenSessionsOf, revivedSessionsOf } from './forgotten-sessions.js';
import { rewindingOf } from './order.js';
import { forgetTree } from './replay/forget.js';
import { isLoose, replayOf } from './replay/index.js';
import type { Replica } from './replicas.js';
import { roundsAtRest } from './replicas.js';
import { residueOf } from './residue.js';
import type { Session } from './session-lives.js';
import { sessionsOf } from './session-lives.js';
import type { Settlement } from './settled.js';
import { hiddenPathsOf, pastOf, settledOf } from './settled.js';
import { settlingOf } from './settling.js';
import type { Position } from './timeline.js';
import { settleWatches } from './watches/index.js';
import type { Watch } from './watches/watch.js';

/** How far a part sees on each side of its own events. It outlasts the wait for an answer, and a session of the usual length. */
const MARGIN_TICKS = 50;
/** The unanswered writes of a session that has been silent for so many of its timeouts, and a whole part, are dead. */
const SILENT_TIMEOUTS = 10;

const marginOf = (history: History): number =>
  MARGIN_TICKS * (notesOf(history, 'start')[0]?.value.timing.tickMs ?? 0) * NANOSECONDS_PER_MS;

/**
 * Whether the round shows all that the replay may be unsure of, on every node that may answer a client before it has
 * caught up. Below a znode that the reader may not list, every write must have been answered.
 */
function showsAll(history: History, round: Replica[]): boolean {
  const { index } = round[0] as Replica;
  const isWhole = ({ value }: Replica): boolean =>
    value.occasion === 'quiet' &&
    value.barrier !== undefined &&
    value.entries.every((entry) => !('error' in entry) || entry.outline);
  const hiddenOf = hiddenPathsOf(round[0] as Replica);
  const isUnsure = (call: Call): boolean =>
    call.type === 'info' &&
    call.invoked < index &&
    isTreeWrite(call) &&
    stepsOf(call).some(({ path }) => hiddenOf(`${path}0`));
  const lastOn = <F extends 'role' | 'node'>(f: F, node: NodeId): NoteEvent<F> | undefined =>
    notesOf(history, f).findLast((note) => note.index < index && note.value.node === node);
  const nodes = distinct([...membersAt(history, 0).voters, ...notesOf(history, 'node').map(({ value }) => value.node)]);
  const isOut = (node: NodeId): boolean =>
    (lastOn('role', node)?.value.role ?? 'none') === 'none' && lastOn('node', node)?.value.state !== 'paused';
  return (
    round.every(isWhole) &&
    !history.calls.some(isUnsure) &&
    nodes.every((node) => round.some(({ value }) => value.node === node) || isOut(node))
  );
}

/** By a round's first reading: whether a part may end there. That is asked again and again while the part grows. */
const verdicts = new WeakMap<Replica, boolean>();

function endOfPart(history: History, isFarEnough: (end: Stamp) => boolean): Stamp | undefined {
  const now = history.calls.at(-1)?.invokedAt ?? 0;
  const loadEnd = notesOf(history, 'phase').find(({ value }) => value.name === 'heal')?.index ?? Infinity;
  for (const round of roundsAtRest(history)) {
    const { index, time } = round.at(-1) as Replica;
    if (!isFarEnough({ index, time }) || index > loadEnd || now - time < marginOf(history)) continue;
    const first = round[0] as Replica;
    // Conditions are memoized by history, and this one is still growing, so they are taken of a copy.
    if (!verdicts.has(first))
      verdicts.set(first, showsAll(history, round) && !conditionsOf({ ...history }).mayBeSeveral);
    if (verdicts.get(first)) return { index, time };
  }
  return undefined;
}

function settle(history: History): { wholeFrom: number; kept: Happening[] } {
  const settlement = settlingOf(history) as Settlement;
  const { calls, part } = history;
  const { tree, owners } = replayOf(history);
  const { time } = settlement.reading;
  const marginFrom = calls[countLeading(calls, ({ invokedAt }) => invokedAt < time - marginOf(history))]?.invoked;
  const wholeFrom = Math.max(part?.wholeFrom ?? 0, Math.min(settlement.horizon, marginFrom ?? Infinity));
  const isOver = ({ calls: own, disconnect, handshake }: Connection): boolean => {
    const last = own.at(-1) as Call;
    const hasEnded = last.type === 'info' || handshake?.type === 'fail' || (last.f === 'close' && last.type === 'ok');
    return Math.max(disconnect?.index ?? (hasEnded ? 0 : Infinity), last.completed) < wholeFrom;
  };

  const earlier = settledOf(history);
  const floor = earlier?.at ?? -Infinity;
  const watches = settleWatches(history, floor, isOver);
  forgetTree(tree, settlement.reading, floor, watchedFromOf(watches));

  const setters = new Set(watches.map(({ setBy }) => setBy));
  const isNeeded = (call: Call): boolean => setters.has(call) || isLoose(history, call);
  const holders = new Set(
    settlement.reading.value.entries.map((entry) => 'stat' in entry && entry.stat.ephemeralOwner),
  );
  /** Whether an unanswered write of the session can still take effect, or have done so since the part before. */
  const mayStillWrite = ({ id, connections }: Session): boolean => {
    if (!connections.some((connection) => connection.calls.some((call) => isLoose(history, call)))) return false;
    const end = owners.get(id)?.end;
    if (end) return end.at > floor;
    const timeout = Math.max(0, ...timeoutsOf(connections));
    const silentSince = connections.reduce((latest, connection) => Math.max(latest, endOf(connection)), 0);
    return !earlier || earlier.reading.time - silentSince < SILENT_TIMEOUTS * timeout;
  };
  const forgotten = forgottenSessionsOf(history);
  const kept: Happening[] = [];
  const dropped: Record<'ended' | 'silent', Id[]> = { ended: [], silent: [] };
  for (const session of sessionsOf(history).values()) {
    const owner = owners.get(session.id);
    if (!session.connections.every(isOver) || holders.has(session.id) || owner?.nodes.size || mayStillWrite(session)) {
      const wasServed = session.connections.some(({ calls: own }) => own.some(({ type }) => type === 'ok'));
      if (wasServed && forgotten.fateOf(session.id)) forgotten.revive(session.id);
      if (owner) settleExpiry(history, owner, time);
      for (const each of residueOf(history, session, wholeFrom, isNeeded, isOver)) kept.push(each);
    } else dropped[owner?.end ? 'ended' : 'silent'].push(session.id);
  }
  for (const fate of ['ended', 'silent'] as const) forgotten.add(fate, dropped[fate]);
  pastOf(history).settled = settlement;
  return { wholeFrom, kept };
}

/** For a path, the earliest start of a watch on it or over it. */
function watchedFromOf(watches: Watch[]): (path: string) => Position | undefined {
  const byPath = groupBy(watches, ({ path }) => path);
  return (path) => {
    let from: Position | undefined;
    for (let above: string | undefined = path; above !== undefined; above = parentOf(above)) {
      for (const { kind, earliestStart } of byPath.get(above) ?? []) {
        if (above === path || kind === 'recursive') from = Math.min(from ?? Infinity, earliestStart);
      }
    }
    return from;
  };
}

export const zookeeperSettler: Settler = {
  forgets: NOTES_OF_THE_LOAD,
  endOfPart,
  misses: revivedSessionsOf,
  obstacle: rewindingOf,
  settle,
};
