import type { History } from '../../../history/history.js';
import { isLastPart } from '../../../history/history.js';
import type { Id } from '../../../history/ids.js';
import type { Anomaly } from '../../../history/result.js';
import type { Call } from '../../../systems/zookeeper/history/requests.js';
import { carried, countLeading, memoized } from '../../collections.js';
import { isBarrier, isTreeRead, isTreeWrite, type TreeRead, type TreeWrite } from '../calls.js';
import { type Replica, treesAtRest } from '../replicas.js';
import { AFTER_CHANGES, AFTER_TRANSACTION, replyOrderOf } from '../reply-order.js';
import { type Death, type Session, sessionsOf } from '../session-lives.js';
import { settledOf } from '../settled.js';
import { positionOfReplica, settlingOf } from '../settling.js';
import { type Position, timelineOf } from '../timeline.js';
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
  /** Those that were just what the writes with known zxids predict. The others were only checked against a range. */
  exact: number;
  /** The writes that the quorum judged, in order of zxid. */
  barriers: Call[];
  owners: Map<Id, Owner>;
  logs: Map<string, ChangeLog>;
  loose: LooseWrites;
  tree: Tree;
}

/** `placed` are the unanswered writes that have been replayed. */
const progressOf = carried((): { tree?: Tree; placed: WeakSet<Call> } => ({ placed: new WeakSet() }));

/** Whether the call is an unanswered write that may yet take effect, or have done so unseen. */
export function isLoose(history: History, call: Call): boolean {
  return (
    isTreeWrite(call) &&
    call.type !== 'fail' &&
    !timelineOf(history).isDated(call) &&
    !progressOf(history).placed.has(call)
  );
}

/** What the replay meets besides replies. */
type Landmark = Replica | Placement | { f: 'death'; session: Session; death: Death };

/** Replays a history in order of zxid against a model of the tree, and tests each reply against its state. */
export const replayOf = memoized((history: History): Replay => {
  const { places, keys, replies } = replyOrderOf(history);
  const from = settledOf(history)?.at ?? -Infinity;
  const to = settlingOf(history)?.at ?? Infinity;
  const isAnswered = (at: Position): boolean =>
    at <= from || keys[places[countLeading(places, (place) => (keys[place] as number) < at)] ?? -1] === at;
  const progress = progressOf(history);
  // A Stat past the end of this part may name a write that is not among its replies, and the next part places it.
  const { placements, loose } = placeUnanswered(history, (at) => at > to || isAnswered(at), progress.placed);
  for (const { write } of placements) if (write) progress.placed.add(write);
  const tree = progress.tree?.enter(history, loose) ?? new Tree(history, loose);
  progress.tree = tree;
  const landmarks = landmarksOf(history, placements, tree).filter(({ key }) => key < to + 1);
  const barriers: Call[] = [];
  let exact = 0;
  let next = 0;
  const passLandmarksBefore = (limit: number): void => {
    for (let ahead = landmarks[next]; ahead && ahead.key < limit; ahead = landmarks[++next]) {
      replayLandmark(tree, ahead.landmark, Math.floor(ahead.key));
    }
  };
  for (const place of places) {
    const call = history.calls[place] as TreeWrite | TreeRead;
    const key = keys[place] as number;
    passLandmarksBefore(key);
    if (isBarrier(call)) barriers.push(call);
    replayReply(tree, call, Math.floor(key));
    if (tree.cursor.isExact) exact++;
  }
  passLandmarksBefore(Infinity);
  if (isLastPart(history)) tree.finish();
  return {
    anomalies: tree.cursor.anomalies(),
    replies,
    exact,
    barriers,
    owners: tree.owners,
    logs: tree.logs,
    loose,
    tree,
  };
});

function landmarksOf(
  history: History,
  placements: Placement[],
  { owners }: Tree,
): { landmark: Landmark; key: number }[] {
  const least = (settledOf(history)?.at ?? -Infinity) + AFTER_CHANGES;
  const timeline = timelineOf(history);
  const landmarks: { landmark: Landmark; key: number }[] = [];
  for (const landmark of placements) landmarks.push({ landmark, key: timeline.positionOf(landmark.sighting.zxid) });
  for (const session of sessionsOf(history).values()) {
    const { death } = session;
    if (!death || owners.get(session.id)?.end) continue;
    landmarks.push({ landmark: { f: 'death', session, death }, key: Math.max(death.at + AFTER_TRANSACTION, least) });
  }
  for (const landmark of treesAtRest(history)) {
    const { barrier } = landmark.value;
    if (barrier)
      landmarks.push({
        landmark,
        key: Math.max(positionOfReplica(timeline, landmark, barrier) + AFTER_CHANGES, least),
      });
  }
  return landmarks.sort((a, b) => a.key - b.key);
}

function replayLandmark(tree: Tree, landmark: Landmark, at: Position): void {
  if (landmark.f === 'death') replayDeath(tree, landmark.session, landmark.death);
  else if (landmark.f === 'placement') replayPlacement(tree, landmark, at);
  else {
    tree.cursor.moveTo(landmark, at);
    expectReplica(tree, landmark);
  }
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
  if (write) tree.cursor.seenBy.set(write, sighting.witness);
  if (write) tree.expectUnfenced(tree.node(sighting.path), [{ write }], at);
  if (write) applyWrite(tree, write, sighting.zxid, sighting.path);
  else applyAnonymousCreate(tree, sighting);
}

function replayDeath(tree: Tree, session: Session, { at, told }: Death): void {
  tree.cursor.moveTo(told, Math.max(at, tree.cursor.at));
  tree.endSession(
    tree.owners.get(session.id) as Owner,
    { at, witness: told },
    told.f === 'close' ? told.zxid : undefined,
  );
}
