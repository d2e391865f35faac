import { describe, expect, test } from 'vitest';
import { lockChecker } from '../../checkers/workloads/lock.js';
import { bankChecker, listAppendChecker } from '../../checkers/workloads/transactions.js';
import { findWorkload } from '../../runs/context.js';
import { simulate, typesOf } from './support.js';

/** Operations follow one another, but one with `overlaps` was invoked before all others. */
function found(checker, operations) {
  const calls = operations.map(({ overlaps, ...operation }, at) => ({
    workload: checker.name,
    process: at,
    type: 'ok',
    invoked: overlaps ? at : 100 + 2 * at,
    completed: 101 + 2 * at,
    input: operation.value,
    ...operation,
  }));
  const history = { calls: [], faults: [], notes: [], operations: calls.sort((a, b) => a.invoked - b.invoked) };
  return typesOf(checker.check(history));
}

const overlapping = (...operations) => operations.map((operation) => ({ ...operation, overlaps: true }));
const failed = (operation) => ({ ...operation, type: 'fail' });
const unanswered = (operation) => ({ ...operation, type: 'info' });

describe('lock', () => {
  const holder = (session, token, lock = 'queue') => ({
    acquire: { f: 'acquire', value: { lock, session, token } },
    write: (version) => ({ f: 'write', value: { lock, session, token, version } }),
  });
  // As text, 0x9 would sort after 0x10.
  const [old, next] = [holder('0xa', '0x9'), holder('0xb', '0x10')];

  test.each([
    {
      breach: 'a write is sent after the lock has passed on',
      wrong: [old.acquire, next.acquire, old.write(1)],
      legal: [old.acquire, next.acquire, ...overlapping(old.write(1))],
    },
    {
      breach: 'such a write succeeds',
      wrong: [old.acquire, next.acquire, next.write(1), old.write(2)],
      legal: [old.acquire, next.acquire, next.write(1), failed(old.write()), unanswered(old.write())],
    },
    {
      breach: 'a token falls among concurrent writes',
      wrong: overlapping(old.write(2), next.write(1)),
      legal: overlapping(next.write(2), old.write(1)),
    },
    {
      breach: 'two sessions write with one token',
      wrong: [old.write(1), holder('0xb', '0x9').write(2)],
      legal: [old.write(1), old.write(2), holder('0xb', '0x9', 'election').write(1)],
    },
    {
      breach: 'a holder that learnt late of its turn writes',
      wrong: [next.acquire, old.acquire, old.write(1)],
      legal: [next.acquire, old.acquire, next.write(1)],
    },
  ])('two-lock-holders when $breach', ({ wrong, legal }) => {
    expect(found(lockChecker, wrong)).toEqual(['two-lock-holders']);
    expect(found(lockChecker, legal)).toEqual([]);
  });
});

describe('bank', () => {
  const read = (...value) => ({ f: 'read', input: { total: 10 }, value });

  test.each([
    { type: 'wrong-total', wrong: [read(5, 4)], legal: [failed(read(5, 4)), read(6, 4), read(5, 5)] },
    { type: 'negative-balance', wrong: [read(11, -1)], legal: [read(10, 0)] },
    { type: 'nil-balance', wrong: [read(10, null)], legal: [unanswered(read(10, null)), read(10, 0)] },
  ])('$type', ({ type, wrong, legal }) => {
    expect(found(bankChecker, wrong)).toEqual([type]);
    expect(found(bankChecker, legal)).toEqual([]);
  });
});

describe('list-append', () => {
  /** `x+1` appends 1 to x, and `x=12` reads the list [1, 2] from it. */
  const txn = (text) => ({
    f: 'txn',
    value: text.split(' ').map(([key, f, ...rest]) => (f === '+' ? ['append', key, rest[0]] : ['r', key, rest])),
  });
  const atOnce = (...texts) => overlapping(...texts.map(txn));

  test.each([
    { type: 'garbage-read', wrong: atOnce('x=1'), legal: [unanswered(txn('x+1')), txn('x=1')] },
    { type: 'future-read', wrong: atOnce('x=1 x+1'), legal: atOnce('x+1 x=1') },
    { type: 'duplicate-elements', wrong: atOnce('x+1', 'x=11'), legal: atOnce('x+1 y+1', 'x=1 y=1') },
    { type: 'internal', wrong: atOnce('x+1 x='), legal: atOnce('x= x+1') },
    {
      type: 'incompatible-order',
      wrong: atOnce('x+1', 'x+2', 'x=12', 'x=21'),
      legal: atOnce('x+1', 'x+2', 'x=2', 'x=21'),
    },
    { type: 'lost-update', wrong: atOnce('x= x+1', 'x= x+2'), legal: atOnce('x= x+1', 'x=1 x+2') },
    { type: 'G0', wrong: atOnce('x+1 y+1', 'x+2 y+2', 'x=12 y=21'), legal: atOnce('x+1 y+1', 'x+2 y+2', 'x=21 y=21') },
    { type: 'G1a', wrong: [failed(txn('x+1')), txn('x=1')], legal: [failed(txn('x+1')), txn('x=')] },
    { type: 'G1b', wrong: atOnce('x+1 x+2', 'x=1'), legal: atOnce('x+1', 'x+2', 'x=1') },
    { type: 'G1c', wrong: atOnce('x+1 y=1', 'y+1 x=1'), legal: atOnce('x+1 y=', 'y+1 x=1') },
    { type: 'G-single', wrong: atOnce('x+1 y+1', 'x=1 y='), legal: atOnce('x+1 y+1', 'x= y=') },
    {
      type: 'G-nonadjacent',
      wrong: atOnce('x+1', 'y+1', 'x=1 y=', 'x= y=1'),
      legal: atOnce('x+1', 'y+1', 'x=1 y=', 'x=1 y=1'),
    },
    { type: 'G2-item', wrong: atOnce('x= y+1', 'y= x+1'), legal: atOnce('x= y+1', 'y=1 x+1') },
    {
      type: 'G-single-realtime',
      wrong: [txn('x+1'), txn('x='), txn('x=1')],
      legal: [...atOnce('x+1', 'x='), txn('x=1')],
    },
  ])('$type', ({ type, wrong, legal }) => {
    expect(found(listAppendChecker, wrong)).toContain(type);
    expect(found(listAppendChecker, legal)).toEqual([]);
  });
});

test("a checker leaves alone another workload's operations, and has no doubt where its own did not run", () => {
  const operations = [
    { workload: 'other', process: 0, type: 'ok', f: 'read', input: 1, value: 1, invoked: 0, completed: 1 },
  ];
  for (const checker of [bankChecker, listAppendChecker, lockChecker]) {
    const { anomalies, doubts = [] } = checker.check({ calls: [], faults: [], notes: [], operations });
    expect([...anomalies, ...doubts]).toEqual([]);
  }
});

describe('what a workload records lets its own checker catch a fault that no single reply shows', () => {
  /** The server is sound. `tamper` stands between it and the workload, and breaks the promise that the workload tests. */
  function tampered(name, tamper) {
    const workload = findWorkload(name);
    const worker = (context) => {
      const newClient = () => {
        const client = context.newClient();
        const send = client.send.bind(client);
        return Object.assign(client, { send: (f, args) => tamper(send, f, args) ?? send(f, args) });
      };
      return workload.worker({ ...context, newClient });
    };
    return { ...workload, worker };
  }

  const withSteps = (change) => (send, f, args) => (f === 'multi' ? send(f, { steps: change(args.steps) }) : undefined);
  const hidingRivals = (send, f, args) =>
    f === 'getChildren'
      ? send(f, args).then((listing) => ({ ...listing, value: { children: listing.value.children.slice(-1) } }))
      : undefined;

  test.each([
    ['bank', 'a multi loses its last step', withSteps((steps) => steps.slice(0, -1)), 'wrong-total'],
    [
      'list-append',
      'a multi ignores versions',
      withSteps((steps) => steps.map((step) => ({ ...step, version: -1 }))),
      'incompatible-order',
    ],
    ['lock', 'a listing hides rivals', hidingRivals, 'two-lock-holders'],
  ])('%s, when %s', async (name, _, tamper, type) => {
    const { result } = await simulate({ workload: tampered(name, tamper), rate: 400, timeLimitMs: 1500 });
    expect(typesOf(result)).toContain(type);
    expect(result.checkers.filter(({ verdict }) => verdict === 'invalid').map(({ name }) => name)).toEqual([name]);
  });
});
