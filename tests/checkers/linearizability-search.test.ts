import { describe, expect, test } from 'vitest';
import { Budget } from '../../checkers/budget.js';
import {
  diveForWitness,
  sweepForImpasse,
  sweepForWitness,
  sweepNearFront,
} from '../../checkers/linearizability/decide.js';
import { dive } from '../../checkers/linearizability/dive.js';
import { explain } from '../../checkers/linearizability/explain.js';
import { checkLinearizability } from '../../checkers/linearizability/index.js';
import { pooledByResult, Spares } from '../../checkers/linearizability/spares.js';
import { sweep } from '../../checkers/linearizability/sweep.js';
import { Timeline } from '../../checkers/linearizability/timeline.js';
import { windowAround } from '../../checkers/linearizability/window.js';
import { isLinearizable } from './support/brute-force.js';
import { OBJECTS, randomOperations } from './support/objects.js';
import { forSeeds } from './support/seeds.js';

const EXACT = { width: Infinity, excess: 'drop', reach: Infinity };

const newFront = () => ({ level: 0, isFinal: false });

function problemOf(model, operations) {
  const counts = ({ type, action }) =>
    type === 'ok' || (type === 'fail' ? model.refuses : model.effect?.(action) !== 'read');
  const timeline = new Timeline(model, operations.filter(counts));
  return { timeline, spares: new Spares(timeline), budget: new Budget() };
}

function finish(search) {
  let turn = search.next();
  while (!turn.done) turn = search.next();
  return turn.value;
}

/** Compares every search and tier with the right answer. Returns how many of the narrow searches were inexact. */
function expectSearchesToAgree(problem, isValid) {
  expect(finish(dive(problem, EXACT, newFront())).succeeded).toBe(isValid);
  expect(finish(sweep(problem, EXACT)).impasse === undefined).toBe(isValid);

  const narrowDive = finish(dive(problem, { width: 1, excess: 'drop', reach: 1 }, newFront()));
  if (narrowDive.succeeded || narrowDive.isExact) expect(narrowDive.succeeded).toBe(isValid);
  const dropping = finish(sweep(problem, { width: 1, excess: 'drop', reach: 1 }));
  if (!dropping.impasse || dropping.isExact) expect(!dropping.impasse).toBe(isValid);
  const merging = finish(sweep(problem, { width: 1, excess: 'merge', reach: Infinity }));
  if (merging.impasse || merging.isExact) expect(!merging.impasse).toBe(isValid);

  const front = newFront();
  expect(finish(diveForWitness(problem, front))).toBe(isValid ? 'linearizable' : undefined);
  if (isValid) expect(finish(sweepNearFront(problem, front))).toBe(undefined);
  else expect(front.level).toBe(finish(sweep(problem, EXACT)).impasse.level);
  expect(finish(sweepForImpasse(problem)) === 'linearizable').toBe(isValid);
  if (problem.spares.count > 0) expect(finish(sweepForWitness(problem)) === 'linearizable').toBe(isValid);
  return [narrowDive, dropping, merging].filter(({ isExact }) => !isExact).length;
}

function expectWitnessToStand(model, operations, { evidence: { unplaceable, pinning } }) {
  const named = new Set([unplaceable, ...pinning].map(({ process }) => Number(process)));
  const others = operations.filter(({ process }) => !named.has(process));
  for (let subset = 0; subset < 2 ** others.length; subset++) {
    const dropped = others.filter((_, index) => subset & (1 << index));
    const kept = operations.filter((operation) => !dropped.includes(operation));
    expect(isLinearizable(model, kept)).toBe(false);
  }
}

describe.each(Object.entries(OBJECTS))('%s', (_, object) => {
  const { model } = object;

  test('every search and tier agrees with brute force', () => {
    const seen = { valid: 0, invalid: 0, inexact: 0 };
    forSeeds(300, (random) => {
      const operations = randomOperations(object, random, 3 + random.below(8));
      const isValid = isLinearizable(model, operations);
      seen[isValid ? 'valid' : 'invalid']++;
      expect(checkLinearizability(model, operations).anomalies.length).toBe(isValid ? 0 : 1);
      const problem = problemOf(model, operations);
      if (problem.timeline.levels > 0) seen.inexact += expectSearchesToAgree(problem, isValid);
    });
    expect(Math.min(...Object.values(seen))).toBeGreaterThan(10);
  });

  test('a witness stays invalid when every operation outside it need not happen', () => {
    forSeeds(100, (random) => {
      const operations = randomOperations(object, random, 3 + random.below(5));
      const [anomaly] = checkLinearizability(model, operations).anomalies;
      if (anomaly) expectWitnessToStand(model, operations, anomaly);
    });
  });
});

test('on histories too long for brute force, the pruned searches agree with one that knows no effects', () => {
  const object = OBJECTS['register with hidden overwrites'];
  const plain = OBJECTS['register with no effects declared'].model;
  forSeeds(100, (random) => {
    const operations = randomOperations(object, random, 15 + random.below(15));
    const isValid = finish(sweep(problemOf(plain, operations), EXACT)).impasse === undefined;
    expectSearchesToAgree(problemOf(object.model, operations), isValid);
  });
});

test('no window and no pooling finds an impasse before there is one', () => {
  const seen = { windows: 0, pooled: 0 };
  for (const name of ['register with hidden overwrites', 'register with refusals', 'string with appends']) {
    forSeeds(150, (random) => {
      const problem = problemOf(OBJECTS[name].model, randomOperations(OBJECTS[name], random, 4 + random.below(12)));
      const { levels } = problem.timeline;
      if (levels === 0) return;
      const firstImpasse = finish(sweep(problem, EXACT)).impasse?.level ?? Infinity;
      const pooled = { ...problem, spares: pooledByResult(problem.timeline) };
      for (let level = 0; level < levels; level++) {
        const window = windowAround(problem, level, 1 + random.below(4));
        for (const relaxed of [problem, pooled]) {
          const { impasse } = finish(sweep(relaxed, { width: 1, excess: 'merge', reach: Infinity }, window));
          if (!impasse) continue;
          expect(impasse.level).toBeGreaterThanOrEqual(firstImpasse);
          if (window.anchor !== undefined) seen.windows++;
          if (relaxed.spares.pools < problem.spares.pools) seen.pooled++;
        }
      }
    });
  }
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(20);
});

test('the witness of a window is invalid by itself, whichever other operations happen', () => {
  const object = OBJECTS['register with hidden overwrites'];
  let witnesses = 0;
  forSeeds(400, (random) => {
    const operations = randomOperations(object, random, 4 + random.below(5));
    const problem = problemOf(object.model, operations);
    if (problem.timeline.levels === 0) return;
    const front = newFront();
    finish(diveForWitness(problem, front));
    const impasse = finish(sweepNearFront(problem, front));
    if (!impasse) return;
    witnesses++;
    expectWitnessToStand(object.model, operations, explain(problem, impasse));
  });
  expect(witnesses).toBeGreaterThan(10);
});

test('verdicts hold when more operations are pending than a word has bits', () => {
  const object = OBJECTS['register with hidden overwrites'];
  // Once all else is done, these walk the register through values of their own.
  const bystanders = Array.from({ length: 35 }, (_, index) => [
    { type: 'ok', action: ['cas', 100 + index, 101 + index], invoked: -100, completed: 200 + index },
    { type: 'ok', action: ['read', 100 + index], invoked: -100, completed: 300 + index },
    { type: 'info', action: ['cas', 500 + index, 0], invoked: -100, completed: Infinity },
  ]).flat();
  bystanders.push({ type: 'ok', action: ['write', 100], invoked: 100, completed: 101 });
  forSeeds(60, (random) => {
    const operations = randomOperations(object, random, 3 + random.below(6));
    // Slots go to operations in order of arrival, so the bystanders must arrive a level earlier.
    const opener = { type: 'ok', action: ['read', 0], invoked: -100, completed: -99 };
    const problem = problemOf(object.model, [opener, ...bystanders, ...operations]);
    expectSearchesToAgree(problem, isLinearizable(object.model, operations));
  });
});
