import type { History } from '../../history/history.js';
import type { Call } from '../../systems/zookeeper/history/requests.js';
import { memoized } from '../collections.js';
import { isTreeRead, isTreeWrite } from './calls.js';
import { timelineOf } from './timeline.js';

/** At one position, the transaction comes first, then the end of a session, and then what was read there. */
export const AFTER_TRANSACTION = 0.25;
export const AFTER_CHANGES = 0.5;

export interface ReplyOrder {
  /** The places in `calls` of the answered reads of the tree and of its writes with a zxid, in order of key. */
  places: number[];
  /** By place: a position, and one of the fractions above. */
  keys: Float64Array;
  /** The places of the writes with no zxid to go by, in order of sending: mostly those that got no answer. */
  undated: number[];
  /** How many reads and writes of the tree were answered, with a zxid or not. */
  replies: number;
}

export const replyOrderOf = memoized((history: History): ReplyOrder => {
  const { calls } = history;
  const timeline = timelineOf(history);
  const keys = new Float64Array(calls.length);
  const places: number[] = [];
  const undated: number[] = [];
  let replies = 0;
  for (let place = 0; place < calls.length; place++) {
    const call = calls[place] as Call;
    if (isTreeWrite(call) && !timeline.isDated(call)) undated.push(place);
    if (call.type === 'info' || (call.type === 'fail' && call.error === 'NotSent')) continue;
    if (isTreeRead(call)) {
      replies++;
      // A reply with neither a zxid nor a Stat is right if it fits any state that it can have come from.
      keys[place] = (call.type === 'ok' ? timeline.at(call) : timeline.atMost(call)) + AFTER_CHANGES;
      places.push(place);
    } else if (isTreeWrite(call)) {
      replies++;
      if (!timeline.isDated(call)) continue;
      keys[place] = timeline.at(call) + (call.type === 'ok' ? 0 : AFTER_CHANGES);
      places.push(place);
    }
  }
  places.sort((a, b) => Math.sign((keys[a] as number) - (keys[b] as number)));
  return { places, keys, undated, replies };
});
