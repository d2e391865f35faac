import type { Clock } from './env.js';

/** Waiting on a Clock, in ways that all end when `signal` aborts: they then reject with its reason. */
export class Time {
  private readonly interrupts = new Set<() => void>();

  constructor(
    readonly clock: Clock,
    readonly signal: AbortSignal,
  ) {
    // One listener for all waits: there are thousands a second, and a listener is dear.
    signal.addEventListener('abort', () => {
      for (const interrupt of this.interrupts) interrupt();
    });
  }

  now(): number {
    return this.clock.now();
  }

  sleep(ms: number): Promise<void> {
    return this.within<void>(ms);
  }

  /** Gives what `promise` gives, or undefined if that takes longer than `ms`. The work itself goes on. */
  within<T>(ms: number, promise?: Promise<T>): Promise<T | undefined> {
    return new Promise((resolve, reject) => {
      const settle = (outcome: () => void): void => {
        cancel();
        this.interrupts.delete(interrupt);
        outcome();
      };
      const interrupt = (): void => settle(() => reject(this.signal.reason));
      const cancel = this.clock.after(Math.max(0, ms), () => settle(() => resolve(undefined)));
      this.interrupts.add(interrupt);
      promise?.then(
        (value) => settle(() => resolve(value)),
        (error) => settle(() => reject(error)),
      );
      if (this.signal.aborted) interrupt();
    });
  }

  /** Asks until the answer is neither undefined nor false, or `withinMs` has passed. */
  async poll<T>(
    { everyMs, withinMs = Infinity }: { everyMs: number; withinMs?: number },
    ask: () => T | false | undefined | Promise<T | false | undefined>,
  ): Promise<T | undefined> {
    const deadline = this.now() + withinMs;
    for (;;) {
      const answer = await ask();
      if (answer !== undefined && answer !== false) return answer;
      if (this.now() >= deadline) return undefined;
      await this.sleep(everyMs);
    }
  }

  /** Runs `work` with a Time whose waits also end when `stop` is called, or once `work` has ended. */
  async scope<T>(work: (time: Time, stop: () => void) => Promise<T>): Promise<T> {
    const controller = new AbortController();
    const interrupt = (): void => controller.abort(this.signal.reason);
    const time = new Time(this.clock, controller.signal);
    this.interrupts.add(interrupt);
    if (this.signal.aborted) interrupt();
    try {
      return await work(time, () => controller.abort());
    } finally {
      this.interrupts.delete(interrupt);
      controller.abort();
    }
  }

  /** Waits for `task`, which is allowed to end by this Time's abort. Any other failure is passed on. */
  async untilStopped(task: Promise<unknown>): Promise<void> {
    try {
      await task;
    } catch (error) {
      if (!this.signal.aborted || error !== this.signal.reason) throw error;
    }
  }
}
