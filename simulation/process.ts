import type { Owner, Scheduler, Timer } from './scheduler.js';

/** What an operating system does for one program: it runs its callbacks unless it is paused, and cleans up after it. */
export class Process implements Owner {
  isAlive = true;
  /** What is closed when it ends. */
  readonly resources = new Set<{ close(): void }>();
  /** While it is paused, the timers that have come due. */
  private held: Timer[] | undefined;

  /** `onEnd` is given what a callback threw, if that is why it ended. */
  constructor(
    private readonly scheduler: Scheduler,
    private readonly onEnd: (error?: unknown) => void,
  ) {}

  fire(timer: Timer): void {
    if (this.held) this.held.push(timer);
    else if (this.isAlive) {
      try {
        timer.callback?.();
      } catch (error) {
        this.end(error);
      }
    }
  }

  pause(): void {
    if (this.isAlive) this.held ??= [];
  }

  resume(): void {
    for (const timer of this.held ?? []) this.scheduler.schedule(timer, 0);
    this.held = undefined;
  }

  end(error?: unknown): void {
    if (!this.isAlive) return;
    this.isAlive = false;
    this.held = undefined;
    for (const resource of this.resources) resource.close();
    this.onEnd(error);
  }
}
