// It needs `etcd` on the PATH.
import { expect, test } from 'vitest';
import { assertValid, runTest } from 'zooquake';
import { etcd } from './etcd.js';
import { linearizable, register } from './register.js';

const faults = { system: etcd, checkers: [linearizable], nemeses: ['pause', 'kill'], timeLimitMs: 8000, rate: 0 };

test('linearizable reads are never stale', { timeout: 120_000 }, async () => {
  assertValid(await runTest({ ...faults, workload: register('linearizable') }));
});

test('serializable reads can be', { timeout: 120_000 }, async () => {
  const { result } = await runTest({ ...faults, workload: register('serializable') });
  expect(result.anomalies[0]?.type).toBe('non-linearizable');
});
