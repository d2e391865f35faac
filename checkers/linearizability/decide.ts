import { BudgetSpent } from '../budget.js';
import { dive, type Search } from './dive.js';
import type { Effort, Problem } from './explorer.js';
import { type Impasse, sweep } from './sweep.js';

export type Decision = 'linearizable' | Impasse;

/** Each tier ends with a proof, or with nothing once it knows that it will find none. */
export type Tier = (problem: Problem) => Search<Decision | undefined>;

function thrifty(width: number): Effort {
  return { width, excess: 'drop', reach: width + 1 };
}

export const diveForWitness: Tier = function* (problem) {
  for (let width = 1; ; width *= 2) {
    const { succeeded, isExact } = yield* dive(problem, thrifty(width));
    if (succeeded) return 'linearizable';
    // The sweep will come to the same end, and can explain it.
    if (isExact) return undefined;
  }
};

/** A dive may squander indeterminate operations that it needs much later. This one never uses more than it must. */
export const sweepForWitness: Tier = function* (problem) {
  for (let width = 1; problem.spares.count > 0; width *= 2) {
    const { impasse, isExact } = yield* sweep(problem, thrifty(width));
    if (!impasse) return 'linearizable';
    if (isExact) return impasse;
  }
  return undefined;
};

/** Fails only if the history does, and is exact once it is wide enough, so it always ends with a proof. */
export const sweepForImpasse: Tier = function* (problem) {
  for (let width = 1; ; width *= 4) {
    const { impasse, isExact } = yield* sweep(problem, { width, excess: 'merge', reach: Infinity });
    if (impasse) return impasse;
    if (isExact) return 'linearizable';
  }
};

/** The work that an easy history takes a dive, for each operation. The other tiers wait that long. */
const HEAD_START = 12;

/** No one search is quick on all histories, so they take turns until one has a proof. */
export function* decide(problem: Problem): Search<Decision> {
  if (problem.timeline.levels === 0) return 'linearizable';
  const runners = [
    { search: diveForWitness(problem), work: -HEAD_START * problem.timeline.levels },
    { search: sweepForImpasse(problem), work: 0 },
    { search: sweepForWitness(problem), work: 0 },
  ];
  let spent: BudgetSpent | undefined;
  while (runners.length > 0) {
    const runner = runners.reduce((least, other) => (other.work < least.work ? other : least));
    try {
      const turn = runner.search.next();
      if (!turn.done) {
        runner.work += turn.value;
        yield turn.value;
        continue;
      }
      if (turn.value) return turn.value;
    } catch (error) {
      if (!(error instanceof BudgetSpent)) throw error;
      // What this search held is free now, and another may need less.
      spent = error;
      problem.budget.reserve(0);
    }
    runners.splice(runners.indexOf(runner), 1);
  }
  throw spent;
}
