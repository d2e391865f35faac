import { countBelow } from '../collections.js';
import { Machine } from './machine.js';
import type { Model, Operation } from './model.js';

interface Slots {
  size: number;
  free: number[];
}

function firstLevels(operations: readonly Operation<unknown>[], levels: number): Int32Array {
  const returns = operations.slice(0, levels).map(({ completed }) => completed);
  return new Int32Array(operations.map(({ invoked }) => countBelow(returns, invoked)));
}

/**
 * One key's operations, laid out for a search that works only when an operation returns. Those that return are
 * numbered in that order, so that *level* n is the moment just before operation n returns. The indeterminate follow.
 */
export class Timeline<State = unknown, Action = unknown> {
  readonly machine: Machine<State, Action>;
  readonly levels: number;
  /** By operation: the first level at which it has been invoked. */
  readonly firstLevel: Int32Array;
  /** The operations that come in at level n are `arrivals[firstArrival[n]]` up to `arrivals[firstArrival[n + 1]]`. */
  readonly arrivals: Int32Array;
  readonly firstArrival: Int32Array;
  /** By operation: its bit in a configuration, which it hands on when it returns. Updates have bits of their own. */
  readonly slot: Int32Array;
  readonly updateSlots: number;
  readonly otherSlots: number;

  constructor(model: Model<State, Action>, operations: readonly Operation<Action>[]) {
    const returning = operations.filter(({ type }) => type !== 'info').sort((a, b) => a.completed - b.completed);
    const indeterminate = operations.filter(({ type }) => type === 'info').sort((a, b) => a.invoked - b.invoked);
    this.machine = new Machine(model, returning.concat(indeterminate));
    this.levels = returning.length;
    this.firstLevel = firstLevels(this.machine.operations, this.levels);
    this.firstArrival = new Int32Array(this.levels + 1);
    this.arrivals = new Int32Array(this.levels);
    this.sortArrivals();

    this.slot = new Int32Array(this.levels);
    const updates: Slots = { size: 0, free: [] };
    const others: Slots = { size: 0, free: [] };
    this.assignSlots(updates, others);
    this.updateSlots = updates.size;
    this.otherSlots = others.size;
  }

  private sortArrivals(): void {
    const { levels, firstLevel, firstArrival, arrivals } = this;
    for (let operation = 0; operation < levels; operation++)
      (firstArrival[firstLevel[operation] as number] as number)++;
    for (let level = 1; level <= levels; level++) (firstArrival[level] as number) += firstArrival[level - 1] as number;
    for (let operation = levels - 1; operation >= 0; operation--) {
      arrivals[--(firstArrival[firstLevel[operation] as number] as number)] = operation;
    }
  }

  private assignSlots(updates: Slots, others: Slots): void {
    const { levels, firstArrival, arrivals, slot } = this;
    const { effects } = this.machine;
    for (let level = 0, arrival = 0; level < levels; level++) {
      for (; arrival < (firstArrival[level + 1] as number); arrival++) {
        const operation = arrivals[arrival] as number;
        const slots = effects[operation] === 'update' ? updates : others;
        slot[operation] = slots.free.pop() ?? slots.size++;
      }
      (effects[level] === 'update' ? updates : others).free.push(slot[level] as number);
    }
  }

  /** The operations that have been invoked at a level and have yet to return, in order of return. */
  pendingAt(level: number): number[] {
    const pending: number[] = [];
    // Of all that have arrived, one has returned at each level so far.
    const count = (this.firstArrival[level + 1] as number) - level;
    for (let operation = level; pending.length < count; operation++) {
      if ((this.firstLevel[operation] as number) <= level) pending.push(operation);
    }
    return pending;
  }
}

/** The operations that have been invoked at one level and have yet to return, each list in order of return. */
export class Pending {
  level = -1;
  readonly reads: number[] = [];
  readonly writes: number[] = [];

  constructor(private readonly timeline: Timeline) {}

  moveTo(level: number): void {
    const { arrivals, firstArrival } = this.timeline;
    if (this.level < 0) {
      for (const operation of this.timeline.pendingAt(level)) this.listOf(operation).push(operation);
      this.level = level;
    }
    while (this.level < level) {
      this.remove(this.level++);
      const end = firstArrival[this.level + 1] as number;
      for (let at = firstArrival[this.level] as number; at < end; at++) this.insert(arrivals[at] as number);
    }
    while (this.level > level) {
      const end = firstArrival[this.level + 1] as number;
      for (let at = firstArrival[this.level] as number; at < end; at++) this.remove(arrivals[at] as number);
      this.insert(--this.level);
    }
  }

  private listOf(operation: number): number[] {
    return this.timeline.machine.effects[operation] === 'read' ? this.reads : this.writes;
  }

  private insert(operation: number): void {
    const list = this.listOf(operation);
    let at = list.length;
    for (; at > 0 && (list[at - 1] as number) > operation; at--) list[at] = list[at - 1] as number;
    list[at] = operation;
  }

  private remove(operation: number): void {
    const list = this.listOf(operation);
    for (let at = list.indexOf(operation) + 1; at < list.length; at++) list[at - 1] = list[at] as number;
    list.pop();
  }
}
