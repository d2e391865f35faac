import { expect, test } from 'vitest';
import { simulate, typesOf } from './support.js';

test.each([
  ['sequence', 'reused-sequence', 'wrong-sequence-number'],
  ['watch', 'lost-watch', 'missed-watch-event'],
  ['bank', 'half-multi', 'wrong-total'],
  ['set', 'ack-before-fsync', 'lost-write'],
  ['session', 'wall-clock-expiry', 'expired-early'],
])('%s exposes the defect %s as %s', async (workload, defect, type) => {
  const nemeses = { 'ack-before-fsync': ['power-loss'], 'wall-clock-expiry': ['clock'], 'half-multi': ['kill'] }[
    defect
  ] ?? ['partition'];
  const seen = new Set();
  for (let seed = 1; seed <= 10 && !seen.has(type); seed++) {
    const { result } = await simulate({
      workload,
      target: { kind: 'builtin', defect },
      nemeses,
      seed,
      timeLimitMs: 10_000,
    });
    for (const each of typesOf(result)) seen.add(each);
  }
  expect([...seen]).toContain(type);
});
