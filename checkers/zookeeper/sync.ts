import type { Call, History } from '../../history/history.js';
import type { Anomaly } from '../../history/result.js';
import { countLeading } from '../collections.js';
import { eventsOf, isTreeRead, isTreeWrite, resultOf, stepsOf, type TreeRead, tellsOfState } from './calls.js';
import { conditionsOf } from './conditions.js';
import { connectionsOf } from './connections.js';
import { anomaly } from './guarantees.js';
import { parentOf } from './paths.js';
import { replayOf } from './replay/index.js';
import { timelineOf } from './timeline.js';
import { describeCall } from './wording.js';

/**
 * Finds the reads that follow a sync and yet miss a write acknowledged before it. A sync does not ask the quorum, so a
 * deposed leader and its followers may do that, and ZooKeeper's manual says so. A follower in the write's epoch may not.
 */
export function staleReadsAfterSync(history: History): { anomalies: Anomaly[]; notes: Anomaly[] } {
  const timeline = timelineOf(history);
  const found = { anomalies: [] as Anomaly[], notes: [] as Anomaly[] };
  for (const { node, calls } of connectionsOf(history).values()) {
    let sync: Call | undefined;
    for (const call of calls) {
      if (call.f === 'sync' && call.type === 'ok') sync = call;
      if (!sync || !isTreeRead(call) || !tellsOfState(call)) continue;
      const missed = writeMissedBy(history, call, sync);
      if (!missed) continue;
      const isInEpoch = timeline.epochAt(timeline.at(call)) >= timeline.epochAt(timeline.at(missed));
      const isViolation =
        isInEpoch && conditionsOf(history).roleThroughout(node, sync.invokedAt, call.completedAt) === 'follower';
      const why = isViolation
        ? 'That node was following the leader that committed the write.'
        : 'A sync does not ask the quorum, so a node that has not yet learnt of a write can answer it.';
      const message = `${describeCall(call)} followed a sync, and yet missed ${describeCall(missed)}, which was acknowledged before the sync was sent. ${why}`;
      found[isViolation ? 'anomalies' : 'notes'].push(
        anomaly('stale-read-after-sync', message, eventsOf(missed, sync, call)),
      );
      sync = undefined;
    }
  }
  return found;
}

function writeMissedBy(history: History, read: TreeRead, sync: Call): Call | undefined {
  const timeline = timelineOf(history);
  const seen = read.type === 'ok' ? timeline.at(read) : timeline.atMost(read);
  const due = timeline.floor(sync.invoked);
  if (seen >= due) return undefined;
  const paths = read.f === 'multiRead' ? read.value.paths : [read.value.path];
  const { barriers } = replayOf(history);
  for (let place = countLeading(barriers, (write) => timeline.at(write) <= seen); place < barriers.length; place++) {
    const write = barriers[place] as Call;
    if (timeline.at(write) > due) break;
    if (write.type !== 'ok' || write.completed > sync.invoked || !isTreeWrite(write)) continue;
    const isSeenInRead = stepsOf(write).some((step, index) => {
      const path = resultOf(write, index).created ?? step.path;
      if (step.f === 'check' || step.f === 'setAcl') return false;
      return paths.includes(path) || (read.f === 'getChildren' && step.f !== 'setData' && parentOf(path) === paths[0]);
    });
    if (isSeenInRead) return write;
  }
  return undefined;
}
