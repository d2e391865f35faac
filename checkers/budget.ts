import { getHeapStatistics } from 'node:v8';
import type { Limits } from '../history/history.js';
import type { Doubt } from '../history/result.js';
import { collectGarbage } from './garbage.js';

export type { Limits };

const DEFAULT_LIMITS: Limits = { timeMs: 60_000, memoryMb: 4096 };

const MB = 2 ** 20;
/** What Node takes outside its heap and its buffers. */
const RUNTIME_BYTES = 48 * MB;
const WORK_BETWEEN_LOOKS = 4096;
/** Above this share of a limit, going on would mostly collect garbage. */
const CROWDED = 0.85;

/** Unwinds a checker whose budget has run out. The checker catches it, and reports what it left unchecked. */
export class BudgetSpent extends Error {
  override readonly name = 'BudgetSpent';

  constructor(
    message: string,
    private readonly nextStep: string,
  ) {
    super(message);
  }

  doubt(unchecked: string): Doubt {
    return { cause: `${this.message} Left unchecked: ${unchecked}.`, nextStep: this.nextStep };
  }
}

/** The time and memory that one or more checks may take. Past either, their verdict is unknown. */
export class Budget {
  private readonly limits: Limits;
  private readonly deadline: number;
  private untilNextLook = WORK_BETWEEN_LOOKS;

  constructor({ timeMs = DEFAULT_LIMITS.timeMs, memoryMb = DEFAULT_LIMITS.memoryMb }: Partial<Limits> = {}) {
    this.limits = { timeMs, memoryMb };
    this.deadline = performance.now() + timeMs;
  }

  /** Accounts for small steps of work, and throws BudgetSpent once a limit is passed. */
  spend(work = 1): void {
    this.untilNextLook -= work;
    if (this.untilNextLook <= 0) this.reserve(0);
  }

  /** Throws BudgetSpent unless there is time left, and room for this many more bytes. */
  reserve(bytes: number): void {
    this.untilNextLook = WORK_BETWEEN_LOOKS;
    if (performance.now() > this.deadline) {
      throw new BudgetSpent(
        `The time budget of ${this.limits.timeMs / 1000} s ran out.`,
        'Give `zooquake check` a longer --time-limit, or record fewer concurrent operations on each key.',
      );
    }
    if (this.shareOfMemory(bytes) < 1) return;
    // Garbage, such as that of an earlier check, must not cost this one its verdict.
    collectGarbage();
    collectGarbage();
    if (this.shareOfMemory(bytes) < CROWDED) return;
    throw new BudgetSpent(
      `The memory budget of ${this.limits.memoryMb} MB, or the limit of Node's heap, was reached.`,
      'Give `zooquake check` a higher --memory-limit, and Node a higher --max-old-space-size.',
    );
  }

  private shareOfMemory(moreBytes: number): number {
    const heap = getHeapStatistics();
    const bytes = RUNTIME_BYTES + heap.total_physical_size + heap.external_memory + moreBytes;
    // The heap's limit includes the young generation, which long-lived data cannot use.
    const heapRoom = (heap.heap_size_limit - 48 * MB) * CROWDED;
    return Math.max(bytes / (this.limits.memoryMb * MB), heap.used_heap_size / heapRoom);
  }
}
