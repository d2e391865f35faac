import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { pruneStore } from '../../results/prune.js';
import { createRunFolder } from '../../results/store.js';
import { runTest } from '../../runs/run.js';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';
import { planWith } from './scripted-run.js';
import { storeRun } from './stores.js';

const DAY_MS = 86_400_000;
const planAged = (days) => ({ seed: days, startedAt: new Date(Date.now() - days * DAY_MS).toISOString() });
const agesIn = (store) => readdirSync(store).map((name) => Number(/seed-(\d+)/.exec(name)?.[1]));

/** Runs of about 100 kB each, by their age in days. */
function storeOf(verdicts) {
  const store = scratchFolder();
  for (const [days, verdict] of Object.entries(verdicts)) {
    storeRun(store, { plan: planAged(Number(days)), result: verdict && { verdict }, bytes: 98_000 });
  }
  return store;
}

const MIXED = { 9: 'invalid', 7: 'valid', 5: null, 3: 'invalid', 1: 'valid' };

it.each([
  [{ maxBytes: 500_000 }, [9, 7, 5, 3, 1]],
  [{ maxBytes: 400_000 }, [9, 5, 3, 1]],
  [{ maxBytes: 200_000 }, [9, 3]],
  [{ maxBytes: 100_000 }, [3]],
  [{ maxBytes: 1, keepFailing: true }, [9, 5, 3]],
  [{ maxAgeMs: 6 * DAY_MS }, [5, 3, 1]],
  [{ maxAgeMs: 8 * DAY_MS, maxBytes: 300_000 }, [5, 3, 1]],
  [{ maxBytes: 1, dryRun: true }, [9, 7, 5, 3, 1]],
])('with %j, leaves the runs aged %j', (limits, ages) => {
  const store = storeOf(MIXED);
  pruneStore(store, limits);
  expect(agesIn(store)).toEqual(ages);
});

it('removes only what zooquake made, and has finished making', () => {
  const [store, elsewhere] = [scratchFolder(), scratchFolder()];
  const outside = storeRun(elsewhere);
  createRunFolder(store, planWith(planAged(5)));
  writeFileSync(join(storeRun(store, { plan: planAged(4) }), 'notes.txt'), 'mine');
  renameSync(storeRun(store, { plan: planAged(3) }), join(store, 'the-good-one'));
  symlinkSync(outside, join(store, 'linked'));
  mkdirSync(join(store, 'photos'));
  const before = readdirSync(store);

  const ours = storeRun(store, { plan: planAged(2) });
  mkdirSync(join(ours, 'program'));
  symlinkSync(elsewhere, join(ours, 'nodes'));
  const { spared } = pruneStore(store, { maxAgeMs: 1 });
  expect(readdirSync(store)).toEqual(before);
  expect(existsSync(join(outside, 'plan.json'))).toBe(true);
  expect(spared.map((run) => run.spared)).toEqual([
    'it is still running',
    'it holds notes.txt, which zooquake did not make',
    'someone renamed it',
  ]);
});

it('reads sizes and ages, and refuses an age that could mean months', async () => {
  const store = storeOf(MIXED);
  for (const age of ['6m', '1m2d']) {
    expect((await zooquake(['prune', '--store', store, '--older-than', age])).exitCode).toBe(254);
  }
  const { stdout } = await zooquake([
    'prune',
    '--store',
    store,
    '--older-than',
    '8d',
    '--max-size',
    '0.3 MB',
    '--json',
  ]);
  expect([jsonLines(stdout).length, agesIn(store)]).toEqual([2, [5, 3, 1]]);
});

it("keeps a run with a user's file among a node's, whether or not it has its list of files", async () => {
  const store = scratchFolder();
  const { folder } = await runTest({
    runtime: 'simulation',
    workload: 'register',
    nemeses: ['none'],
    timeLimitMs: 500,
    store,
  });
  const note = join(folder, 'nodes/n1/what-i-saw.txt');
  const going = () => pruneStore(store, { maxBytes: 1, dryRun: true }).removed.length;
  for (const prepare of [() => {}, () => rmSync(join(folder, 'files.json'))]) {
    prepare();
    writeFileSync(note, 'mine');
    expect(going()).toBe(0);
    rmSync(note);
    expect(going()).toBe(1);
  }
});
