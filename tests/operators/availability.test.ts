import { expect, test } from 'vitest';
import { outageChecker } from '../../checkers/zookeeper/availability/index.js';
import { requestCoverageChecker } from '../../checkers/zookeeper/coverage.js';
import { notesOf } from '../../history/history.js';
import { runTest } from '../../runs/run.js';
import { scratchFolder } from '../support/cli.js';
import { simulate, typesOf } from '../support/runs.js';

const order = [1, 2, 3];
const leaderCutOff = { nemesis: 'partition', fault: { shape: 'leader', order, silent: true, durationMs: 4000 } };
const allPaused = { nemesis: 'pause', fault: { aim: { at: 'all', order }, durationMs: 1500 } };
const allKilled = { nemesis: 'kill', fault: { aim: { at: 'all', order }, durationMs: 6000 } };
const followerKilled = { nemesis: 'kill', fault: { aim: { at: 'follower', order }, durationMs: 3000 } };

/** One fault in a run whose followers give up on a silent leader after 2 s. */
function under(fault, options = {}) {
  const schedule = { faults: [{ atMs: 1000, ...fault }] };
  return simulate({ workload: 'register', nemeses: [fault.nemesis], timeLimitMs: 9000, schedule, ...options });
}

test.each([
  ['a silent leader, until it is replaced', leaderCutOff, 1800, 3200],
  ['the death of all nodes, until they are back', allKilled, 6000, 7500],
  ['the death of a follower, not at all', followerKilled, 0, 0],
])('writes are unavailable after %s', async (_, fault, least, most) => {
  const { result } = await under(fault);
  expect(result.availability).toMatchObject([{ name: fault.nemesis }]);
  expect(result.availability[0].unavailableMs).toBeGreaterThanOrEqual(least);
  expect(result.availability[0].unavailableMs).toBeLessThanOrEqual(most);
});

test('an outage counts though it is far shorter than a tick', async () => {
  const brief = { nemesis: 'pause', fault: { aim: { at: 'all', order }, durationMs: 600 } };
  const { result } = await under(brief, { settings: { tickTime: '2000' } });
  expect(result.longestOutageMs).toBeGreaterThan(500);
  expect(result.availability[0].unavailableMs).toBe(result.longestOutageMs);
});

test('long-outage fires past the limit, and not within it', async () => {
  const run = await under(leaderCutOff, { maxOutageMs: 1500 });
  expect(typesOf(run)).toEqual(['long-outage']);
  expect(outageChecker(3500).check(run.history)).toEqual({ anomalies: [], doubts: [] });
});

test.each([
  ['no quorum is running', allKilled, {}],
  ['every node is paused', allPaused, {}],
  ['the only client is mostly idle, or waits on a dead node', followerKilled, { concurrency: 1, rate: 2 }],
])('a gap is no long-outage while %s', async (_, fault, options) => {
  expect(typesOf(await under(fault, { maxOutageMs: 1200, ...options }))).toEqual([]);
});

test('a long outage is only a doubt if the harness stalled through it', async () => {
  const { history, result } = await under(leaderCutOff, { maxOutageMs: 1500 });
  const end = history.calls.find(({ completed }) => completed === result.anomalies[0].events.at(-1));
  const notes = [...history.notes, { f: 'stall', time: end.completedAt, value: { ms: 1500 } }];
  expect(outageChecker(1500).check({ ...history, notes })).toMatchObject({ anomalies: [], doubts: [{}] });
});

test('an outage that spans two faults is one figure', async () => {
  const faults = [
    { atMs: 1000, ...allKilled },
    { atMs: 3000, nemesis: 'partition', fault: { ...leaderCutOff.fault, shape: 'one', durationMs: 500 } },
  ];
  const { result } = await under(allKilled, { nemeses: ['kill', 'partition'], schedule: { faults } });
  expect(result.longestOutageMs).toBeGreaterThan(6000);
  expect(result.availability.map(({ unavailableMs }) => unavailableMs)).toEqual([
    result.longestOutageMs,
    result.longestOutageMs,
  ]);
});

test('sessions are lost to a fault that outlasts them, and not where their clients could have moved', async () => {
  const cost = async (fault, workload = 'ephemeral') => (await under(fault, { workload })).result.availability[0];
  const lost = async (fault) => (await cost(fault)).sessionsLost;
  const cutOff = await cost(
    {
      nemesis: 'client-partition',
      fault: { aim: { at: 'all', order }, how: 'reset', durationMs: 5000 },
    },
    'set',
  );
  expect(cutOff).toMatchObject({ sessionsLost: 10, lostTimeoutMs: 4000 });
  expect(await lost({ nemesis: 'pause', fault: { aim: { at: 'follower', order }, durationMs: 3000 } })).toBe(0);
  expect(
    await lost({ nemesis: 'clock', fault: { aim: { at: 'all', order }, setting: { offsetMs: 5 }, durationMs: 3000 } }),
  ).toBe(0);
});

test('an interrupt ends a preload that would take minutes', async () => {
  const interrupt = new AbortController();
  const onEvent = ({ f, type, value }) =>
    f === 'connect' && type === 'invoke' && value.timeoutMs === 60_000 && interrupt.abort();
  const options = { runtime: 'simulation', seed: 1, preload: 5_000_000, store: scratchFolder() };
  const { result } = await runTest({ ...options, signal: interrupt.signal, observer: { onEvent } });
  expect([interrupt.signal.aborted, result.verdict]).toEqual([true, 'unknown']);
});

test('preloaded nodes are read back from every replica, and their loss is a lost write', async () => {
  const blackout = { atMs: 0, nemesis: 'power-loss', fault: { aim: { at: 'all', order }, durationMs: 100 } };
  const options = { preload: 1200, timeLimitMs: 3000, schedule: { faults: [blackout] } };
  const sound = await under(blackout, options);
  expect(sound.result.verdict).toBe('valid');
  expect(notesOf(sound.history, 'preload').map(({ value }) => [value.written, value.lost])).toEqual(
    Array(6).fill([1200, 0]),
  );

  // No fault of ours may take what was there before the load.
  const amnesia = {
    name: 'amnesia',
    async strike(_, { cluster }) {
      for (const node of cluster.nodes) await cluster.kill(node);
      for (const node of cluster.nodes) await cluster.data.wipe(node);
      for (const node of cluster.nodes) await cluster.start(node);
      return { nodes: cluster.nodes, heal: async () => ({ landed: true, evidence: 'all were wiped' }) };
    },
  };
  const schedule = { faults: [{ ...blackout, nemesis: 'amnesia' }] };
  const careless = await under(blackout, { ...options, nemeses: [amnesia], schedule });
  expect(careless.result.checkers).toContainEqual(expect.objectContaining({ name: 'preload', verdict: 'invalid' }));
});

test('the time in which the last fault ends, with nobody trying to write, is no outage', async () => {
  const traps = [{ packets: ['UPTODATE'], skip: 0, effect: 'hold', afterMs: 2500, blow: 'none' }];
  const fault = { order, departure: 'cut-off', awayMs: 2000, bystander: 'stays', traps, sequel: 'none', durationMs: 0 };
  const run = await under({ nemesis: 'protocol', fault }, { maxOutageMs: 1000, timeLimitMs: 1300 });
  expect(typesOf(run)).toEqual([]);
  expect(run.result.availability[0].unavailableMs).toBe(0);
});

test.each(['final', 'restarted'])('a run with no %s reading of the replicas is unknown', async (occasion) => {
  const { history, result } = await under(followerKilled, { timeLimitMs: 3000 });
  expect(result.verdict).toBe('valid');
  const notes = history.notes.filter(({ f, value }) => f !== 'replica' || value.occasion !== occasion);
  expect(requestCoverageChecker.check({ ...history, notes }).doubts).toMatchObject([
    { cause: expect.stringContaining('never all read') },
  ]);
});
