import type { Cancel, Clock } from '../harness/env.js';

/** Time is kept in whole microseconds, so that a time which is stored and replayed is the very same time. */
const TICKS_PER_MS = 1000;
/** Forgives the rounding of a length that was computed from two readings of the clock. */
const ROUNDING = 1e-3;
/** After this many steps the real event loop gets a turn, for signals and progress. */
const STEPS_PER_TURN = 4096;
/** Most timers are packets and disk operations, which are due this soon. Few of those wait at once. */
const SOON_MS = 20;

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

class TimerHeap {
  private readonly timers: Timer[] = [];

  get earliest(): Timer | undefined {
    return this.timers.length > 0 ? this.timers[0] : undefined;
  }

  add(timer: Timer): void {
    const { timers } = this;
    let place = timers.length;
    while (place > 0) {
      const parent = timers[(place - 1) >> 1] as Timer;
      if (!isEarlier(timer, parent)) break;
      timers[place] = parent;
      place = (place - 1) >> 1;
    }
    timers[place] = timer;
  }

  take(): Timer | undefined {
    const { timers, earliest } = this;
    const last = timers.pop();
    if (!last || last === earliest) return earliest;
    let place = 0;
    for (let child = 1; child < timers.length; child = 2 * place + 1) {
      if (child + 1 < timers.length && isEarlier(timers[child + 1] as Timer, timers[child] as Timer)) child++;
      if (!isEarlier(timers[child] as Timer, last)) break;
      timers[place] = timers[child] as Timer;
      place = child;
    }
    timers[place] = last;
    return earliest;
  }
}

/**
 * A virtual clock, which jumps to its next timer as soon as every promise that can settle has settled. It runs for as
 * long as it has timers, so whatever waits for the real world meanwhile misses an arbitrary stretch of its time.
 */
export class Scheduler implements Clock {
  /** The time, in microseconds. */
  ticks = 0;
  /** Timers of no length. They need no sorting, and each step fires them all. */
  private readonly immediate: Timer[] = [];
  private readonly soon = new TimerHeap();
  private readonly later = new TimerHeap();
  private serials = 0;
  private steps = 0;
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
    if (ms > 0) {
      timer.at = this.ticks + Math.max(1, Math.ceil(ms * TICKS_PER_MS - ROUNDING));
      timer.serial = this.serials++;
      (ms < SOON_MS ? this.soon : this.later).add(timer);
    } else this.immediate.push(timer);
    if (this.isRunning) return;
    this.isRunning = true;
    setImmediate(this.step);
  }

  private readonly step = (): void => {
    const { immediate } = this;
    if (immediate.length === 0) {
      const timer = this.takeEarliest();
      this.isRunning = timer !== undefined;
      if (!timer) return;
      this.ticks = timer.at;
      immediate.push(timer);
    }
    // Node runs a tick that a microtask has queued only when there are no microtasks left.
    if (++this.steps % STEPS_PER_TURN === 0) setImmediate(this.step);
    else this.settled.then(this.stepSoon);
    for (let timer = immediate.shift(); timer; timer = immediate.shift()) {
      if (timer.owner) timer.owner.fire(timer);
      else timer.callback?.();
    }
  };

  private readonly stepSoon = (): void => process.nextTick(this.step);

  private takeEarliest(): Timer | undefined {
    for (;;) {
      const soon = this.soon.earliest;
      const later = this.later.earliest;
      const timer = (soon && (!later || isEarlier(soon, later)) ? this.soon : this.later).take();
      if (!timer || timer.callback) return timer;
    }
  }
}
