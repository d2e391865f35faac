import type { NoteEvent } from '../../history/event.js';
import type { History } from '../../history/history.js';
import type { Id } from '../../history/ids.js';
import { epochOf, formatId } from '../../systems/zookeeper/history/ids.js';
import type { Call } from '../../systems/zookeeper/history/requests.js';
import { carried, countBelow, countLeading, memoized } from '../collections.js';
import { conditionsOf } from '../run/conditions.js';
import { forEachStat, isBarrier, isTreeWrite } from './calls.js';
import { connectionsOf } from './connections.js';
import { settledOf } from './settled.js';

/**
 * A place in the order of transactions. It counts from the run's first epoch, so unlike a 64-bit zxid it is exact as a
 * number, for a run of up to 2^17 elections.
 */
export type Position = number;

const EPOCH = 2 ** 32;
export const BEFORE_ALL: Position = -(2 ** 49);
export const AFTER_ALL: Position = 2 ** 49;

const firstEpochOf = carried((): { epoch?: number } => ({}));

/** Relates the real-time order of events to the order that the servers claim with their zxids. */
class Timeline {
  private readonly calls: Call[];
  private readonly trustsReads: boolean;
  private readonly firstEpoch: number;
  private readonly wholeFrom: number;
  /** The events of calls before `wholeFrom`, in order. They are few and far between. */
  private readonly earlyEvents: number[] = [];
  /** By the slot of an invocation. */
  private readonly positions: Float64Array;
  /** By the slot of an event: of the calls that had completed by then, the one that reported the highest zxid. */
  private readonly highest: Int32Array;
  /** By a call's place in `calls`: of the barriers from there on, the one with the lowest zxid. */
  private readonly lowest: Int32Array;

  constructor(history: History) {
    const { calls } = history;
    this.calls = calls;
    this.trustsReads = conditionsOf(history).has('read-zxid');
    const first = firstEpochOf(history);
    first.epoch ??= epochOf(calls.find((call) => this.isDated(call))?.zxid ?? '0x0');
    this.firstEpoch = first.epoch;
    this.wholeFrom = history.part?.wholeFrom ?? 0;
    let last = this.wholeFrom;
    for (const { invoked, completed } of calls) {
      last = Math.max(last, completed < Infinity ? completed : invoked);
      if (invoked < this.wholeFrom) this.earlyEvents.push(invoked);
      if (completed < this.wholeFrom) this.earlyEvents.push(completed);
    }
    this.earlyEvents.sort((a, b) => a - b);
    const events = this.slotOf(last) + 1;
    this.positions = new Float64Array(events);
    this.highest = new Int32Array(events).fill(-1);
    this.lowest = new Int32Array(calls.length);

    let low = AFTER_ALL;
    for (let place = calls.length - 1; place >= 0; place--) {
      const call = calls[place] as Call;
      this.lowest[place] = this.lowest[place + 1] ?? -1;
      if (!this.isDated(call)) continue;
      const position = this.positionOf(call.zxid as Id);
      this.positions[this.slotOf(call.invoked)] = position;
      this.highest[this.slotOf(call.completed)] = place;
      if (position < low && isBarrier(call)) {
        low = position;
        this.lowest[place] = place;
      }
    }
    for (let index = 0, high = BEFORE_ALL; index < events; index++) {
      const place = this.highest[index] as number;
      const reported = place < 0 ? BEFORE_ALL : this.at(calls[place] as Call);
      if (reported > high) high = reported;
      else this.highest[index] = this.highest[index - 1] ?? -1;
    }
    const round = settledOf(history)?.round ?? [];
    for (const { node, handshake, calls: ofConnection } of connectionsOf(history).values()) {
      this.boundUndated(
        ofConnection,
        handshake?.value.lastZxid,
        round.find(({ value }) => value.node === node),
      );
    }
  }

  /** Whether the zxid in the call's reply names the state behind that reply. */
  isDated(call: Call): boolean {
    if (call.zxid === undefined || call.type === 'info') return false;
    return this.trustsReads || isTreeWrite(call) || call.f === 'close';
  }

  /** The position of the state behind a reply; the earliest that it can be, if the reply is not dated. */
  at(call: Call): Position {
    // A call that was carried from an earlier part may have no slot.
    if (call.invoked < this.wholeFrom && this.isDated(call)) return this.positionOf(call.zxid as Id);
    return this.positions[this.slotOf(call.invoked)] as number;
  }

  /** The latest that the position of the state behind a reply can be. */
  atMost(call: Call): Position {
    return this.isDated(call) ? this.at(call) : this.ceiling(call.completed);
  }

  highestBefore(index: number): Call | undefined {
    return this.calls[this.highest[Math.min(this.slotOf(index), this.highest.length - 1)] as number];
  }

  /** All up to here was committed before the event. */
  floor(index: number): Position {
    const call = this.highestBefore(index);
    return call ? this.at(call) : BEFORE_ALL;
  }

  /** Of the barriers that were sent after the event, the first to commit. */
  barrierAfter(index: number): Call | undefined {
    return this.firstBarrierFrom(countLeading(this.calls, ({ invoked }) => invoked <= index));
  }

  barrierAfterTime(time: number): Call | undefined {
    return this.firstBarrierFrom(countLeading(this.calls, ({ invokedAt }) => invokedAt < time));
  }

  /** Nothing past here was committed before the event. */
  ceiling(index: number): Position {
    const barrier = this.barrierAfter(index);
    return barrier ? this.at(barrier) - 1 : AFTER_ALL;
  }

  positionOf(zxid: Id): Position {
    let epoch = 0;
    let counter = 0;
    for (let place = 2; place < zxid.length; place++) {
      const code = zxid.charCodeAt(place);
      const digit = (code & 15) + 9 * (code >> 6);
      if (place < zxid.length - 8) epoch = epoch * 16 + digit;
      else counter = counter * 16 + digit;
    }
    return (epoch - this.firstEpoch) * EPOCH + counter;
  }

  zxidAt(position: Position): Id {
    return formatId((BigInt(this.firstEpoch) << 32n) + BigInt(position));
  }

  epochAt(position: Position): number {
    return this.firstEpoch + Math.floor(position / EPOCH);
  }

  /** Numbers the events with no gaps for those that were forgotten. */
  private slotOf(index: number): number {
    const { earlyEvents, wholeFrom } = this;
    return index >= wholeFrom ? index - wholeFrom + earlyEvents.length + 1 : countBelow(earlyEvents, index + 1);
  }

  private firstBarrierFrom(place: number): Call | undefined {
    return this.calls[this.lowest[place] ?? -1];
  }

  /** A server never goes back on one connection, and a Stat holds the zxid from which its znode looked that way. */
  private boundUndated(calls: Call[], lastZxid: Id | undefined, reading: NoteEvent<'replica'> | undefined): void {
    let seen = lastZxid === undefined ? BEFORE_ALL : this.positionOf(lastZxid);
    for (const call of calls) {
      if (this.isDated(call)) {
        seen = this.at(call);
        continue;
      }
      if (reading && call.invoked > reading.index) seen = Math.max(seen, this.positionOf(reading.value.barrier as Id));
      forEachStat(call, (_call, _path, { mzxid, pzxid }) => {
        const changed = Math.max(this.positionOf(mzxid), this.positionOf(pzxid));
        if (changed > seen) seen = Math.max(seen, Math.min(changed, this.ceiling(call.completed)));
      });
      this.positions[this.slotOf(call.invoked)] = seen;
    }
  }
}

export type { Timeline };
export const timelineOf = memoized((history: History) => new Timeline(history));
