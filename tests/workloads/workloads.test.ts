import { describe, expect, test } from 'vitest';
import { Random } from '../../harness/random.js';
import { notesOf } from '../../history/history.js';
import { findWorkload } from '../../runs/context.js';
import { timingOf } from '../../systems/zookeeper/settings.js';
import { capabilitiesOf } from '../../systems/zookeeper/targets/releases.js';
import { DEFAULT_WORKLOAD, workloads } from '../../workloads/index.js';
import { expectValid, figuresOf, simulate } from './support.js';

const PARTS = workloads
  .map(({ name }) => name)
  .filter((name) => !['mixed', 'churn', 'quota', 'races', 'contract', 'compatibility'].includes(name));
const kindsOf = (history) => Object.keys(notesOf(history, 'tally')[0].value.operations);
const partsOf = (history) => [...new Set(kindsOf(history).map((kind) => kind.split('/')[0]))];

test.each(PARTS)('%s is valid under faults, with at least 90% of replies checked exactly', async (workload) => {
  const { result } = await simulate({ workload, nemeses: ['all'], rate: 150, timeLimitMs: 6000 });
  expectValid(result);
  expect(figuresOf(result, 'order').percentExact).toBeGreaterThanOrEqual(90);
});

test('edges is valid on one node, where a session has nowhere else to go', async () => {
  expectValid((await simulate({ workload: 'edges', nodes: 1 })).result);
});

test('a fault that is due while no node serves waits until one does', async () => {
  const fault = { aim: { at: 'all', order: [1, 2, 3] }, durationMs: 100 };
  const faults = [1000, 1101].map((atMs) => ({ atMs, nemesis: 'power-loss', fault }));
  const { history } = await simulate({
    workload: 'set',
    nemeses: ['power-loss'],
    timeLimitMs: 6000,
    schedule: { faults },
  });
  const [first, second] = history.faults;
  const between = history.calls.filter(
    ({ invoked, completed }) => first.completed < invoked && completed < second.invoked,
  );
  expect(between.some(({ f, type }) => f === 'create' && type === 'ok')).toBe(true);
});

test('races is valid under faults, and sends creates behind closes', async () => {
  const { history, result } = await simulate({ workload: 'races', nemeses: ['all'], rate: 60, timeLimitMs: 6000 });
  expectValid(result);
  const closes = new Map(history.calls.filter(({ f }) => f === 'close').map((close) => [close.process, close.invoked]));
  const behind = history.calls.filter(({ process, invoked }) => invoked > closes.get(process));
  expect([...new Set(behind.map(({ f }) => f))]).toEqual(['create']);
});

describe('mixed', () => {
  test('is the default, runs every part, and is judged by their checkers', async () => {
    const { history, result } = await simulate({ nemeses: ['all'], timeLimitMs: 10_000 });
    expect(DEFAULT_WORKLOAD).toBe('mixed');
    expectValid(result);
    expect(partsOf(history)).toEqual(PARTS);
    expect(figuresOf(result, 'bank').reads).toBeGreaterThan(0);
    expect(figuresOf(result, 'list-append').transactions).toBeGreaterThan(0);
    expect(figuresOf(result, 'lock').tenures).toBeGreaterThan(0);
    expect(figuresOf(result, 'watches').events).toBeGreaterThan(0);
  });

  test.each([1, 7])('runs every part with only %i workers', async (concurrency) => {
    const { history, result } = await simulate({ concurrency, rate: 200 });
    expectValid(result);
    expect(partsOf(history)).toEqual(PARTS);
  });

  test('does its job within seconds where a tick lasts two', async () => {
    expectValid((await simulate({ settings: { tickTime: '2000' }, timeLimitMs: 4000 })).result);
  });

  test('is unknown when it had no time for some kind of operation', async () => {
    const { result } = await simulate({ timeLimitMs: 100 });
    expect(result.verdict).toBe('unknown');
    expect(result.doubts.map(({ cause }) => cause)).toContainEqual(
      expect.stringContaining('never succeeded in 0 tries'),
    );
  });

  test.each([
    ['3.3.6', ['multi', 'multiRead', 'addWatch', 'ttl']],
    ['3.4.14', ['multiRead', 'addWatch', 'ttl']],
    ['3.5.10', ['multiRead', 'addWatch']],
    ['3.9.6', []],
  ])('sends all that %s supports, and nothing else', async (release, unsupported) => {
    const { history, result } = await simulate({ capabilities: capabilitiesOf(release) });
    const sent = new Set(history.calls.flatMap(({ f, value }) => [f, value.mode]));
    expect(['multi', 'multiRead', 'addWatch', 'ttl'].filter((request) => !sent.has(request))).toEqual(unsupported);
    expectValid(result);
  });

  test('makes the same requests when its operations are replayed from JSON', async () => {
    const operations = [];
    const original = await simulate({ timeLimitMs: 2000, onOperation: (operation) => operations.push(operation) });
    const schedule = JSON.parse(JSON.stringify({ operations, faults: [] }));
    expect(schedule.operations).toEqual(operations);
    const replayed = await simulate({ timeLimitMs: 2000, schedule });
    const requestsOf = ({ history }) => history.calls.map(({ f, value, type }) => [f, value.path, value.data, type]);
    expect(requestsOf(replayed)).toEqual(requestsOf(original));
  });

  test('raises no alarm when most of its operations are cut, and the rest go to one worker', async () => {
    const operations = [];
    await simulate({ onOperation: (operation) => operations.push(operation) });
    const kept = operations.filter((_, at) => at % 3 === 0).map((operation) => ({ ...operation, worker: 0 }));
    const { result } = await simulate({ schedule: { operations: kept, faults: [] } });
    expect(result.anomalies).toEqual([]);
    expect(result.operations.ok).toBeGreaterThan(kept.length);
  });
});

test.each([...PARTS, 'races', 'compatibility'])('%s gives each kind of operation first, and no value twice', (name) => {
  const generator = findWorkload(name).generator({
    capabilities: capabilitiesOf('3.9.6'),
    timing: timingOf({}),
    nodes: [1],
  });
  const values = new Set();
  for (const worker of [0, 1, 2]) {
    const steps = generator({ random: new Random(worker), worker, workers: 3, now: () => 0 })[Symbol.iterator]();
    const items = Array.from({ length: 100 }, () => steps.next().value.item);
    expect(
      items
        .slice(0, generator.kinds.length)
        .map(({ f }) => f)
        .sort(),
    ).toEqual(generator.kinds.toSorted());
    for (const { value } of items) values.add(value);
  }
  expect(values.size).toBe(300);
});

test('both lock recipes replace a holder that dies', async () => {
  const { history } = await simulate({ workload: 'lock', concurrency: 3, timeLimitMs: 15_000 });
  const closed = new Set(history.calls.filter(({ f }) => f === 'close').map(({ session }) => session));
  const released = new Set(
    history.calls.filter(({ f }) => f === 'delete').map(({ value }) => Number(value.path.slice(-10))),
  );
  for (const lock of ['queue', 'election']) {
    const writes = history.operations.filter(
      ({ f, type, value }) => f === 'write' && type === 'ok' && value.lock === lock,
    );
    const isDead = ({ session, token }) => !closed.has(session) && !released.has(Number(token));
    const takeovers = writes.filter(
      ({ value }, at) => at > 0 && value.token !== writes[at - 1].value.token && isDead(writes[at - 1].value),
    );
    expect(takeovers.length, lock).toBeGreaterThan(0);
  }
});

test('a long run removes the folders of its old rounds', async () => {
  const { history, result } = await simulate({
    workload: 'register',
    concurrency: 2,
    rate: 2,
    timeLimitMs: 240_000,
    nodes: 1,
  });
  expectValid(result);
  const { entries } = notesOf(history, 'replica').at(-1).value;
  expect(entries.filter(({ path }) => /^\/register\/\d+$/.test(path))).toHaveLength(60);
});
