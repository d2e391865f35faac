import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readPlan } from '../../history/run-files.js';
import { replayOptions } from '../../runs/replay.js';
import { runScenario, runTest } from '../../runs/run.js';
import { findScenario } from '../../runs/scenarios.js';
import { faultsIn, optionsWith } from '../../tools/shrink/candidate.js';
import { reduce } from '../../tools/shrink/reductions.js';
import { shrink } from '../../tools/shrink/shrink.js';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';
import { prepareTest, rehearseTest } from '../support/runs.js';

const SMALL = { runtime: 'simulation', workload: 'watch', concurrency: 3, rate: 30, timeLimitMs: 5000, seed: 1 };
const FAILING = { ...SMALL, target: { kind: 'builtin', defect: 'lost-watch' } };
const historyOf = (folder) => readFileSync(join(folder, 'history.jsonl'), 'utf8');

async function reduced(best, fails) {
  const search = {
    best,
    async attempt(change) {
      const candidate = { ...search.best, ...change };
      if (fails(candidate)) search.best = candidate;
      return search.best === candidate;
    },
  };
  await reduce(search);
  return search.best;
}

describe('the reductions', () => {
  const faults = Array.from({ length: 8 }, (_, id) => ({
    atMs: 4000 * id,
    nemesis: `f${id}`,
    fault: { durationMs: 900 },
  }));
  const operations = Array.from({ length: 100 }, (_, id) => ({
    atMs: 320 * id,
    worker: id % 7,
    operation: { f: `o${id}` },
  }));
  const whole = { seed: 1, faults, concurrency: 7, rate: 300, timeLimitMs: 32_000 };
  const namesIn = ({ faults, operations = [], timeLimitMs }) =>
    [...faults, ...operations]
      .filter(({ atMs }) => atMs < timeLimitMs)
      .map(({ nemesis, operation }) => nemesis ?? operation.f);

  test('leave just what a failure needs, in its order, and little time between', async () => {
    const all = namesIn({ ...whole, operations });
    const inTimeOrder = ({ faults, operations }, names) =>
      [...faults, ...operations]
        .sort((a, b) => a.atMs - b.atMs)
        .map(({ nemesis, operation }) => nemesis ?? operation.f)
        .filter((name) => names.includes(name));
    const property = fc.asyncProperty(fc.subarray(all, { maxLength: 5 }), async (needed) => {
      const best = await reduced({ ...whole, operations }, (candidate) =>
        needed.every((name) => namesIn(candidate).includes(name)),
      );
      expect(inTimeOrder(best, all)).toEqual(inTimeOrder({ faults, operations }, needed));
      expect(best.timeLimitMs).toBeLessThanOrEqual(2000 * needed.length + 500);
    });
    await fc.assert(property, { seed: 9, numRuns: 40 });
  });

  test.each([300, 0])('halve the clients and a rate of %i where operations are generated', async (rate) => {
    const fails = (candidate) =>
      namesIn(candidate).includes('f5') && candidate.concurrency >= 2 && (candidate.rate === 0 || candidate.rate >= 50);
    const best = await reduced({ ...whole, rate }, fails);
    expect([namesIn(best), best.concurrency]).toEqual([['f5'], 3]);
    expect(best.rate).toBeGreaterThanOrEqual(50);
    expect(best.rate).toBeLessThan(100);
  });
});

test('the schedule of a simulated run replays its every request at the same microsecond', async () => {
  const options = {
    ...SMALL,
    workload: 'mixed',
    concurrency: 10,
    nemeses: ['pause', 'kill', 'delay'],
    timeLimitMs: 12_000,
  };
  const operations = [];
  const { history } = await rehearseTest({
    ...options,
    observer: { onOperation: (operation) => operations.push(operation) },
  });
  const candidate = JSON.parse(JSON.stringify({ faults: faultsIn(history), operations }));
  const replay = await rehearseTest(optionsWith(options, candidate));
  expect(history.faults.length).toBeGreaterThan(1);
  expect(replay.history.calls).toEqual(history.calls);
});

test('shrink stores one small run, whose command gives the same bytes, and which the correct server passes', async () => {
  const store = scratchFolder();
  const { folder } = await runTest({ ...FAILING, store });
  const { stdout, exitCode } = await zooquake(['shrink', folder, '--json']);
  const [shrunk] = jsonLines(stdout);
  expect(exitCode).toBe(1);
  expect(shrunk).toMatchObject({
    verdict: 'invalid',
    anomalies: expect.arrayContaining([expect.objectContaining({ type: 'missed-watch-event' })]),
    shrink: { isFinished: true, from: { clients: 3 }, to: { faults: 0 } },
  });
  expect(shrunk.shrink.from.operations).toBeGreaterThan(50);
  expect(shrunk.shrink.to.operations).toBeLessThanOrEqual(3);
  expect(readdirSync(store)).toHaveLength(2);

  expect(shrunk.command).toBe(`zooquake test --replay ${shrunk.run}`);
  const [replayed] = jsonLines((await zooquake(['test', '--replay', shrunk.run, '--store', store, '--json'])).stdout);
  expect(historyOf(replayed.run)).toBe(historyOf(shrunk.run));

  const mended = await rehearseTest(replayOptions(readPlan(shrunk.run), { target: { kind: 'builtin' } }));
  expect(mended.result.anomalies).toEqual([]);
  expect(mended.history.calls.map(({ f }) => f)).toContain('setWatches');
});

test('a search that is cut short still stores a failing run, and says that it did not finish', async () => {
  const { folder } = await runTest({ ...FAILING, store: scratchFolder() });
  const controller = new AbortController();
  const { run, isFinished, trials } = await shrink(folder, {
    signal: controller.signal,
    onStatus: () => controller.abort(),
  });
  expect([run.result.verdict, isFinished]).toEqual(['invalid', false]);
  expect(trials).toBeLessThan(5);
});

test('a run that its plan no longer repeats is unknown, and nothing is stored', async () => {
  const store = scratchFolder();
  const { folder, plan } = await runTest({ ...FAILING, store });
  writeFileSync(join(folder, 'plan.json'), JSON.stringify({ ...plan, target: { kind: 'builtin' } }));
  const { stdout, exitCode } = await zooquake(['shrink', folder]);
  expect(stdout).toContain('The same seed no longer gives missed-watch-event');
  expect([exitCode, readdirSync(store).length]).toEqual([2, 1]);
});

test('what cannot be shrunk is refused, with the reason', async () => {
  const store = scratchFolder();
  const valid = await runTest({ ...SMALL, store });
  const invalid = await runTest({ ...FAILING, store });
  const scripted = await runScenario(await findScenario('OPENSAF-535'), { runtime: 'simulation', store });
  await expect(shrink(valid.folder)).rejects.toThrow('no failure to shrink');
  await expect(shrink(invalid.folder, { anomaly: 'G0' })).rejects.toThrow('has no anomaly "G0"');
  await expect(shrink(scripted.folder)).rejects.toThrow('a run of the scenario OPENSAF-535');
  await expect(shrink(store)).rejects.toThrow('Cannot read');
});

test('a run that a checker of your own judged is not replayed without it', async () => {
  const checkers = [{ name: 'mine', check: () => ({ anomalies: [] }) }];
  const { plan } = await prepareTest({ ...SMALL, workload: 'bank', checkers });
  expect(() => replayOptions(plan)).toThrow('The checker "mine"');
  expect(replayOptions(plan, { checkers }).checkers).toBe(checkers);
});
