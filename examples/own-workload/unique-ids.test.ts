// The simulation runs zooquake's own server on a virtual clock, so these need no Java and take seconds.
import { expect, test } from 'vitest';
import { assertValid, runTest, type TestOptions } from 'zooquake';
import { noIdTwice, uniqueIds } from './unique-ids.js';

const powerCuts: TestOptions = {
  runtime: 'simulation',
  nodes: 1,
  workload: uniqueIds,
  checkers: [noIdTwice],
  nemeses: ['power-loss'],
  rate: 50,
  seed: 1,
};

test('ids stay unique through power cuts', { timeout: 120_000 }, async () => {
  assertValid(await runTest(powerCuts));
});

// A checker is worth trusting once it has been seen to fire.
test('without fsync they do not', { timeout: 120_000 }, async () => {
  const run = await runTest({ ...powerCuts, settings: { forceSync: 'no' } });
  expect(() => assertValid(run)).toThrow('duplicate-id: The id');
});
