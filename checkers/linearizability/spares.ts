import { countBelow } from '../collections.js';
import { NONE } from './machine.js';
import type { Timeline } from './timeline.js';

/** The indeterminate operations that a configuration has used. Never changed, so that many can share one. */
export interface Usage {
  bits: readonly number[];
  /** How many. After a merge this is more than the bits show. */
  size: number;
}

/** Indeterminate operations that are counted together. Once invoked they are interchangeable, so they are used in order. */
interface Pool {
  firstBit: number;
  /** The level at which each becomes available, ascending. */
  levels: number[];
}

/** Indeterminate operations with the same action. */
export interface SpareClass {
  /** The first of them, and the level from which that is available. */
  operation: number;
  since: number;
  pool: Pool;
}

/** The indeterminate operations of a timeline: each may take effect at any time after its invocation, and none must. */
export class Spares {
  readonly unused: Usage;
  readonly pools: number;
  /** In order of their first invocation, as is every list of classes. */
  readonly overwrites: SpareClass[];
  private readonly updates: SpareClass[];
  private readonly levels: Int32Array;
  private readonly updatesByState = new Map<number, { tried: number; possible: SpareClass[] }>();

  /** Classes that `poolOf` gives the same number may use each other's operations. That only ever adds ways. */
  constructor(
    private readonly timeline: Timeline,
    poolOf = (operation: number): number => operation,
  ) {
    const { machine, firstLevel } = timeline;
    this.levels = firstLevel.subarray(timeline.levels);
    const byClass = new Map<number, SpareClass>();
    const pools = new Map<number, Pool>();
    this.levels.forEach((level, index) => {
      const operation = timeline.levels + index;
      let spareClass = byClass.get(machine.classOf(operation));
      if (!spareClass) {
        const name = poolOf(operation);
        spareClass = { operation, since: level, pool: pools.get(name) ?? { firstBit: 0, levels: [] } };
        pools.set(name, spareClass.pool);
        byClass.set(machine.classOf(operation), spareClass);
      }
      spareClass.pool.levels.push(level);
    });
    let bits = 0;
    for (const pool of pools.values()) {
      pool.firstBit = bits;
      bits += pool.levels.length;
    }
    const classes = [...byClass.values()];
    this.pools = pools.size;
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
      if (update.since > level) break;
      if (this.timeline.machine.next(state, update.operation) !== NONE) known.possible.push(update);
    }
    return known.possible;
  }
}

const STATES_TRIED = 32;

/**
 * Counts together the operations that seem to leave the same state. A history that needs some state more often than
 * all of them can give it is then refuted without trying each way to share them out. A poor guess costs only time.
 */
export function pooledByResult(timeline: Timeline): Spares {
  const { machine } = timeline;
  return new Spares(timeline, (operation) => {
    for (let state = 0; state < Math.min(machine.states.length, STATES_TRIED); state++) {
      const result = machine.next(state, operation);
      if (result !== NONE) return -1 - result;
    }
    return operation;
  });
}

/** The usage with one more of this pool, unless all that are available at this level are used. */
export function useOneMore({ bits, size }: Usage, { firstBit, levels }: Pool, level: number): Usage | undefined {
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
