import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Random } from '../../harness/random.js';
import { protocol } from '../../nemesis/zookeeper/protocol/index.js';
import { planFaults } from '../../runs/packages/faults.js';
import { plan, settle } from '../../runs/plan.js';
import { DEFAULT_SETTINGS, timingOf } from '../../systems/zookeeper/settings.js';
import { isKnownSetting } from '../../systems/zookeeper/targets/known-settings.js';
import { capabilitiesOf } from '../../systems/zookeeper/targets/releases.js';
import { groupKeyOf, hunt } from '../../tools/hunt/hunt.js';
import { hazardsOf, KnownCauses } from '../../tools/hunt/known-causes.js';
import { RoundWatch } from '../../tools/hunt/round-watch.js';
import { dealRounds } from '../../tools/hunt/rounds.js';
import { StateSequences } from '../../tools/hunt/states.js';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';

const timing = timingOf(DEFAULT_SETTINGS);

test('the rounds of a hunt deal every setting, and ask for nothing that the target lacks', () => {
  const roundsFor = (capabilities) => Array.from({ length: 36 }, dealRounds(new Random(1), capabilities));
  const recoveries = roundsFor([]).filter(({ theme }) => theme === 'recovery');
  expect(new Set(recoveries.slice(0, 3).map(({ settings }) => settings.snapshotSizeFactor)).size).toBe(3);
  expect(recoveries.flatMap(({ settings }) => Object.keys(settings)).filter((key) => !isKnownSetting(key))).toEqual([]);
  const needs = (rounds) => [
    rounds.some(({ observers }) => observers),
    rounds.some(({ theme }) => theme === 'membership'),
  ];
  expect(needs(roundsFor([]))).toEqual([false, false]);
  expect(needs(roundsFor(capabilitiesOf('3.9.7')))).toEqual([true, true]);
});

test("a test of ZooKeeper under faults has small snapshots and logs, unless it has settings of the user's", () => {
  const settingsOf = (options) =>
    plan(settle({ target: { kind: 'release', version: '3.9.7' }, seed: 1, ...options })).settings;
  expect(Number(settingsOf({}).snapCount)).toBeLessThanOrEqual(1000);
  expect(settingsOf({})).toEqual(settingsOf({}));
  expect(settingsOf({ settings: { syncLimit: '5' } })).toEqual({ syncLimit: '5' });
  expect(settingsOf({ nemeses: ['none'] })).toEqual({});
});

test('traps that led to a known bug become rarer, and do not go', () => {
  const causes = new KnownCauses();
  const crashesOf = () => {
    const faults = planFaults([causes.avoidedBy(protocol)], {
      random: new Random(1),
      timing,
      nodes: [1, 2, 3],
      timeLimitMs: 1e6,
    });
    return faults.filter(({ fault }) => hazardsOf(fault).includes('crash at a file')).length;
  };
  const before = crashesOf();
  const trap = { file: 'epoch', operation: 'open', skip: 0, effect: 'crash-after', afterMs: 0, blow: 'none' };
  for (let met = 0; met < 9; met++) causes.blame(hazardsOf({ moves: [{ do: 'return', which: 'first', trap }] }));
  expect(crashesOf()).toBeLessThan(before / 4);
  expect(crashesOf()).toBeGreaterThan(0);
});

test('a round is spoilt by a node that cannot start, and not by one that exits and comes back', async () => {
  const isSpoiltBy = (...notes) => {
    const watch = new RoundWatch();
    for (const [f, value] of notes) watch.observe({ kind: 'note', f, value });
    return Promise.race([watch.spoilt.then(() => true), setImmediate(false)]);
  };
  const exit = ['node', { node: 1, state: 'exited' }];
  expect(await isSpoiltBy(exit, exit)).toBe(true);
  expect(await isSpoiltBy(exit, ['role', { node: 1, role: 'follower' }], exit)).toBe(false);
});

test('sequences of states are new by their order, and not by their node', () => {
  const sequencesOf = (node, states) => {
    const sequences = new StateSequences();
    for (const state of states) sequences.observe({ kind: 'note', f: 'node', value: { node, state } });
    return sequences.seen;
  };
  expect(sequencesOf(1, ['started', 'killed'])).toEqual(sequencesOf(2, ['started', 'killed']));
  expect(sequencesOf(1, ['started', 'killed'])).not.toEqual(sequencesOf(1, ['killed', 'started']));
});

test('failed restarts are alike only if the servers give the same reason, whatever the round was after', () => {
  const failure = (reason, theme = 'recovery') => {
    const lines = ['[0.9] ERROR First digest mismatch', '[1.0] ERROR Unable to load database', `[1.1] ${reason}`];
    return groupKeyOf({ type: 'failed-restart', message: '', evidence: { kind: 'log', lines } }, theme);
  };
  const stale = (epoch) => `java.io.IOException: The current epoch, ${epoch}, is older than the last zxid, ${epoch}23`;
  expect(failure(stale(1))).toBe(failure(stale(7), 'outages'));
  expect(failure(stale(1))).not.toBe(failure('java.io.EOFException'));
});

test('an orphan that slowness leaves does not mask one that a recovery leaves', () => {
  const orphan = (path) => ({ type: 'orphaned-ephemeral', message: `A reading found ${path}.` });
  expect(groupKeyOf(orphan('/a'), 'slowness')).toBe(groupKeyOf(orphan('/b'), 'slowness'));
  expect(groupKeyOf(orphan('/a'), 'slowness')).not.toBe(groupKeyOf(orphan('/a'), 'recovery'));
});

test('a hunt finds a planted defect, and goes on until it is stopped', async () => {
  const stop = new AbortController();
  let hits = 0;
  const { verdict, groups } = await hunt({
    runtime: 'simulation',
    target: { kind: 'builtin', defect: 'skipped-truncation' },
    settings: { tickTime: '100' },
    seed: 1,
    jobs: 1,
    store: scratchFolder(),
    signal: stop.signal,
    onRound: ({ result }) => result.verdict === 'invalid' && ++hits === 2 && stop.abort(),
  });
  expect(verdict).toBe('invalid');
  expect(new Set(groups.flatMap(({ runs }) => runs)).size).toBe(2);
});

test('the command prints an object for each round, and exits 0 on a correct server', async () => {
  const args = ['hunt', '--runtime', 'simulation', '--seed', '1', '--jobs', '2', '--time-limit', '1ms', '--json'];
  const { exitCode, stdout, stderr } = await zooquake([...args, '--set', 'tickTime=100'], { cwd: scratchFolder() });
  expect(jsonLines(stdout)).toMatchObject([{ verdict: 'valid' }, { verdict: 'valid' }]);
  expect(stderr).toMatch(/^valid: a hunt on .* 2 rounds/m);
  expect(exitCode).toBe(0);
});
