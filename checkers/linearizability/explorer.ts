import type { Budget } from '../budget.js';
import type { Agenda } from './agenda.js';
import { ConfigurationSet, Layout, LEVEL, PLACED, STATE, type Tolerance } from './configurations.js';
import { type Machine, NONE } from './machine.js';
import { type SpareClass, type Spares, type Usage, useOneMore } from './spares.js';
import { Pending, type Timeline } from './timeline.js';

/** One key's history, as every search of it shares it. */
export interface Problem<State = unknown, Action = unknown> {
  timeline: Timeline<State, Action>;
  spares: Spares;
  budget: Budget;
}

export interface Effort extends Tolerance {
  /** How many indeterminate operations may take effect between two returns. */
  reach: number;
}

/** The moves from a configuration: place a pending write, use an indeterminate one, or let the level's operation return. */
export class Explorer {
  readonly seen: ConfigurationSet;
  /** The configuration being made, which `enter` takes and a finishing `step` leaves. */
  readonly draft: Int32Array;
  draftUsage: Usage;
  /** Operations that need not take effect after all. */
  waived: ReadonlySet<number> | undefined;

  private readonly layout: Layout;
  private readonly machine: Machine;
  private readonly slot: Int32Array;
  private readonly pending: Pending;
  /** By configuration: the indeterminate operations that it has used at this level. */
  private readonly borrowed: number[] = [];
  /** By configuration: whether it ends in an indeterminate operation that nothing has seen, so that an overwrite would waste it. */
  private readonly unseen: boolean[] = [];
  /** The pending writes that the configuration in hand could place, and the states that they would leave. */
  private readonly atHand: number[] = [];
  private readonly statesAtHand: number[] = [];
  private countAtHand = 0;
  private readonly deadEnds = new Map<number, boolean>();
  private moves = 0;
  private charged = 0;

  constructor(
    private readonly problem: Problem,
    private readonly effort: Effort,
  ) {
    this.layout = new Layout(problem.timeline);
    this.machine = problem.timeline.machine;
    this.slot = problem.timeline.slot;
    this.pending = new Pending(problem.timeline);
    this.seen = new ConfigurationSet(this.layout, problem.budget, effort);
    this.draft = new Int32Array(this.layout.words);
    this.draftUsage = problem.spares.unused;
  }

  /** A measure of the time taken so far that does not depend on the machine. */
  get work(): number {
    return this.moves + (this.seen.comparisons >>> 3);
  }

  /** Puts the draft on the agenda of its level. Returns false if it is nothing new. */
  enter(agenda: Agenda): boolean {
    this.moveTo(agenda.level);
    this.settleReads();
    return this.offer(agenda, this.draftUsage, 0, false);
  }

  /** The size of usage that the agenda's next step leads to: -1 while some step needs no further indeterminate operation. */
  nextUsageSize({ entries, end, placing, borrowing }: Agenda): number {
    if (placing < end) return -1;
    return borrowing < end ? this.seen.usageOf(entries[borrowing] as number).size + 1 : Infinity;
  }

  /** Takes one small step. When that gets past the level's return, the draft holds a configuration of the next. */
  step(agenda: Agenda): 'passed' | 'busy' | 'exhausted' {
    const { entries, end } = agenda;
    this.moves++;
    this.problem.budget.spend(this.work - this.charged);
    this.charged = this.work;
    this.moveTo(agenda.level);
    if (agenda.finishing < 2 * end) {
      // An entry can pass in two ways: as it is, and by placing the operation now.
      const turn = agenda.finishing++;
      const index = entries[turn >> 1] as number;
      if (this.seen.isDominated(index)) return 'busy';
      return (turn & 1 ? this.passAsItIs(index) : this.passByPlacing(index)) ? 'passed' : 'busy';
    }
    if (agenda.borrowing === end) return 'exhausted';
    const isPlacing = agenda.placing < end;
    const index = entries[isPlacing ? agenda.placing++ : agenda.borrowing++] as number;
    if (this.seen.isDominated(index) || this.isDone(index, agenda.level)) return 'busy';
    if (isPlacing) this.placePending(agenda, index);
    else this.borrow(agenda, index);
    return 'busy';
  }

  private moveTo(level: number): void {
    if (this.pending.level === level) return;
    this.pending.moveTo(level);
    if (this.deadEnds.size > 0) this.deadEnds.clear();
  }

  /** Whether a pending operation has nothing left to do in a configuration. */
  private isDone(index: number, operation: number): boolean {
    const effect = this.machine.effects[operation];
    const field = effect === 'update' ? PLACED : effect === 'read' ? this.layout.settled : this.layout.spent;
    return this.has(index, field, operation);
  }

  private has(index: number, field: number, operation: number): boolean {
    const slot = this.slot[operation] as number;
    return ((this.seen.cells[index * this.layout.words + field + (slot >>> 5)] as number) & (1 << slot)) !== 0;
  }

  private mark(field: number, operation: number): void {
    const slot = this.slot[operation] as number;
    (this.draft[field + (slot >>> 5)] as number) |= 1 << slot;
  }

  private unmark(field: number, operation: number): void {
    const slot = this.slot[operation] as number;
    (this.draft[field + (slot >>> 5)] as number) &= ~(1 << slot);
  }

  private passAsItIs(index: number): boolean {
    const { level } = this.pending;
    const field = this.machine.effects[level] === 'update' ? PLACED : this.layout.settled;
    if (!this.has(index, field, level) && !this.waived?.has(level)) return false;
    this.seen.copyTo(this.draft, index);
    this.retire(index);
    return true;
  }

  private passByPlacing(index: number): boolean {
    const { level } = this.pending;
    if (this.machine.effects[level] === 'read' || this.isDone(index, level) || !this.apply(index, level)) return false;
    this.retire(index);
    return true;
  }

  /** Frees the slot of the operation that returns. The next level settles the reads that fit the state. */
  private retire(index: number): void {
    const { level } = this.pending;
    if (this.machine.effects[level] === 'update') this.unmark(PLACED, level);
    else {
      this.unmark(this.layout.settled, level);
      this.unmark(this.layout.spent, level);
    }
    this.draft[LEVEL] = level + 1;
    this.draftUsage = this.seen.usageOf(index);
  }

  private placePending(agenda: Agenda, index: number): void {
    this.findWritesAtHand(index);
    for (let at = 0; at < this.countAtHand; at++) {
      const operation = this.atHand[at] as number;
      if (operation === agenda.level || !this.apply(index, operation)) continue;
      this.mark(this.machine.effects[operation] === 'update' ? PLACED : this.layout.spent, operation);
      this.settleReads();
      this.offer(agenda, this.seen.usageOf(index), this.borrowed[index] as number, false);
    }
  }

  /** Of the writes with the same action, the one that returns first goes first. */
  private findWritesAtHand(index: number): void {
    const before = this.seen.stateOf(index);
    this.countAtHand = 0;
    for (const operation of this.pending.writes) {
      const state = this.isDone(index, operation) ? NONE : this.machine.next(before, operation);
      if (state === NONE || this.hasTwinAtHand(operation, state)) continue;
      this.atHand[this.countAtHand] = operation;
      this.statesAtHand[this.countAtHand++] = state;
    }
  }

  /** States are compared first, since that is much cheaper than comparing actions. */
  private hasTwinAtHand(operation: number, state: number): boolean {
    const { machine, atHand, statesAtHand, countAtHand } = this;
    if (countAtHand > 64) this.problem.budget.spend(countAtHand >> 6);
    for (let at = 0; at < countAtHand; at++) {
      if (statesAtHand[at] !== state) continue;
      const other = atHand[at] as number;
      // A write that is waived and one that is not cannot stand in for each other.
      if (this.waived?.has(other) || this.waived?.has(operation)) continue;
      if (machine.classOf(other) === machine.classOf(operation)) return true;
    }
    return false;
  }

  private borrow(agenda: Agenda, index: number): void {
    const { spares } = this.problem;
    // Usages that were merged forget which operations they used, and only this keeps their number finite.
    if (spares.count === 0 || this.seen.usageOf(index).size >= spares.invokedBy(agenda.level)) return;
    if (this.borrowed[index] === this.effort.reach) {
      this.seen.isExact = false;
      return;
    }
    this.findWritesAtHand(index);
    if (!this.unseen[index]) this.borrowFrom(spares.overwrites, agenda, index);
    this.borrowFrom(spares.updatesIn(this.seen.stateOf(index), agenda.level), agenda, index);
  }

  private borrowFrom(classes: readonly SpareClass[], agenda: Agenda, index: number): void {
    const { machine, seen } = this;
    for (const spareClass of classes) {
      const { operation, since, pool } = spareClass;
      if (since > agenda.level) return;
      this.moves++;
      const state = machine.next(seen.stateOf(index), operation);
      // A pending write with the same action can go first, and leave the indeterminate one for later.
      if (this.hasTwinAtHand(operation, state)) continue;
      if (machine.effects[operation] === 'overwrite' && this.isDeadEnd(state)) continue;
      const usage = useOneMore(seen.usageOf(index), pool, agenda.level);
      if (!usage || !this.apply(index, operation)) continue;
      this.offer(agenda, usage, (this.borrowed[index] as number) + 1, !this.settleReads());
    }
  }

  /** Whether only an overwrite can follow this state at this level, which would leave no trace of it. */
  private isDeadEnd(state: number): boolean {
    let isDeadEnd = this.deadEnds.get(state);
    if (isDeadEnd === undefined) {
      const { machine, pending } = this;
      const follows = (operation: number): boolean =>
        machine.effects[operation] !== 'overwrite' && machine.next(state, operation) !== NONE;
      isDeadEnd =
        !pending.reads.some(follows) &&
        !pending.writes.some(follows) &&
        this.problem.spares.updatesIn(state, pending.level).length === 0;
      this.deadEnds.set(state, isDeadEnd);
    }
    return isDeadEnd;
  }

  /** Drafts the configuration after a write, if that can happen and is worth trying. */
  private apply(index: number, operation: number): boolean {
    const { machine, pending } = this;
    const isOverwrite = machine.effects[operation] === 'overwrite';
    if (isOverwrite && this.unseen[index]) return false;
    const state = machine.next(this.seen.stateOf(index), operation);
    this.moves++;
    if (state === NONE) return false;
    this.seen.copyTo(this.draft, index);
    this.draft[STATE] = state;
    if (!isOverwrite) return true;
    for (const other of pending.writes) {
      // What would hide the returning operation can as well wait until that has returned.
      if (other !== pending.level && machine.effects[other] === 'overwrite') this.mark(this.layout.settled, other);
    }
    return true;
  }

  /** Returns whether the draft's state fitted a read that was not yet settled. */
  private settleReads(): boolean {
    const { draft, slot } = this;
    let hasSettled = false;
    this.moves += (this.pending.reads.length + this.pending.writes.length + draft.length) >> 4;
    for (const read of this.pending.reads) {
      const bit = slot[read] as number;
      const word = this.layout.settled + (bit >>> 5);
      if ((draft[word] as number) & (1 << bit) || this.machine.next(draft[STATE] as number, read) === NONE) continue;
      (draft[word] as number) |= 1 << bit;
      hasSettled = true;
    }
    return hasSettled;
  }

  private offer(agenda: Agenda, usage: Usage, borrowed: number, unseen: boolean): boolean {
    const index = this.seen.add(this.draft, usage);
    this.moves++;
    if (index === NONE) return false;
    this.borrowed[index] = borrowed;
    this.unseen[index] = unseen && this.seen.usageOf(index) === usage;
    agenda.add(index);
    return true;
  }
}
