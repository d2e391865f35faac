import type { Random } from '../harness/random.js';
import type { Scheduler } from './scheduler.js';

/** Now and then a packet is sent again, or a disk pauses. */
const OUTLIER = { chance: 0.01, factor: 12 };

/**
 * The random delays and choices of one port or disk. Each is a hash of the seed and the time, and not the next number of a stream, so that
 * taking one operation out of a run leaves the timing of the others as it was. Shrinking depends on that.
 */
export class Jitter {
  private readonly salt: number;

  constructor(
    private readonly scheduler: Scheduler,
    random: Random,
    private readonly usualMs: number,
  ) {
    this.salt = random.integer(0, 2 ** 32 - 1) | 0;
  }

  /** From 0 up to 1. At one moment, each `question` has an answer of its own. */
  fraction(question: number): number {
    let hash = Math.imul(this.scheduler.ticks ^ this.salt, 0x9e3779b1) + question;
    hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
    hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
    return ((hash ^ (hash >>> 16)) >>> 0) / 2 ** 32;
  }

  delayMs(): number {
    const luck = this.fraction(0);
    return this.usualMs * (luck < OUTLIER.chance ? 1 + (OUTLIER.factor * luck) / OUTLIER.chance : 0.25 + 1.5 * luck);
  }
}
