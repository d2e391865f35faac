import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { notesOf } from '../../history/history.js';
import { readHistory } from '../../history/run-files.js';
import { judgeRun, judgeStored } from '../../runs/check-run.js';
import { runTest } from '../../runs/run.js';
import { scratchFolder } from '../support/cli.js';
import { simulate } from '../support/runs.js';

const LONG = { runtime: 'simulation', seed: 3, rate: 8, concurrency: 6, timeLimitMs: 150_000 };
const loadEndOf = (history) => notesOf(history, 'phase').find(({ value }) => value.name === 'heal').time / 1e9;

test('a long run is judged in parts, live and from its folder, to the result that the whole gives', async () => {
  const { folder, plan, result } = await runTest({ ...LONG, nemeses: ['partition'], store: scratchFolder() });
  const parts = [];
  const stored = await judgeStored(folder, { onPart: (time) => parts.push(time) });
  const whole = judgeRun(plan, await readHistory(folder));
  expect(parts.length).toBeGreaterThan(1);
  expect(JSON.stringify(stored.result)).toEqual(JSON.stringify(result));
  const { checkers, ...rest } = whole;
  expect(result).toMatchObject({ ...rest, verdict: 'valid' });
  const total = Object.values(result.operations).reduce((sum, count) => sum + count);
  expect(stored.history.totals.counted).toBe(total);
  expect(readFileSync(join(folder, 'report.html'), 'utf8')).toContain(result.operations.ok.toLocaleString('en'));
});

test('a long run ends soon after its first finding, with its final reads, unless it is told to keep going', async () => {
  const target = { kind: 'builtin', defect: 'lost-watch' };
  const heard = [];
  const options = { ...LONG, workload: 'watch', nemeses: ['none'], target };
  const { history, result } = await simulate({
    ...options,
    timeLimitMs: 8 * 3_600_000,
    observer: { onAnomaly: (it) => heard.push(it) },
  });
  expect(loadEndOf(history)).toBeLessThan(90);
  expect(notesOf(history, 'cut-off').map(({ value }) => value.finding)).toEqual([heard[0].type]);
  expect(notesOf(history, 'replica').at(-1).value.occasion).toBe('restarted');
  expect(result.verdict).toBe('invalid');
  expect(loadEndOf((await simulate({ ...options, timeLimitMs: 100_000, keepGoing: true })).history)).toBeGreaterThan(
    100,
  );
});

test('a long run ends once too many nodes keep exiting for a quorum', async () => {
  const ruin = {
    name: 'ruin',
    async strike(_, { cluster }) {
      for (const node of [1, 2]) {
        await cluster.kill(node);
        await cluster.data.wipe(node, ({ role }) => role === 'log');
        await cluster.start(node);
      }
      return { nodes: [1, 2], heal: async () => ({ landed: true, evidence: 'two lost their logs' }) };
    },
  };
  const schedule = { faults: [{ atMs: 1000, nemesis: 'ruin', fault: { durationMs: 1 } }] };
  const { history } = await simulate({
    ...LONG,
    workload: 'set',
    nemeses: [ruin],
    schedule,
    timeLimitMs: 8 * 3_600_000,
  });
  expect(notesOf(history, 'trouble')[0].value.cause).toMatch(/no quorum was left/);
  expect(loadEndOf(history)).toBeLessThan(60);
});
