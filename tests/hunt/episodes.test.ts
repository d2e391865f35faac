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

test("a run's second episode has a node truncate its log", async () => {
  const context = { timing: timingOf(DEFAULT_SETTINGS), nodes: [1, 2, 3], turn: 1 };
  const episode = protocol.plan({ ...context, random: new Random(1) });
  expect(episode.moves.slice(0, 4).map((move) => move.do)).toEqual(['leave', 'hush', 'wait', 'return']);
  expect((await play(episode)).during('catch-up')).toContainEqual(expect.objectContaining({ how: 'TRUNC' }));
});

test('a node that cannot join is found as its episode ends, before anything takes it in', async () => {
  // It stands in for a bug: the node stays cut off after the fault has ended, until the load does.
  const strike = async (_, { cluster }) => {
    cluster.links.refuse({ from: 1 });
    cluster.links.refuse({ to: 1 });
    return { nodes: [1], heal: async () => ({ landed: true, evidence: '' }) };
  };
  const lasting = { name: 'lasting', summary: '', plan: () => ({ durationMs: 0 }), strike };
  const episode = { order: [2, 3, 1], durationMs: 0, moves: [{ do: 'elect', who: 'leader' }] };
  const faults = [
    { atMs: 100, nemesis: 'lasting', fault: { durationMs: 0 } },
    { atMs: 500, nemesis: 'protocol', fault: episode },
  ];
  const test = { workload: 'register', rate: 10, timeLimitMs: 40_000, schedule: { faults } };
  const { result, history } = await simulate({ ...test, nemeses: [lasting, 'protocol'] });
  expect(result.anomalies).toMatchObject([{ type: 'no-recovery', nodes: [1] }]);
  expect(notesOf(history, 'recovery')[0].index).toBeLessThan(history.faults[1].completed);
});

test('a follower that is dropped for its blocked log is noted to have owed an ACK', async () => {
  const blocked = {
    do: 'leave',
    who: 'follower',
    how: 'cut-off',
    after: { handicap: 'unlogged', ms: 1500, writes: 3 },
  };
  const { during, victim } = await play([blocked]);
  expect(during('unacknowledged')).toMatchObject([{ node: victim }]);
  expect((await play([leave('follower', 'cut-off')])).during('unacknowledged')).toEqual([]);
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
