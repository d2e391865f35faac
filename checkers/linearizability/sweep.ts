import { Agenda } from './agenda.js';
import { ConfigurationList, LEVEL } from './configurations.js';
import { type Search, WORK_PER_TURN } from './dive.js';
import { type Effort, Explorer, type Problem } from './explorer.js';
import type { Window } from './window.js';

/** No configuration gets past the return of operation `level`. */
export interface Impasse {
  level: number;
  /** The states that could be reached while it was about to return. */
  states: number[];
  /** A short window in which a sweep of this problem, with this effort, comes to the impasse again. */
  window: Window;
  problem: Problem;
  effort: Effort;
}

interface SweepOutcome {
  impasse?: Impasse;
  isExact: boolean;
}

const LEVELS_PER_CHECKPOINT = 16;

/** Breadth-first: carries all configurations from each return to the next, and forgets the past. Quick to refute. */
export function* sweep(problem: Problem, effort: Effort, window?: Window): Search<SweepOutcome> {
  const sweeper = new Sweeper(problem, effort, window);
  while (true) {
    const start = sweeper.explorer.work;
    const outcome = sweeper.advance(start + WORK_PER_TURN);
    if (outcome) return outcome;
    yield sweeper.explorer.work - start;
  }
}

class Sweeper {
  readonly explorer: Explorer;
  private readonly lastLevel: number;
  /** The configurations that reached this level, of which the first `entered` are on the agenda. */
  private arrived: ConfigurationList;
  private entered = 0;
  private passed: ConfigurationList;
  private readonly agenda: Agenda;
  private checkpoints: [older: ConfigurationList, newer: ConfigurationList];

  constructor(
    private readonly problem: Problem,
    private readonly effort: Effort,
    private readonly window?: Window,
  ) {
    const explorer = new Explorer(problem, effort);
    explorer.waived = window?.waived;
    this.explorer = explorer;
    this.lastLevel = window?.lastLevel ?? problem.timeline.levels - 1;
    this.passed = new ConfigurationList(explorer.seen.layout, problem.budget);
    this.arrived = (window?.from ?? this.passed).clone();
    if (!window) this.arrived.append(explorer.draft, explorer.draftUsage);
    this.agenda = new Agenda(this.arrived.cells[LEVEL] as number);
    const start = this.arrived.clone();
    this.checkpoints = [start, start];
  }

  advance(untilWork: number): SweepOutcome | undefined {
    const { explorer } = this;
    while (explorer.work < untilWork) {
      this.enterArrivals();
      const outcome = explorer.step(this.agenda);
      if (outcome === 'passed') {
        if (this.agenda.level === this.lastLevel) return { isExact: explorer.seen.isExact };
        this.passed.append(explorer.draft, explorer.draftUsage);
      } else if (outcome === 'exhausted' && this.entered === this.arrived.count) {
        if (this.passed.count === 0) return { impasse: this.impasse(), isExact: explorer.seen.isExact };
        this.nextLevel();
      }
    }
    return undefined;
  }

  /** Those that have used less go first, with all that follows from them: they dominate, and are the ones to keep. */
  private enterArrivals(): void {
    const { arrived, explorer } = this;
    if (this.entered === arrived.count) return;
    const { size } = arrived.usageOf(this.entered);
    if (size > explorer.nextUsageSize(this.agenda)) return;
    for (; this.entered < arrived.count && arrived.usageOf(this.entered).size <= size; this.entered++) {
      arrived.copyTo(explorer.draft, this.entered);
      explorer.draftUsage = arrived.usageOf(this.entered);
      explorer.enter(this.agenda);
    }
  }

  private nextLevel(): void {
    [this.arrived, this.passed] = [this.passed, this.arrived];
    this.passed.clear();
    this.explorer.seen.clear();
    this.entered = 0;
    this.agenda.moveOn();
    if (this.agenda.level % LEVELS_PER_CHECKPOINT === 0) this.checkpoints = [this.checkpoints[1], this.arrived.clone()];
  }

  private impasse(): Impasse {
    const { problem, effort, explorer } = this;
    const { level, entries, end } = this.agenda;
    const states = new Set(entries.slice(0, end).map((index) => explorer.seen.stateOf(index)));
    const window = { waived: new Set<number>(), ...this.window, from: this.checkpoints[0], lastLevel: level };
    return { level, states: [...states], window, problem, effort };
  }
}
