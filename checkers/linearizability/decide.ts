// Work is done only when an operation returns, and a configuration names only pending operations, so its size follows the
// concurrency and not the length. These prunings are exact: a read is placed as soon as the state fits it; an overwrite may
// hide behind another; operations with the same action are counted and not named; and a configuration that has used fewer
// indeterminate operations replaces one that has used more.
import { BudgetSpent } from '../budget.js';
import { dive, type Front, type Search, WORK_PER_TURN } from './dive.js';
import type { Effort, Problem } from './explorer.js';
import { pooledByResult } from './spares.js';
import { type Impasse, sweep } from './sweep.js';
import { windowAround } from './window.js';

type Decision = 'linearizable' | Impasse;

/** Each tier ends with a proof, or with nothing once it knows that it will find none. */
type Tier = (problem: Problem, front: Front) => Search<Decision | undefined>;

/** Tries only some of the ways to use indeterminate operations, so an order that it finds is a proof. */
function thrifty(width: number): Effort {
  return { width, excess: 'drop', reach: width + 1 };
}

/** Allows more uses of indeterminate operations than there can be, so an impasse that it finds is a proof. */
function generous(width: number): Effort {
  return { width, excess: 'merge', reach: Infinity };
}

export const diveForWitness: Tier = function* (problem, front) {
  try {
    for (let width = 1; ; width *= 2) {
      const { succeeded, isExact } = yield* dive(problem, thrifty(width), front);
      if (succeeded) return 'linearizable';
      // A sweep will come to the same end, and can explain it.
      if (isExact) return undefined;
    }
  } finally {
    front.isFinal = true;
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
    const { impasse, isExact } = yield* sweep(problem, generous(width));
    if (impasse) return impasse;
    if (isExact) return 'linearizable';
  }
};

/** Most violations are local. This sweeps ever longer windows around the place where the dive is stuck. */
export const sweepNearFront: Tier = function* (problem, front) {
  const pooled = pooledByResult(problem.timeline);
  const relaxations = pooled.pools < problem.spares.pools ? [{ ...problem, spares: pooled }, problem] : [problem];
  function* refute(level: number): Search<Impasse | undefined> {
    for (let distance = 1, isWhole = false; !isWhole; ) {
      const window = windowAround(problem, level, distance);
      isWhole = window.anchor === undefined;
      // Another tier sweeps the whole problem as it is.
      for (const relaxed of isWhole ? relaxations.slice(0, -1) : relaxations) {
        const { impasse } = yield* sweep(relaxed, generous(1), window);
        if (impasse) return impasse;
      }
      distance = 4 * (level - (window.anchor ?? 0));
    }
    return undefined;
  }
  for (let level = -1; level < front.level || !front.isFinal; yield WORK_PER_TURN) {
    if (level === front.level) continue;
    level = front.level;
    const search = refute(level);
    for (let turn = search.next(); level === front.level; turn = search.next()) {
      if (!turn.done) yield turn.value;
      else if (turn.value) return turn.value;
      else break;
    }
  }
  return undefined;
};

const TIERS = [diveForWitness, sweepNearFront, sweepForImpasse, sweepForWitness];

/** No one search is quick on all histories, so they take turns until one has a proof. */
export function* decide(problem: Problem): Search<Decision> {
  if (problem.timeline.levels === 0) return 'linearizable';
  const front: Front = { level: 0, isFinal: false };
  const runners = TIERS.map((tier) => ({ search: tier(problem, front), work: 0 }));
  let spent: BudgetSpent | undefined;
  while (runners.length > 0) {
    const runner = runners.reduce((least, other) => (other.work < least.work ? other : least));
    try {
      const reached = front.level;
      const turn = runner.search.next();
      if (!turn.done) {
        // A turn that breaks new ground is free, so an easy history takes the dive alone.
        if (front.level === reached) runner.work += turn.value;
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
