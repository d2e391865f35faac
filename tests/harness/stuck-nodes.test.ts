import { expect, test } from 'vitest';
import { notesOf } from '../../history/history.js';
import { cutOff } from '../../systems/zookeeper/moves.js';
import { rehearseTest } from '../support/runs.js';

const SIMULATED = { runtime: 'simulation', seed: 1, workload: 'register', rate: 5, concurrency: 2 };

test('a node that runs and never serves again ends a long run soon, and not at its time limit', async () => {
  const leaky = {
    name: 'leaky',
    summary: 'cuts a node off for good',
    plan: () => ({ durationMs: 100 }),
    strike: async (_, { cluster }) => {
      cutOff(cluster, 1);
      return { nodes: [1], heal: async () => ({ landed: true, evidence: 'cut off node 1' }) };
    },
  };
  const schedule = { faults: [{ atMs: 1000, nemesis: 'leaky', fault: { durationMs: 100 } }] };
  const { history, result } = await rehearseTest({ ...SIMULATED, nemeses: [leaky], schedule, timeLimitMs: 3_600_000 });
  expect(result.anomalies).toMatchObject([{ type: 'no-recovery', nodes: [1] }]);
  expect(notesOf(history, 'end')[0].time).toBeLessThan(120e9);
});
