import { expect, onTestFinished, test } from 'vitest';
import { ERRORS } from '../../protocol/codes.js';
import { server } from '../server/support/fixtures.js';
import { testAt } from './connect-support.js';
import { lyingProxy } from './lying-proxy.js';
import { expectValid, typesOf } from './support.js';

const TICK_MS = 200;
const isReading = ({ timeoutMs }) => timeoutMs === 100 * TICK_MS;

/** Tells a lie about every third successful reply of this kind to the workload. */
function sometimes(op, lie, suits = (reply) => !isReading(reply) && reply.error === 0) {
  let count = 0;
  return (reply) => reply.op === op && suits(reply) && ++count % 3 === 0 && lie(reply);
}
const inReadings = (op, lie) => (reply) => isReading(reply) && reply.op === op && reply.error === 0 && lie(reply);
const refusing = (name) => (reply) => reply.with({ error: ERRORS[name] });
const withInt = (bytes, at, value) => {
  const copy = Buffer.from(bytes);
  copy.writeInt32BE(value, at);
  return [copy];
};
const hasBeenSet = (reply) => !isReading(reply) && reply.body?.stat.version > 0;

const LIES = [
  ['cuts bytes off', 'protocol-error', 'register', sometimes('getData', ({ bytes }) => [bytes.subarray(0, -10)])],
  [
    'adds bytes',
    'protocol-error',
    'register',
    sometimes('setData', ({ bytes }) => [Buffer.concat([bytes, Buffer.of(7)])]),
  ],
  [
    'adds bytes to an error',
    'protocol-error',
    'register',
    sometimes(
      'create',
      ({ bytes }) => [Buffer.concat([bytes, Buffer.of(7)])],
      ({ error }) => error !== 0,
    ),
  ],
  [
    'answers an xid that was never sent',
    'protocol-error',
    'register',
    sometimes('getData', (reply) => reply.with({ xid: 999_999 })),
  ],
  ['answers twice', 'protocol-error', 'register', sometimes('getData', ({ bytes }) => [bytes, bytes])],
  [
    'answers a ping that was never sent',
    'protocol-error',
    'register',
    sometimes('sync', (reply) => [...reply.with({ xid: -2, error: -112 }), reply.bytes]),
  ],
  ['gives a multi no results', 'protocol-error', 'bank', sometimes('multi', (reply) => reply.saying({ results: [] }))],
  [
    'gives a check the result of a delete',
    'protocol-error',
    'register',
    sometimes('multi', (reply) => reply.saying({ results: [{ op: 'delete' }] })),
  ],
  [
    'gives a multiRead a result too few',
    'protocol-error',
    'bank',
    sometimes('multiRead', (reply) => reply.saying({ results: reply.body.results.slice(1) })),
  ],
  ['syncs another path', 'protocol-error', 'register', sometimes('sync', (reply) => reply.saying({ path: '/' }))],
  [
    'creates outside the root',
    'protocol-error',
    'set',
    sometimes('create', (reply) => reply.saying({ path: reply.body.path.replace('zooquake', 'zooquack') })),
  ],
  ['sends an event of no type', 'protocol-error', 'watch', sometimes('event', ({ bytes }) => withInt(bytes, 16, 9))],
  [
    'sends an event in another state',
    'protocol-error',
    'watch',
    sometimes('event', ({ bytes }) => withInt(bytes, 20, 0)),
  ],
  [
    'fails reads with DataInconsistency',
    'wrong-reply',
    'register',
    sometimes('getData', refusing('DataInconsistency')),
  ],
  ['fails reads with BadVersion', 'wrong-reply', 'register', sometimes('getData', refusing('BadVersion'))],
  ['refuses writes with BadArguments', 'wrong-reply', 'register', sometimes('setData', refusing('BadArguments'))],
  ['answers writes with SystemError', 'wrong-reply', 'register', sometimes('setData', refusing('SystemError'))],
  [
    'says that a session which stayed has moved',
    'wrong-reply',
    'register',
    sometimes('setData', refusing('SessionMoved')),
  ],
  ['calls a live session expired', 'wrong-reply', 'register', sometimes('getData', refusing('SessionExpired'))],
  [
    'refuses a sequential create with NodeExists',
    'wrong-reply',
    'ephemeral',
    sometimes('create', refusing('NodeExists'), ({ body }) => /m-\d+$/.test(body?.path)),
  ],
  [
    'leaves out the zxid of a read',
    'wrong-reply',
    'register',
    sometimes('getData', (reply) => reply.with({ zxid: 0n })),
  ],
  [
    'alters data',
    'wrong-reply',
    'register',
    sometimes('getData', (reply) => reply.saying({ data: Buffer.from('forged') })),
  ],
  ['refuses an open node with NoAuth', 'acl-violation', 'register', sometimes('getData', refusing('NoAuth'))],
  ['refuses every reading of replicas', 'acl-violation', 'register', inReadings('getData', refusing('NoAuth'))],
  [
    'alters aversion in every reading',
    'wrong-stat',
    'register',
    inReadings('getData', (reply) => reply.withStat({ aversion: 77 })),
  ],
  [
    'lists a child under a leaf',
    'diverged-replica',
    'register',
    inReadings('getChildren2', (reply) => reply.body.children.length === 0 && reply.saying({ children: ['ghost'] })),
  ],
  ['alters dataLength', 'wrong-stat', 'register', sometimes('getData', (reply) => reply.withStat({ dataLength: 99 }))],
  [
    'lowers a version',
    'lost-write',
    'register',
    sometimes('getData', (reply) => reply.withStat({ version: reply.body.stat.version - 1 }), hasBeenSet),
  ],
  [
    'gives a write an old zxid',
    'zxid-order',
    'register',
    sometimes('setData', (reply) => reply.with({ zxid: reply.zxid - 9n })),
  ],
  ['drops events', 'missed-watch-event', 'watch', sometimes('event', () => [])],
  ['repeats events', 'extra-watch-event', 'watch', sometimes('event', ({ bytes }) => [bytes, bytes])],
];

async function runBehind(lie, workload) {
  const proxy = await lyingProxy(await server({ settings: { tickTime: TICK_MS, maxSessionTimeout: 60_000 } }), lie);
  onTestFinished(proxy.close);
  return (await testAt(proxy.address, { workload, timeLimitMs: 1000, rate: 300 })).result;
}

test.each(LIES)('a server that %s is caught as %s', async (_, type, workload, lie) => {
  expect(typesOf(await runBehind(lie, workload))).toContain(type);
});

test.each(['register', 'bank', 'set', 'watch', 'ephemeral'])('with no lie, %s is valid', async (workload) => {
  expectValid(await runBehind(() => undefined, workload));
});

test.each([
  ['hangs up on', () => 'hang up'],
  ['answers OperationTimeout to', refusing('OperationTimeout')],
])('a server that %s a third of the reads has proved nothing', async (_, lie) => {
  expect(await runBehind(sometimes('getData', lie), 'register')).toMatchObject({ anomalies: [], verdict: 'unknown' });
});

test('a server that hangs up on a close without a reply is valid', async () => {
  expectValid(await runBehind(({ op }) => op === 'closeSession' && 'hang up', 'ephemeral'));
});
