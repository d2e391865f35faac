import type { Budget } from '../budget.js';
import { NONE } from './machine.js';
import { commonUsage, isWithin, type Usage } from './spares.js';
import type { Timeline } from './timeline.js';

/**
 * A configuration is one way for things to stand at a level. It names only pending operations, so its size follows
 * the concurrency and not the length of the history. It is a Usage and these 32-bit words:
 *
 *     level | state | placed… | settled… | spent…
 *
 * - *placed*: the updates that have taken effect.
 * - *settled*: the reads and overwrites that need no place any more. A read is settled as soon as the state fits it.
 *   An overwrite is settled by any other, since it can be taken to have come just before that one, unseen.
 * - *spent*: the overwrites that have been seen to take effect, and so cannot do so later.
 */
export class Layout {
  readonly settled: number;
  readonly spent: number;
  readonly words: number;

  constructor({ updateSlots, otherSlots }: Timeline) {
    this.settled = PLACED + Math.ceil(updateSlots / 32);
    this.spent = this.settled + Math.ceil(otherSlots / 32);
    this.words = this.spent + Math.ceil(otherSlots / 32);
  }
}

export const LEVEL = 0;
export const STATE = 1;
export const PLACED = 2;

/** Configurations in one flat array, by number. */
export class ConfigurationList {
  count = 0;
  cells: Int32Array;
  readonly usages: Usage[] = [];

  constructor(
    readonly layout: Layout,
    protected readonly budget: Budget,
  ) {
    this.cells = new Int32Array(4 * layout.words);
  }

  append(draft: Int32Array, usage: Usage): number {
    const { words } = this.layout;
    const start = this.count * words;
    if (start === this.cells.length) {
      if (start > 2 ** 16) this.budget.reserve(3 * this.cells.byteLength);
      const cells = new Int32Array(2 * start);
      cells.set(this.cells);
      this.cells = cells;
    }
    for (let word = 0; word < words; word++) this.cells[start + word] = draft[word] as number;
    this.usages[this.count] = usage;
    return this.count++;
  }

  copyTo(draft: Int32Array, index: number): void {
    const { words } = this.layout;
    for (let word = 0; word < words; word++) draft[word] = this.cells[index * words + word] as number;
  }

  stateOf(index: number): number {
    return this.cells[index * this.layout.words + STATE] as number;
  }

  usageOf(index: number): Usage {
    return this.usages[index] as Usage;
  }

  clear(): void {
    this.count = 0;
  }

  clone(): ConfigurationList {
    const copy = new ConfigurationList(this.layout, this.budget);
    copy.count = this.count;
    copy.cells = this.cells.slice(0, Math.max(1, this.count) * this.layout.words);
    for (let index = 0; index < this.count; index++) copy.usages.push(this.usageOf(index));
    return copy;
  }
}

/** What to do once `width` configurations are as good as a new one in all but their usage. */
export interface Tolerance {
  width: number;
  /** To `drop` it loses ways, so only success proves anything. To `merge` it adds ways, so only failure does. */
  excess: 'drop' | 'merge';
}

const DOMINATED = -2;

/**
 * Keeps only configurations that no other dominates. One dominates another with the same level, state and placed
 * updates if it has settled no less, and spent and used no more: whatever the other can still do, it can too.
 */
export class ConfigurationSet extends ConfigurationList {
  /** Whether nothing has been dropped or merged. */
  isExact = true;
  /** The comparisons made so far. */
  comparisons = 0;
  private heads = new Int32Array(16).fill(NONE);
  private mask = 15;
  private readonly links: number[] = [];

  constructor(
    layout: Layout,
    budget: Budget,
    private readonly tolerance: Tolerance,
  ) {
    super(layout, budget);
  }

  isDominated(index: number): boolean {
    return this.links[index] === DOMINATED;
  }

  /** Returns the number of the configuration that this adds, or NONE. */
  add(draft: Int32Array, usage: Usage): number {
    const { cells, links, heads } = this;
    const { settled, spent, words } = this.layout;
    const bucket = this.bucketOf(draft, 0);
    let rivals = 0;
    let lastRival = NONE;
    let previous = NONE;
    for (let index = heads[bucket] as number, next = NONE; index !== NONE; index = next) {
      next = links[index] as number;
      this.comparisons++;
      const start = index * words;
      let word = 0;
      while (word < settled && cells[start + word] === draft[word]) word++;
      if (word === settled) {
        let draftIsAhead = 0;
        let otherIsAhead = 0;
        for (; word < words; word++) {
          const onlyDraft = (draft[word] as number) & ~(cells[start + word] as number);
          const onlyOther = (cells[start + word] as number) & ~(draft[word] as number);
          draftIsAhead |= word < spent ? onlyDraft : onlyOther;
          otherIsAhead |= word < spent ? onlyOther : onlyDraft;
        }
        if (draftIsAhead === 0 && isWithin(this.usageOf(index), usage)) return NONE;
        if (otherIsAhead === 0 && isWithin(usage, this.usageOf(index))) {
          if (previous === NONE) heads[bucket] = next;
          else links[previous] = next;
          links[index] = DOMINATED;
          continue;
        }
        // Merging with one that is ahead would also hand its lead to this usage, and lose far more.
        const isRival = draftIsAhead === 0 && (otherIsAhead === 0 || this.tolerance.excess === 'drop');
        if (isRival && this.usageOf(index).size <= usage.size && rivals++ === 0) lastRival = index;
      }
      previous = index;
    }
    if (rivals >= this.tolerance.width) {
      this.isExact = false;
      return this.tolerance.excess === 'drop' ? NONE : this.add(draft, commonUsage(usage, this.usageOf(lastRival)));
    }
    const index = this.append(draft, usage);
    links[index] = heads[bucket] as number;
    heads[bucket] = index;
    if (this.count > this.mask) this.rehash();
    return index;
  }

  override clear(): void {
    if (this.mask > 15 && 8 * this.count < this.mask) this.mask >>= 1;
    this.heads.fill(NONE, 0, this.mask + 1);
    super.clear();
  }

  private bucketOf(cells: Int32Array, start: number): number {
    let hash = 0;
    for (let word = 0; word < this.layout.settled; word++) {
      hash = Math.imul(hash ^ (cells[start + word] as number), 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    return hash & this.mask;
  }

  private rehash(): void {
    this.mask = 2 * this.mask + 1;
    if (this.heads.length <= this.mask) this.heads = new Int32Array(this.mask + 1);
    this.heads.fill(NONE, 0, this.mask + 1);
    for (let index = 0; index < this.count; index++) {
      if (this.isDominated(index)) continue;
      const bucket = this.bucketOf(this.cells, index * this.layout.words);
      this.links[index] = this.heads[bucket] as number;
      this.heads[bucket] = index;
    }
  }
}
