import { countBelow } from '../sorted.js';
import { NONE } from './machine.js';
import type { Timeline } from './timeline.js';

/** The indeterminate operations that a configuration has used. Never changed, so that many can share one. */
export interface Usage {
  bits: readonly number[];
  /** How many. After a merge this is more than the bits show. */
  size: number;
}

/** Indeterminate operations with the same action. Once invoked they are interchangeable, so they are used in order. */
export interface SpareClass {
  /** One of them. */
  operation: number;
  firstBit: number;
  /** The level at which each becomes available, ascending. */
  levels: number[];
}

/** The indeterminate operations of a timeline: each may take effect at any time after its invocation, and none must. */
export class Spares {
  readonly unused: Usage;
  /** In order of their first invocation, as is every list of classes. */
  readonly overwrites: SpareClass[];
  private readonly updates: SpareClass[];
  private readonly levels: Int32Array;
  private readonly updatesByState = new Map<number, { tried: number; possible: SpareClass[] }>();

  constructor(private readonly timeline: Timeline) {
    const { machine, firstLevel } = timeline;
    this.levels = firstLevel.subarray(timeline.levels);
    const byClass = new Map<number, SpareClass>();
    this.levels.forEach((level, index) => {
      const operation = timeline.levels + index;
      const spareClass = byClass.get(machine.classOf(operation)) ?? { operation, firstBit: 0, levels: [] };
      byClass.set(machine.classOf(operation), spareClass);
      spareClass.levels.push(level);
    });
    const classes = [...byClass.values()];
    let bits = 0;
    for (const spareClass of classes) {
      spareClass.firstBit = bits;
      bits += spareClass.levels.length;
    }
    this.unused = { bits: Array.from({ length: Math.ceil(bits / 32) }, () => 0), size: 0 };
    this.overwrites = classes.filter(({ operation }) => machine.effects[operation] === 'overwrite');
    this.updates = classes.filter(({ operation }) => machine.effects[operation] === 'update');
  }

  get count(): number {
    return this.levels.length;
  }

  invokedBy(level: number): number {
    return countBelow(this.levels, level + 1);
  }

  /** The updates that can happen in a state: at least those invoked by this level. */
  updatesIn(state: number, level: number): readonly SpareClass[] {
    if (this.updates.length === 0) return this.updates;
    let known = this.updatesByState.get(state);
    if (!known) {
      known = { tried: 0, possible: [] };
      this.updatesByState.set(state, known);
    }
    for (; known.tried < this.updates.length; known.tried++) {
      const update = this.updates[known.tried] as SpareClass;
      if ((update.levels[0] as number) > level) break;
      if (this.timeline.machine.next(state, update.operation) !== NONE) known.possible.push(update);
    }
    return known.possible;
  }
}

/** The usage with one more of this class, unless all that are available at this level are used. */
export function useOneMore({ bits, size }: Usage, { firstBit, levels }: SpareClass, level: number): Usage | undefined {
  let bit = firstBit;
  for (let end = firstBit + levels.length; bit < end; ) {
    const middle = (bit + end) >>> 1;
    if ((bits[middle >>> 5] as number) & (1 << middle)) bit = middle + 1;
    else end = middle;
  }
  if (bit === firstBit + levels.length || (levels[bit - firstBit] as number) > level) return undefined;
  const more = bits.slice();
  (more[bit >>> 5] as number) |= 1 << bit;
  return { bits: more, size: size + 1 };
}

export function isWithin(a: Usage, b: Usage): boolean {
  if (a === b) return true;
  if (a.size > b.size) return false;
  for (let word = 0; word < a.bits.length; word++)
    if ((a.bits[word] as number) & ~(b.bits[word] as number)) return false;
  return true;
}

/** The greatest usage that is within both. */
export function commonUsage(a: Usage, b: Usage): Usage {
  return { bits: a.bits.map((word, index) => word & (b.bits[index] as number)), size: Math.min(a.size, b.size) };
}
