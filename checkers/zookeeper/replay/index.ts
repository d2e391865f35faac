import type { Call, History } from '../../../history/history.js';
import type { Id } from '../../../history/ids.js';
import type { Anomaly } from '../../../history/result.js';
import { isBarrier, isTreeRead, isTreeWrite, type TreeRead, type TreeWrite } from '../calls.js';
import { countLeading, memoized } from '../collections.js';
import { type Replica, roundsAtRest } from '../replicas.js';
import { type Death, type Session, sessionsOf } from '../session-lives.js';
import { type Position, type Timeline, timelineOf } from '../timeline.js';
import type { ChangeLog } from './change-log.js';
import type { LooseWrites } from './loose-writes.js';
import type { Owner } from './nodes.js';
import { type Placement, placeUnanswered } from './placement.js';
import { expectRead, expectReplica } from './reads.js';
import { expectRefusal } from './refusals.js';
import { Tree } from './tree.js';
import { applyAnonymousCreate, applyWrite } from './writes.js';

export interface Replay {
  anomalies: Anomaly[];
  /** The replies to reads and writes of the tree. */
  replies: number;
  /** Those that were just what the writes with known zxids predict. The others were held to bounds. */
  exact: number;
  /** The writes that the quorum judged, in order of zxid. */
  barriers: Call[];
  owners: Map<Id, Owner>;
  logs: Map<string, ChangeLog>;
  loose: LooseWrites;
}

type Item = TreeWrite | TreeRead | Replica | Placement | { f: 'death'; session: Session; death: Death };

/** At one position, the transaction comes first, then the end of a session, and then what was read there. */
const AFTER_TRANSACTION = 0.25;
const AFTER_CHANGES = 0.5;

/** Replays a history in order of zxid against a model of the tree, and tests each reply against its state. */
export const replayOf = memoized((history: History): Replay => {
  const timeline = timelineOf(history);
  const items: Item[] = [];
  const keys: number[] = [];
  const schedule = (item: Item, key: number): void => {
    items.push(item);
    keys.push(key);
  };

  let replies = 0;
  const answered: Position[] = [];
  for (const call of history.calls) {
    if (call.type === 'info' || (call.type === 'fail' && call.error === 'NotSent')) continue;
    if (isTreeRead(call)) {
      replies++;
      // A reply with neither a zxid nor a Stat is right if it fits any state that it can have come from.
      schedule(call, (call.type === 'ok' ? timeline.at(call) : timeline.atMost(call)) + AFTER_CHANGES);
    } else if (isTreeWrite(call)) {
      replies++;
      if (!timeline.isDated(call)) continue;
      if (call.type === 'ok') answered.push(timeline.at(call));
      schedule(call, timeline.at(call) + (call.type === 'ok' ? 0 : AFTER_CHANGES));
    }
  }
  const sorted = Float64Array.from(answered).sort();
  const { placements, loose } = placeUnanswered(
    history,
    (at) => sorted[countLeading(sorted, (other) => other < at)] === at,
  );
  for (const placement of placements) schedule(placement, timeline.positionOf(placement.sighting.zxid));
  for (const session of sessionsOf(history).values()) {
    if (session.death) schedule({ f: 'death', session, death: session.death }, session.death.at + AFTER_TRANSACTION);
  }
  for (const replica of roundsAtRest(history).flat()) {
    if (replica.value.barrier)
      schedule(replica, positionOfReplica(timeline, replica, replica.value.barrier) + AFTER_CHANGES);
  }

  const tree = new Tree(history, loose);
  const barriers: Call[] = [];
  let exact = 0;
  for (const place of [...keys.keys()].sort((a, b) => (keys[a] as number) - (keys[b] as number))) {
    const item = items[place] as Item;
    const at = Math.floor(keys[place] as number);
    if (item.f === 'death') replayDeath(tree, item.session, item.death);
    else if (item.f === 'placement') replayPlacement(tree, item, at);
    else if (item.f === 'replica') {
      tree.cursor.moveTo(item, at);
      expectReplica(tree, item);
    } else {
      if (isBarrier(item)) barriers.push(item);
      replayReply(tree, item, at);
      if (tree.cursor.isExact) exact++;
    }
  }
  tree.finish();
  return { anomalies: tree.cursor.anomalies(), replies, exact, barriers, owners: tree.owners, logs: tree.logs, loose };
});

/** The tree was the same from its last change, or from the barrier if that was later, until it was read. */
function positionOfReplica(timeline: Timeline, { index, value }: Replica, barrier: Id): Position {
  let changed = -Infinity;
  for (const entry of value.entries) {
    if ('stat' in entry) {
      changed = Math.max(changed, timeline.positionOf(entry.stat.mzxid), timeline.positionOf(entry.stat.pzxid));
    }
  }
  return Math.max(timeline.positionOf(barrier), Math.min(changed, timeline.ceiling(index)));
}

function replayReply(tree: Tree, call: TreeWrite | TreeRead, at: Position): void {
  const { cursor } = tree;
  cursor.moveTo(call, at, tree.timeline.at(call));
  if (isTreeRead(call)) {
    expectRead(tree, call);
    return;
  }
  if (isBarrier(call) && call.invoked > (cursor.lastSent?.invoked ?? -1)) cursor.lastSent = call;
  if (call.type === 'ok') applyWrite(tree, call, call.zxid as Id);
  else expectRefusal(tree, call);
}

function replayPlacement(tree: Tree, { sighting, write }: Placement, at: Position): void {
  tree.cursor.moveTo(sighting.witness, at);
  if (write) applyWrite(tree, write, sighting.zxid, sighting.path);
  else applyAnonymousCreate(tree, sighting);
}

function replayDeath(tree: Tree, session: Session, { at, told }: Death): void {
  tree.cursor.moveTo(told, at);
  tree.endSession(
    tree.owners.get(session.id) as Owner,
    { at, witness: told },
    told.f === 'close' ? told.zxid : undefined,
  );
}
