import type { History } from '../../history/history.js';
import type { Anomaly } from '../../history/result.js';
import { parentOf } from '../../systems/zookeeper/history/paths.js';
import type { Call } from '../../systems/zookeeper/history/requests.js';
import { countLeading } from '../collections.js';
import { conditionsOf } from '../run/conditions.js';
import {
  eventsOf,
  isTreeRead,
  isTreeWrite,
  resultOf,
  stepsOf,
  type TreeRead,
  type TreeWrite,
  tellsOfState,
} from './calls.js';
import { connectionsOf } from './connections.js';
import { replayOf } from './replay/index.js';
import { finding } from './sentences.js';
import { type Position, timelineOf } from './timeline.js';

/**
 * Finds the reads that follow a sync and yet miss a write acknowledged before it. A sync does not ask the quorum, so a
 * deposed leader and its followers may do that, and ZooKeeper's manual says so. A follower in the write's epoch may not.
 */
export function staleReadsAfterSync(history: History): { anomalies: Anomaly[]; notes: Anomaly[] } {
  const timeline = timelineOf(history);
  const conditions = conditionsOf(history);
  const found = { anomalies: [] as Anomaly[], notes: [] as Anomaly[] };
  for (const { node, calls, handshake } of connectionsOf(history).values()) {
    let sync: Call | undefined;
    for (const call of calls) {
      if (call.f === 'sync' && call.type === 'ok') sync = call;
      if (!sync || !isTreeRead(call) || !tellsOfState(call)) continue;
      const missed = writesMissedBy(history, call, sync);
      const shown = missed.find((write) => wouldShow(call, write));
      // A follower's reply with too low a zxid is an anomaly even if the missed write was to another znode. A note needs
      // a write that the read would have shown.
      const breach = shown ?? (timeline.isDated(call) ? missed[0] : undefined);
      if (!breach) continue;
      const isInEpoch = timeline.epochAt(timeline.at(call)) >= timeline.epochAt(timeline.at(breach));
      const role =
        conditions.roleThroughout(node, sync.invokedAt, call.completedAt) ??
        conditions.roleSinceOpening(node, handshake?.completedAt ?? 0, call.completedAt);
      const isViolation = isInEpoch && role === 'follower';
      if (!isViolation && !shown) continue;
      const facts = { call, other: breach, how: shown ? 'missed' : `was answered at zxid ${call.zxid}, before` };
      const events = eventsOf(breach, sync, call);
      if (isViolation) found.anomalies.push(finding('stale-read-after-sync/following', facts, events));
      else found.notes.push(finding('stale-read-after-sync/deposed', facts, events));
      sync = undefined;
    }
  }
  return found;
}

/** The writes that were acknowledged before the sync, and that come after the state which the read shows. */
function writesMissedBy(history: History, read: TreeRead, sync: Call): TreeWrite[] {
  const timeline = timelineOf(history);
  const seen = read.type === 'ok' ? timeline.at(read) : timeline.atMost(read);
  const due = timeline.floor(sync.invoked);
  if (seen >= due) return [];
  const { barriers } = replayOf(history);
  const placeAfter = (position: Position): number => countLeading(barriers, (write) => timeline.at(write) <= position);
  return barriers
    .slice(placeAfter(seen), placeAfter(due))
    .filter(isTreeWrite)
    .filter((write) => write.type === 'ok' && write.completed <= sync.invoked);
}

function wouldShow(read: TreeRead, write: TreeWrite): boolean {
  const paths = read.f === 'multiRead' ? read.value.paths : [read.value.path];
  return stepsOf(write).some((step, index) => {
    const path = resultOf(write, index).created ?? step.path;
    if (step.f === 'check' || step.f === 'setAcl') return false;
    return paths.includes(path) || (read.f === 'getChildren' && step.f !== 'setData' && parentOf(path) === paths[0]);
  });
}
