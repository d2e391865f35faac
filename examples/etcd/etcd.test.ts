// It needs `etcd` on the PATH. The last test also needs user namespaces: see `zooquake doctor`.
import { expect, test } from 'vitest';
import { assertValid, runTest } from 'zooquake';
import { etcd } from './etcd.js';
import { linearizable, register } from './register.js';

const faults = { system: etcd, checkers: [linearizable], nemeses: ['pause', 'kill'], timeLimitMs: 8000, rate: 0 };

test('linearizable reads are never stale', { timeout: 120_000 }, async () => {
  assertValid(await runTest({ ...faults, workload: register('linearizable') }));
});

test('serializable reads can be', { timeout: 300_000 }, async () => {
  const runOnce = () => runTest({ ...faults, workload: register('serializable') });
  // A read is stale only if it beats a member's catching up, which a busy machine leaves few chances for.
  let { result } = await runOnce();
  for (let more = 0; more < 4 && result.anomalies.length === 0; more++) ({ result } = await runOnce());
  expect(result.anomalies[0]?.type).toBe('non-linearizable');
});

// All members know each other by the same addresses, so only a real network can tell them apart and partition them.
test('linearizable reads are never stale in a partition', { timeout: 120_000 }, async () => {
  const partitions = { ...faults, runtime: 'namespace' as const, nemeses: ['partition', 'move'] };
  assertValid(await runTest({ ...partitions, workload: register('linearizable') }));
});
