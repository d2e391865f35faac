import { expect, test } from 'vitest';
import { Random } from '../../harness/random.js';
import { notesOf } from '../../history/history.js';
import { protocol } from '../../nemesis/zookeeper/protocol/index.js';
import { DEFAULT_SETTINGS, timingOf } from '../../systems/zookeeper/settings.js';
import { simulate } from '../support/runs.js';

const leave = (who, how, handicap) => ({ do: 'leave', who, how, after: handicap && { handicap, ms: 300, writes: 3 } });
const back = (trap) => ({ do: 'return', which: 'first', trap });
const LOOK = { do: 'look' };

async function play(episode, { verdict = 'valid', ...options } = {}) {
  const fault = { order: [1, 2, 3], durationMs: 0, ...(Array.isArray(episode) ? { moves: episode } : episode) };
  const { history, result } = await simulate({
    workload: 'register',
    concurrency: 3,
    rate: 40,
    nemeses: ['protocol'],
    timeLimitMs: 3000,
    schedule: { faults: [{ atMs: 500, nemesis: 'protocol', fault }] },
    ...options,
  });
  expect(result.verdict).toBe(verdict);
  const [played] = history.faults;
  const during = (name) =>
    notesOf(history, name)
      .filter(({ index }) => played.invoked < index && index < played.completed)
      .map(({ value }) => value);
  return { fault: played, during, victim: played.nodes[0], result };
}

test('a trap cuts at the packet that it names, after those that it skips', async () => {
  const trap = { packets: ['PROPOSAL'], skip: 2, effect: 'cut', afterMs: 0, blow: 'none' };
  const { during, victim } = await play([
    leave('follower', 'cut-off'),
    { do: 'write', count: 5, bytes: 0 },
    back(trap),
  ]);
  expect(during('packet').filter(({ packet }) => packet === 'PROPOSAL')).toMatchObject([{ to: victim, fate: 'cut' }]);
  expect(during('node')).toEqual([]);
});

test('the plot that release 0.1.0 stored still has a node sent a snapshot, and crashed at the file operation', async () => {
  const trap = { file: 'epoch', operation: 'rename', skip: 1, effect: 'crash-before', afterMs: 0, blow: 'none' };
  const plot = { departure: 'crash', awayMs: 300, newEpoch: true, farBehind: true, bystander: 'stays', traps: [trap] };
  const { during, fault } = await play({ ...plot, sequel: 'none', sequelAfterMs: 1 });
  expect(during('packet').map(({ packet }) => packet)).toContain('SNAP');
  expect(during('node').map(({ state }) => state)).toEqual(['killed', 'started', 'crashed', 'started']);
  expect(fault.evidence).toContain('crashed before rename 2 of its epoch');
});

test('a node that has just caught up is made the leader, with no restart', async () => {
  const { during, victim } = await play([
    leave('follower', 'cut-off'),
    back(),
    leave('leader', 'cut-off', 'heard-by-one'),
    LOOK,
  ]);
  expect(during('role')).toContainEqual({ node: victim, role: 'leader' });
  expect(during('node')).toEqual([]);
});

test('a leader that wrote alone is told to truncate', async () => {
  const { during, victim } = await play([leave('leader', 'cut-off', 'unheard'), { do: 'wait', ms: 100 }]);
  expect(during('catch-up')).toContainEqual(expect.objectContaining({ node: victim, how: 'TRUNC' }));
});

test('a trap that the recovery never comes to is not claimed', async () => {
  const trap = { file: 'snapshot', operation: 'open', skip: 0, effect: 'crash-after', afterMs: 0, blow: 'none' };
  expect((await play([{ do: 'trap', who: 'follower', trap }], { verdict: 'unknown' })).fault.landed).toBe(false);
});

test('an episode that has left no quorum waits for nothing', async () => {
  const trap = { packets: ['UPTODATE'], skip: 0, effect: 'pass', afterMs: 0, blow: 'kill' };
  const { fault } = await play([leave('all', 'crash'), back(trap), LOOK, { do: 'elect', who: 'leader' }]);
  expect(fault.evidence).toMatch(/^killed nodes 1, 2, 3; let node \d back$/);
  expect(fault.completedAt - fault.invokedAt).toBeLessThan(2e9);
});

test('a replica that recovered wrongly is caught before a snapshot mends it', async () => {
  const wrong = [leave('leader', 'cut-off', 'unheard'), { do: 'wait', ms: 100 }, back(), LOOK];
  const mended = [leave('recovered', 'cut-off'), { do: 'write', count: 510, bytes: 0 }, back()];
  const target = { kind: 'builtin', defect: 'skipped-truncation' };
  const { during, result } = await play([...wrong, ...mended], { target, verdict: 'invalid' });
  expect(result.anomalies.map(({ type }) => type)).toContain('diverged-replica');
  expect(during('replica').map(({ atRest }) => atRest)).toEqual([true, true, true]);
});

test('a correct recovery has no whole trees read', async () => {
  const { during } = await play([leave('leader', 'cut-off', 'unheard'), { do: 'wait', ms: 100 }, back(), LOOK]);
  expect(during('replica')).toEqual([]);
});

test.each([1, 3, 5])('our server is valid under random episodes on %i nodes', async (nodes) => {
  const { result } = await simulate({
    workload: 'ephemeral',
    nemeses: ['protocol'],
    nodes,
    rate: 40,
    timeLimitMs: 10_000,
  });
  expect(result).toMatchObject({ verdict: 'valid' });
});

test('overtime lets the operations succeed that an episode kept from it', async () => {
  const fault = { order: [1, 2, 3], durationMs: 0, moves: [{ do: 'hush' }, { do: 'wait', ms: 1500 }] };
  const schedule = { faults: [{ atMs: 0, nemesis: 'protocol', fault }] };
  const options = { workload: 'tree', nemeses: ['protocol'], concurrency: 2, timeLimitMs: 1000, schedule };
  const { result } = await simulate(options);
  expect(result.doubts.filter(({ cause }) => cause.includes('never succeeded'))).toEqual([]);
});

test('every variant of an episode is smaller, so that shrinking ends', () => {
  const context = { random: new Random(1), timing: timingOf(DEFAULT_SETTINGS), nodes: [1, 2, 3] };
  for (const episode of Array.from({ length: 50 }, () => protocol.plan(context))) {
    const sizes = protocol.simplify(episode).map((variant) => JSON.stringify(variant).length);
    expect(Math.max(0, ...sizes)).toBeLessThan(JSON.stringify(episode).length);
  }
});
