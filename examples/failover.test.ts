// A fault test in your own vitest suite. It needs Java, and Maven the first time.
import { expect, test } from 'vitest';
import { assertValid, runTest } from 'zooquake';

test('our release and settings lose nothing when servers crash', { timeout: 180_000 }, async ({ signal }) => {
  const run = await runTest({
    target: { kind: 'release', version: '3.9.1' },
    settings: { syncLimit: '5' },
    workload: 'register',
    nemeses: ['kill'],
    timeLimitMs: 8000,
    // Stops the servers if vitest gives up on the test.
    signal,
  });

  assertValid(run);
  expect(run.result.operations.ok).toBeGreaterThan(100);
});
