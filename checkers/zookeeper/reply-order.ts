import type { History } from '../../history/history.js';
import { isLastPart } from '../../history/history.js';
import type { NodeId } from '../../history/ids.js';
import type { Call } from '../../systems/zookeeper/history/requests.js';
import { carried, memoized } from '../collections.js';
import { isTreeRead, isTreeWrite, tellsOfState } from './calls.js';
import { settledOf } from './settled.js';
import { settlingOf } from './settling.js';
import { timelineOf } from './timeline.js';

/** At one position, the transaction comes first, then the end of a session, and then what was read there. */
export const AFTER_TRANSACTION = 0.25;
export const AFTER_CHANGES = 0.5;

interface ReplyOrder {
  /** The places in `calls` of the answered reads of the tree and of its writes with a zxid, in order of key. */
  places: number[];
  /** By place: a position, and one of the fractions above. */
  keys: Float64Array;
  /** The places of the writes with no zxid to go by, in order of sending: mostly those that got no answer. */
  undated: number[];
  /** How many reads and writes of the tree were answered, with a zxid or not. */
  replies: number;
  /** The reads whose replica showed a state from before a barrier that it had passed. That state is forgotten. */
  setBack: Call[];
}

/** The replies to what was sent in the previous part, and that come after its end in the order of zxids. */
const deferredOf = carried(() => ({ calls: new Set<Call>() }));

export const replyOrderOf = memoized((history: History): ReplyOrder => {
  const { calls } = history;
  const timeline = timelineOf(history);
  const keys = new Float64Array(calls.length);
  const places: number[] = [];
  const undated: number[] = [];
  const setBack: Call[] = [];
  let replies = 0;
  const { from = -1, to = Infinity } = history.part ?? {};
  const settled = settledOf(history);
  const least = (settled?.at ?? -Infinity) + AFTER_CHANGES;
  const limit = (settlingOf(history)?.at ?? Infinity) + 1;
  const earlier = deferredOf(history).calls;
  const deferred = new Set<Call>();
  const barrierOn = (node: NodeId): number => {
    const barrier = settled?.round.find(({ value }) => value.node === node)?.value.barrier;
    return barrier ? timeline.positionOf(barrier) : Infinity;
  };
  const lowest = Math.min(...(settled?.round ?? []).map(({ value }) => barrierOn(value.node)));
  for (let place = 0; place < calls.length; place++) {
    const call = calls[place] as Call;
    const isWrite = isTreeWrite(call);
    if (isWrite && !timeline.isDated(call)) undated.push(place);
    if (call.invoked > to || (call.invoked <= from && !earlier.has(call))) continue;
    if (call.type === 'info' || (call.type === 'fail' && call.error === 'NotSent')) continue;
    if (!isWrite && !isTreeRead(call)) continue;
    if (isWrite && !timeline.isDated(call)) {
      replies++;
      continue;
    }
    // A reply with neither a zxid nor a Stat is right if it fits any state that it can have come from.
    const at = call.type === 'ok' ? timeline.at(call) : timeline.atMost(call);
    const key = at + (isWrite && call.type === 'ok' ? 0 : AFTER_CHANGES);
    if (key >= limit) deferred.add(call);
    else if (settled && at < lowest && timeline.isDated(call)) {
      if (!isWrite && tellsOfState(call) && barrierOn(call.node) < Infinity) setBack.push(call);
    } else {
      replies++;
      // The tree was the same at all the barriers of the quiet point.
      keys[place] = Math.max(key, least);
      places.push(place);
    }
  }
  if (!isLastPart(history)) deferredOf(history).calls = deferred;
  places.sort((a, b) => Math.sign((keys[a] as number) - (keys[b] as number)));
  return { places, keys, undated, replies, setBack };
});
