import type { Cancel, Clock } from '../harness/env.js';

/** Time is kept in whole microseconds, so that a time which is stored and replayed is the very same time. */
const TICKS_PER_MS = 1000;
/** Forgives the rounding of a length that was computed from two readings of the clock. */
const ROUNDING = 1e-3;
/** After this many events the real event loop gets a turn, for signals and progress. */
const EVENTS_PER_TURN = 4096;

export interface Timer {
  at: number;
  /** Timers that are due together fire in the order in which they were set. */
  serial: number;
  /** Undefined once it is cancelled. */
  callback: (() => void) | undefined;
  owner: Owner | undefined;
}

/** Whoever a timer belongs to decides whether it fires. */
export interface Owner {
  fire(timer: Timer): void;
}

const isEarlier = (a: Timer, b: Timer): boolean => a.at < b.at || (a.at === b.at && a.serial < b.serial);

/**
 * A virtual clock, which jumps to its next timer as soon as every promise that can settle has settled. It runs for as
 * long as it has timers, so whatever waits for the real world meanwhile misses an arbitrary stretch of its time.
 */
export class Scheduler implements Clock {
  /** The time, in microseconds. */
  ticks = 0;
  private readonly heap: Timer[] = [];
  private serials = 0;
  private fired = 0;
  private isRunning = false;
  private readonly settled = Promise.resolve();

  now(): number {
    return this.ticks / TICKS_PER_MS;
  }

  after(ms: number, callback: () => void, owner?: Owner): Cancel {
    const timer = this.set(ms, callback, owner);
    return () => {
      timer.callback = undefined;
    };
  }

  set(ms: number, callback: () => void, owner?: Owner): Timer {
    const timer = { at: 0, serial: 0, callback, owner };
    this.schedule(timer, ms);
    return timer;
  }

  schedule(timer: Timer, ms: number): void {
    timer.at = this.ticks + (ms > 0 ? Math.max(1, Math.ceil(ms * TICKS_PER_MS - ROUNDING)) : 0);
    timer.serial = this.serials++;
    const { heap } = this;
    let place = heap.length;
    while (place > 0) {
      const parent = heap[(place - 1) >> 1] as Timer;
      if (!isEarlier(timer, parent)) break;
      heap[place] = parent;
      place = (place - 1) >> 1;
    }
    heap[place] = timer;
    if (this.isRunning) return;
    this.isRunning = true;
    setImmediate(this.step);
  }

  private readonly step = (): void => {
    let timer = this.takeEarliest();
    while (timer && !timer.callback) timer = this.takeEarliest();
    this.isRunning = timer !== undefined;
    if (!timer) return;
    // Node runs a tick that a microtask has queued only when there are no microtasks left.
    if (++this.fired % EVENTS_PER_TURN === 0) setImmediate(this.step);
    else this.settled.then(this.stepSoon);
    this.ticks = timer.at;
    if (timer.owner) timer.owner.fire(timer);
    else timer.callback?.();
  };

  private readonly stepSoon = (): void => process.nextTick(this.step);

  private takeEarliest(): Timer | undefined {
    const { heap } = this;
    const earliest = heap[0];
    const last = heap.pop();
    if (!last || last === earliest) return earliest;
    let place = 0;
    for (let child = 1; child < heap.length; child = 2 * place + 1) {
      if (child + 1 < heap.length && isEarlier(heap[child + 1] as Timer, heap[child] as Timer)) child++;
      if (!isEarlier(heap[child] as Timer, last)) break;
      heap[place] = heap[child] as Timer;
      place = child;
    }
    heap[place] = last;
    return earliest;
  }
}
