import { ConfigurationList, LEVEL } from './configurations.js';
import { type Search, WORK_PER_TURN } from './dive.js';
import { Agenda, type Effort, Explorer, type Problem } from './explorer.js';

/** No configuration gets past the return of operation `level`. */
export interface Impasse {
  level: number;
  /** The states that could be reached while it was about to return. */
  states: number[];
  /** The configurations of a level shortly before, from which the impasse can be reached again. */
  checkpoint: ConfigurationList;
  effort: Effort;
}

export interface SweepOutcome {
  impasse?: Impasse;
  isExact: boolean;
}

/** A part of the history to sweep again, with some operations waived. */
export interface Rerun {
  from: ConfigurationList;
  lastLevel: number;
  waived: ReadonlySet<number>;
}

const LEVELS_PER_CHECKPOINT = 16;

/** Breadth-first: carries all configurations from each return to the next, and forgets the past. Quick to refute. */
export function* sweep(problem: Problem, effort: Effort, rerun?: Rerun): Search<SweepOutcome> {
  const sweeper = new Sweeper(problem, effort, rerun);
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
  private agenda: Agenda;
  private checkpoints: [older: ConfigurationList, newer: ConfigurationList];

  constructor(
    problem: Problem,
    private readonly effort: Effort,
    rerun?: Rerun,
  ) {
    const explorer = new Explorer(problem, effort);
    explorer.waived = rerun?.waived;
    this.explorer = explorer;
    this.lastLevel = rerun?.lastLevel ?? problem.timeline.levels - 1;
    this.passed = new ConfigurationList(explorer.seen.layout, problem.budget);
    this.arrived = (rerun?.from ?? this.passed).clone();
    if (!rerun) this.arrived.append(explorer.draft, explorer.draftUsage);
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
    this.agenda = new Agenda(this.agenda.level + 1);
    if (this.agenda.level % LEVELS_PER_CHECKPOINT === 0) this.checkpoints = [this.checkpoints[1], this.arrived.clone()];
  }

  private impasse(): Impasse {
    const states = new Set(this.agenda.entries.map((index) => this.explorer.seen.stateOf(index)));
    return { level: this.agenda.level, states: [...states], checkpoint: this.checkpoints[0], effort: this.effort };
  }
}
