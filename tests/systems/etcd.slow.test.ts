import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkRun, runTest } from 'zooquake';
import { etcd } from '../../examples/etcd/etcd.js';
import { linearizable, register } from '../../examples/etcd/register.js';
import { scratchFolder } from '../support/cli.js';
import { lacksCommands, lacksNamespaces } from '../support/tools.js';

const hasNoNamespaces = await lacksNamespaces();

// The example's own tests run against the installed package, in tests/package.
describe.skipIf(lacksCommands('etcd'))("a user's own system", () => {
  const options = {
    system: etcd,
    checkers: [linearizable],
    workload: register('serializable'),
    timeLimitMs: 6000,
    rate: 0,
  };

  test('gets the ordinary history, verdict and report', { timeout: 120_000 }, async () => {
    const runOnce = () => runTest({ ...options, nemeses: ['pause', 'kill'], store: scratchFolder() });
    // A read is stale only if it beats a member's catching up, which a busy machine leaves few chances for.
    let run = await runOnce();
    for (let more = 0; more < 2 && run.result.anomalies.length === 0; more++) run = await runOnce();
    const { folder, result } = run;
    expect(result.tested).toContain('etcd, 3 nodes as processes; workload register; nemeses pause, kill;');
    expect(result.anomalies[0]).toMatchObject({ type: 'non-linearizable', evidence: { kind: 'linearization' } });
    expect(result.operations.ok).toBeGreaterThan(100);
    expect(readFileSync(join(folder, 'report.html'), 'utf8')).toContain('non-linearizable');
    expect((await checkRun(folder, [linearizable])).anomalies).toEqual(result.anomalies);
    expect((await checkRun(folder)).verdict).toBe('unknown');
  });

  test.skipIf(hasNoNamespaces)(
    'is partitioned in namespaces, where a member that is cut off reads stale values',
    async () => {
      const { result } = await runTest({
        ...options,
        runtime: 'namespace',
        nemeses: ['partition'],
        store: scratchFolder(),
      });
      expect(result.tested).toContain('etcd, 3 nodes in namespaces; workload register; nemeses partition;');
      expect(result.anomalies[0]).toMatchObject({ type: 'non-linearizable' });
    },
  );

  test('is refused a partition where the proxy cannot tell its peers apart', async () => {
    await expect(runTest({ ...options, nemeses: ['partition'] })).rejects.toThrow('needs peer-links');
  });
});
