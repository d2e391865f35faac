import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkRun } from '../../runs/check-run.js';
import { runTest } from '../../runs/run.js';
import { scratchFolder, zooquake } from '../support/cli.js';

const noWrites = {
  name: 'no-writes',
  check: ({ calls }) => ({
    anomalies: calls
      .filter(({ f, type }) => f === 'create' && type === 'ok')
      .slice(0, 1)
      .map(({ completed }) => ({
        type: 'written',
        message: 'A znode was made.',
        guarantee: 'No znode is made.',
        events: [completed],
      })),
  }),
};

test("a finding of the user's own checker outlives a check without it, and makes a ticket", async () => {
  const load = { runtime: 'simulation', workload: 'set', nemeses: ['none'], timeLimitMs: 1000, rate: 20, seed: 1 };
  const { folder, result } = await runTest({ ...load, checkers: [noWrites], store: scratchFolder() });
  expect(result.verdict).toBe('invalid');
  const stored = () => ['result.json', 'report.html'].map((name) => readFileSync(join(folder, name), 'utf8'));
  const before = stored();

  expect((await checkRun(folder)).verdict).toBe('unknown');
  const checked = await zooquake(['check', folder, '--out', scratchFolder()]);
  expect(checked).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('not stored') });
  expect(stored()).toEqual(before);
  expect((await zooquake(['export', folder, '--as', 'ticket'])).stdout).toContain('A znode was made.');
});
