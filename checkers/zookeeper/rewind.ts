// An ensemble that loses its log uses zxids again. From then on they name no one state, and a replay that sorted both
// uses together would find fault with all that came before.

import type { History } from '../../history/history.js';
import type { Call } from '../../systems/zookeeper/history/requests.js';
import { memoized } from '../collections.js';
import { conditionsOf } from '../run/conditions.js';
import { isBarrier } from './calls.js';
import { timelineOf } from './timeline.js';

/** Whether the call was a transaction, whose reply has its zxid. */
export function hasOwnZxid(history: History, call: Call): boolean {
  const isClose = call.f === 'close' && call.type === 'ok' && !conditionsOf(history).hasLocalSessions;
  return call.zxid !== undefined && (isClose || isBarrier(call));
}

/** The first write whose zxid is not above one that had been reported before it was sent. */
export const rewindOf = memoized((history: History): { earlier: Call; write: Call } | undefined => {
  const timeline = timelineOf(history);
  for (const write of history.calls) {
    const earlier = hasOwnZxid(history, write) ? timeline.highestBefore(write.invoked) : undefined;
    if (earlier && timeline.at(write) <= timeline.at(earlier)) return { earlier, write };
  }
  return undefined;
});

/** The history as far as its zxids can be trusted: as if it had been cut short at the highest reply before they went back. */
export const beforeRewind = memoized((history: History): History => {
  const last = rewindOf(history)?.earlier.completed;
  if (last === undefined) return history;
  const unfinished = { type: 'info', error: 'Unfinished', zxid: undefined, completed: Infinity, completedAt: Infinity };
  return {
    calls: history.calls
      .filter(({ invoked }) => invoked <= last)
      .map((call) => (call.completed <= last ? call : ({ ...call, ...unfinished } as Call))),
    operations: [],
    faults: history.faults.filter(({ invoked }) => invoked <= last),
    notes: history.notes.filter(({ index }) => index <= last),
    part: history.part,
  };
});
