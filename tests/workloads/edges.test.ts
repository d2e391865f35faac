import { expect, test } from 'vitest';
import { judgeRun } from '../../runs/check-run.js';
import { expectValid, simulate } from './support.js';

const run = await simulate({ workload: 'edges', concurrency: 2, rate: 30 });

/** The messages that the run gets once `lie` has changed each call that it suits. */
function messagesAfter(suits, lie) {
  const calls = run.history.calls.map((call) => (suits(call) ? { ...call, ...lie(call) } : call));
  return judgeRun(run.plan, { ...run.history, calls }).anomalies.map(({ message }) => message);
}

const answered = (name) => (call) => call.f === name && call.type === 'ok';
const refused = (error) => (call) => call.error === error;
const saying = (fields) => (call) => ({ value: { ...call.value, ...fields(call.value) } });
const granted = ({ value }) => ({ type: 'ok', error: undefined, value: { ...value, created: value.path } });

test('our server is valid', () => expectValid(run.result));

test.each([
  ['a name is missing from a listing', answered('getChildNames'), saying(() => ({ children: [] })), /disagreed/],
  [
    'a count is one too high',
    answered('getAllChildrenNumber'),
    saying(({ count }) => ({ count: count + 1 })),
    /disagreed/,
  ],
  ['an ephemeral node is not listed', answered('getEphemerals'), saying(() => ({ paths: [] })), /disagreed/],
  [
    "another's ephemeral node is listed",
    answered('getEphemerals'),
    saying(({ prefix, paths }) => ({ paths: [...paths, `${prefix}/foreign`] })),
    /disagreed/,
  ],
  [
    'a create2 gives a wrong Stat',
    ({ f, value }) => f === 'create' && value.stat,
    saying(({ stat }) => ({ stat: { ...stat, version: 1 } })),
    /version/,
  ],
  ['a bad path is taken', (call) => refused('BadArguments')(call) && call.value.mode !== 'ttl', granted, /malformed/],
  ['a TTL of 0 or less is taken', ({ value }) => value.ttlMs <= 0, granted, /malformed/],
  [
    'a watch that is set is not found',
    answered('removeWatches'),
    () => ({ type: 'fail', error: 'NoWatcher' }),
    /got NoWatcher/,
  ],
  [
    'a persistent watch is taken for one on data',
    ({ f, value, error }) => f === 'checkWatches' && value.type === 'persistent' && error === 'NoWatcher',
    granted,
    /had no such watch/,
  ],
  ['a watch that has fired is found', refused('NoWatcher'), granted, /had no such watch/],
  [
    'a connection that its session has left is served',
    ({ f, value }) => f === 'create' && value.path.endsWith('/late'),
    (call) => ({ ...granted(call), zxid: '0x1ffffffff' }),
    /its session had moved/,
  ],
])('it is found when %s', (_, suits, lie, message) => {
  expect(messagesAfter(suits, lie)).toContainEqual(expect.stringMatching(message));
});

test('the tree stays bounded', () => {
  const { entries } = run.history.notes.findLast(({ f }) => f === 'replica').value;
  expect(entries.filter(({ path }) => /^\/edges\/[^/]+$/.test(path))).toHaveLength(8);
});
