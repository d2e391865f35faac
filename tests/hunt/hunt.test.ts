import { expect, test } from 'vitest';
import { Random } from '../../harness/random.js';
import { notesOf } from '../../history/history.js';
import { protocol } from '../../nemesis/zookeeper/protocol/index.js';
import { planFaults } from '../../runs/packages/faults.js';
import { DEFAULT_SETTINGS, timingOf } from '../../systems/zookeeper/settings.js';
import { groupKeyOf, hunt } from '../../tools/hunt/hunt.js';
import { freshRound, variationOf } from '../../tools/hunt/rounds.js';
import { StateSequences } from '../../tools/hunt/states.js';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';
import { simulate } from '../support/runs.js';

const quiet = {
  order: [1, 2, 3],
  awayMs: 300,
  newEpoch: false,
  farBehind: false,
  bystander: 'stays',
  sequel: 'none',
  sequelAfterMs: 1,
  durationMs: 0,
};

async function play(episode, verdict = 'valid') {
  const schedule = { faults: [{ atMs: 500, nemesis: 'protocol', fault: { ...quiet, traps: [], ...episode } }] };
  const settings = { snapshotSizeFactor: '-1' };
  const { history, result } = await simulate({
    workload: 'register',
    nemeses: ['protocol'],
    timeLimitMs: 5000,
    schedule,
    settings,
  });
  expect(result.verdict).toBe(verdict);
  const [fault] = history.faults;
  const during = (name) =>
    notesOf(history, name)
      .filter(({ index }) => fault.invoked < index && index < fault.completed)
      .map(({ value }) => value);
  return { fault, during, victim: fault.nodes[0] };
}

test('a trap cuts at the packet that it names, after those that it skips', async () => {
  const trap = { packets: ['PROPOSAL'], skip: 2, effect: 'cut', afterMs: 0, blow: 'none' };
  const { during, victim } = await play({ departure: 'cut-off', traps: [trap] });
  expect(during('packet').filter(({ packet }) => packet === 'PROPOSAL')).toMatchObject([{ to: victim, fate: 'cut' }]);
  expect(during('node')).toEqual([]);
});

test('a node that is left far behind is sent a snapshot, and crashes at the file operation', async () => {
  const trap = { file: 'epoch', operation: 'rename', skip: 1, effect: 'crash-before', afterMs: 0, blow: 'none' };
  const { during, fault } = await play({ departure: 'crash', newEpoch: true, farBehind: true, traps: [trap] });
  expect(during('packet').map(({ packet }) => packet)).toContain('SNAP');
  expect(during('node').map(({ state }) => state)).toEqual(['killed', 'started', 'crashed', 'started']);
  expect(fault.evidence).toContain('crashed before rename 2 of its epoch');
});

test('a node that has just caught up is made the leader', async () => {
  const { during, victim } = await play({ departure: 'crash', sequel: 'take-the-lead' });
  expect(during('role')).toContainEqual({ node: victim, role: 'leader' });
});

test('a trap that the recovery never comes to is not claimed', async () => {
  const trap = { file: 'snapshot', operation: 'open', skip: 0, effect: 'crash-after', afterMs: 0, blow: 'none' };
  expect((await play({ departure: 'stays', traps: [trap] }, 'unknown')).fault.landed).toBe(false);
});

test('an episode that has left no quorum waits for no further trap', async () => {
  const fatal = { packets: ['LEADERINFO'], skip: 0, effect: 'pass', afterMs: 0, blow: 'kill-leader' };
  const unreachable = { ...fatal, packets: ['UPTODATE'], blow: 'kill' };
  const traps = [fatal, unreachable, unreachable];
  const { fault } = await play({ departure: 'crash', bystander: 'leaves-last', sequel: 'lose-the-leader', traps });
  expect(fault.evidence).toContain('its leader was killed');
  expect(fault.completedAt - fault.invokedAt).toBeLessThan(3e9);
});

test.each([1, 3, 5])('our server is valid under random episodes on %i nodes', async (nodes) => {
  const { result } = await simulate({ workload: 'ephemeral', nemeses: ['protocol'], nodes, timeLimitMs: 20_000 });
  expect(result).toMatchObject({ verdict: 'valid' });
});

test('a variation keeps the times of the faults, and most but not all of their fields', () => {
  const random = new Random(1);
  const timing = timingOf(DEFAULT_SETTINGS);
  const faults = planFaults([protocol], { random, timing, nodes: [1, 2, 3], timeLimitMs: 30_000 });
  const { schedule } = variationOf({ ...freshRound(random, 0), nodes: 3, faults, timing }, random);
  expect(schedule.faults.map(({ atMs }) => atMs)).toEqual(faults.map(({ atMs }) => atMs));
  const kept = schedule.faults.filter(({ fault }) => faults.some((parent) => parent.fault.traps === fault.traps));
  expect(kept.length).toBeGreaterThan(faults.length / 2);
  expect(kept.length).toBeLessThan(faults.length);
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
    target: { kind: 'builtin', defect: 'early-snapshot' },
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
  const { exitCode, stdout, stderr } = await zooquake(args, { cwd: scratchFolder() });
  expect(jsonLines(stdout)).toMatchObject([{ verdict: 'valid' }, { verdict: 'valid' }]);
  expect(stderr).toMatch(/^valid: a hunt on .* 2 rounds/m);
  expect(exitCode).toBe(0);
});
