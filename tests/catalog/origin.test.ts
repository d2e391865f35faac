import { expect, test } from 'vitest';
import { originsOf } from '../../checkers/zookeeper/origin/index.js';
import { suspectOfLoss, suspectsOfDivergence } from '../../checkers/zookeeper/origin/suspect.js';
import { knownBugsPackage } from '../../runs/packages/known-bugs.js';
import { Trace } from '../../scenarios/support/trace.js';
import closedBehind from '../../scenarios/zookeeper-1208.js';
import overlooked from '../../scenarios/zookeeper-3145.js';
import replacedWatch from '../../scenarios/zookeeper-4466.js';
import staleAcl from '../../scenarios/zooquake-3.js';
import mistakenCommit from '../../scenarios/zooquake-14.js';

const stat = (czxid, more) => ({ czxid, mzxid: czxid, pzxid: czxid, ephemeralOwner: '0x0', ...more });
const reading = (node, znodes) => ({
  index: 100 + node,
  f: 'replica',
  value: { node, barrier: '0x99', entries: Object.entries(znodes).map(([path, stat]) => ({ path, data: '', stat })) },
});
const call = (invoked, fields) => ({ invoked, completed: invoked + 1, process: invoked, node: 1, ...fields });
const unansweredDelete = call(1, { f: 'delete', type: 'info', value: { path: '/old' } });

/** Who lacks what, where node 2 has a znode that node 1 has not. */
function blamed(calls, onNode1, onNode2) {
  const notes = [reading(1, onNode1), reading(2, { '/made': stat('0x20'), ...onNode2 })];
  const paths = ['/made', ...Object.keys({ ...onNode1, ...onNode2 })];
  return suspectsOfDivergence({ calls, notes, faults: [], operations: [] }, { events: [101, 102], paths }).map(
    ({ lacking, zxid }) => `${lacking} lacks ${zxid}`,
  );
}

test('a znode that a lossy replica has alone is put down to a removal that it missed, if there may have been one', () => {
  expect(blamed([unansweredDelete], { '/old': stat('0x10') }, {})).toEqual(['1 lacks 0x20']);
  expect(blamed([], { '/old': stat('0x10') }, {})).toEqual(['1 lacks 0x20', '2 lacks 0x10']);
});

test('a znode that may have been removed is put down to a gap in the catch-up of the replica that has it', () => {
  const runs = [
    ['0x100000011', '0x100000012'],
    ['0x100000015', '0x100000016'],
  ];
  const catchUp = { index: 50, f: 'catch-up', value: { node: 1, proposals: { runs } } };
  const notes = [catchUp, reading(1, { '/old': stat('0x100000010') }), reading(2, {})];
  const history = { calls: [unansweredDelete], notes, faults: [], operations: [] };
  expect(suspectsOfDivergence(history, { events: [101, 102], paths: ['/old'] })).toMatchObject([
    { lacking: [1], zxid: '0x100000013' },
  ]);
});

test('a lossy replica that removes a child late does not make the others look as if they lacked that', () => {
  expect(blamed([], { '/p': stat('0x1', { pzxid: '0x30' }) }, { '/p': stat('0x1') })).toEqual(['1 lacks 0x20']);
  expect(blamed([], { '/p': stat('0x1', { mzxid: '0x30' }) }, { '/p': stat('0x1') })).toHaveLength(2);
});

test('a lost write that was never answered gets its zxid from the Stat that showed it', () => {
  const calls = [
    call(1, { f: 'setData', type: 'info', value: { path: '/a' } }),
    call(3, { f: 'setAcl', type: 'ok', zxid: '0x30', value: { path: '/a', stat: stat('0x1', { mzxid: '0x20' }) } }),
    call(5, { f: 'getData', type: 'ok', node: 2, value: { path: '/a', stat: stat('0x1') } }),
  ];
  expect(suspectOfLoss({ calls, notes: [] }, { paths: ['/a'], events: [1, 3, 5] })).toMatchObject({
    zxid: '0x20',
    lacking: [2],
  });
});

test('a lost ephemeral node is lacked by the node that missed it, and not by the one where its session lived on', () => {
  const owner = { session: '0x7', type: 'ok' };
  const calls = [
    call(1, { ...owner, f: 'create', zxid: '0x10', value: { path: '/p/e', mode: 'ephemeral', created: '/p/e' } }),
    call(3, { f: 'exists', type: 'fail', error: 'NoNode', node: 2, zxid: '0x20', value: { path: '/p/e' } }),
    call(5, { ...owner, f: 'setData', zxid: '0x30', value: { path: '/other' } }),
  ];
  const finding = { type: 'lost-ephemeral', paths: ['/p/e'], sessions: ['0x7'], events: [1, 3, 5] };
  expect(suspectOfLoss({ calls, notes: [], faults: [], operations: [] }, finding)).toMatchObject({
    zxid: '0x10',
    lacking: [2],
    seenAt: 4,
  });
});

test('a Stat with a zxid that its node was told to cut makes that node the origin, unless the write was committed', () => {
  const [cutTo, cutOff] = ['0x100000003', '0x10000000f'];
  const kindOf = ({ readAt = 20, sent, others = [] }) => {
    const value = {
      node: 2,
      leader: 1,
      how: 'TRUNC',
      from: '0x100000011',
      truncatedTo: cutTo,
      newLeader: '0x200000000',
    };
    const notes = [{ index: 10, f: 'catch-up', value: { ...value, proposals: sent && { runs: [[sent, sent]] } } }];
    const listing = (invoked, node, pzxid) =>
      call(invoked, { f: 'getChildren', type: 'ok', node, value: { path: '/p', stat: stat('0x1', { pzxid }) } });
    const calls = [...others, listing(readAt, 2, cutOff), listing(30, 1, cutTo)];
    const finding = { type: 'lost-write', paths: ['/p/a'], events: [readAt, 30] };
    const [{ kind, node }] = originsOf({ calls, notes, faults: [], operations: [] }, finding, [finding]);
    return `${kind} on ${node}`;
  };
  const acknowledged = call(1, { f: 'delete', type: 'ok', zxid: cutOff, value: { path: '/p/a' } });
  expect(kindOf({})).toBe('kept on 2');
  expect(kindOf({ readAt: 5 })).toBe('elected-without on 1');
  expect(kindOf({ others: [acknowledged] })).toBe('elected-without on 1');
  expect(kindOf({ sent: cutOff })).toBe('unlogged on 1');
});

test('a persistent watch that a reconnect set again is named as replaced only if another kind met it', () => {
  const restored = { data: [], exist: [], child: [], persistent: ['/a', '/b'], recursive: [] };
  const isExplained = (path) => {
    const calls = [
      call(1, { process: 1, f: 'setWatches', type: 'ok', value: restored }),
      call(3, { process: 1, f: 'getData', type: 'ok', value: { path, watch: true } }),
    ];
    const finding = { type: 'missed-watch-event', paths: ['/a'], events: [1] };
    return replacedWatch.explains(
      finding,
      new Trace({ calls, notes: [], faults: [], operations: [] }, [finding], () => ''),
    );
  };
  expect(['/a', '/b'].map(isExplained)).toEqual([true, false]);
});

test('a znode that a close overlooked for a moment is not taken for one that was made behind the close', () => {
  const own = { process: 1, session: '0x1' };
  const ephemeral = (path) => ({ ...own, f: 'create', value: { path, mode: 'ephemeral' } });
  const explainers = (refusedAt) => {
    const calls = [
      call(1, { ...own, f: 'connect', type: 'ok', value: { session: '0x1' } }),
      call(3, { ...ephemeral('/p/last'), type: 'ok', completed: 7 }),
      call(4, { ...own, f: 'close', type: 'ok', value: {}, completed: 10 }),
      call(5, { ...ephemeral('/p/behind'), type: 'info', completed: 11 }),
      call(refusedAt, { f: 'create', type: 'fail', error: 'NodeExists', value: { path: '/p/last' }, completed: 13 }),
    ];
    const finding = {
      type: 'orphaned-ephemeral',
      paths: ['/p/last'],
      sessions: ['0x1'],
      events: [4, refusedAt, 10, 13],
    };
    const trace = new Trace({ calls, notes: [], faults: [], operations: [] }, [finding], () => '');
    return [closedBehind, overlooked].filter((bug) => bug.explains(finding, trace)).map(({ id }) => id);
  };
  expect(explainers(6)).toEqual(['ZOOKEEPER-3145']);
  expect(explainers(12)).toEqual([]);
});

test("a known gap in a catch-up names that node's wrong replies until the comparison, and those of nodes that it has led", () => {
  const catchUp = (index, node, leader) => ({
    index,
    time: index,
    f: 'catch-up',
    value: { node, leader, how: 'DIFF', startedAt: index, from: '0x10', newLeader: '0x100000000', reached: 'UPTODATE' },
  });
  const readings = [reading(1, {}), reading(2, { '/made': stat('0x20') }), reading(3, { '/made': stat('0x20') })];
  const cause = {
    type: 'diverged-replica',
    known: 'BUG-1',
    origin: 'A gap.',
    events: [101, 102, 103],
    paths: ['/made'],
  };
  const nameOf = (type, node, at, ...later) => {
    const history = { calls: [], notes: [catchUp(50, 1, 3), ...later, ...readings], faults: [], operations: [] };
    const other = { type, paths: ['/elsewhere'], nodes: [node], events: [at] };
    const plan = { drive: { kind: 'test' }, target: { kind: 'builtin' } };
    return knownBugsPackage(plan).summarize({ anomalies: [cause, other], notes: [] }, history).anomalies[1].known;
  };
  expect([40, 70, 110].map((at) => nameOf('wrong-stat', 1, at))).toEqual([null, 'BUG-1', null]);
  expect(nameOf('protocol-error', 1, 70)).toBe(null);
  expect(nameOf('wrong-stat', 2, 70)).toBe(null);
  expect(nameOf('wrong-stat', 2, 70, catchUp(60, 2, 1))).toBe('BUG-1');
});

test('a write that passed a stale ACL is named although a later read is among its proofs, and a read is not', () => {
  const calls = [
    call(1, { completed: 4, f: 'setAcl', type: 'ok', zxid: '0x10', value: { path: '/p' } }),
    call(2, { completed: 5, f: 'create', type: 'ok', zxid: '0x11', value: { path: '/p/c', created: '/p/c' } }),
    call(7, { f: 'getData', type: 'ok', zxid: '0x12', value: { path: '/p' } }),
  ];
  const isExplained = (zxid) => {
    const finding = { type: 'acl-violation', paths: ['/p'], zxids: [zxid], events: [1, 2, 7] };
    return staleAcl.explains(finding, new Trace({ calls, notes: [], faults: [], operations: [] }, [finding], () => ''));
  };
  expect(['0x11', '0x12'].map(isExplained)).toEqual([true, false]);
});

test('a hole in the commits is put down to an early expiry only in the same term, and of a session that nobody knew', () => {
  const isExplained = ({ between = [], calls = [] }) => {
    const log = [
      '[1.0] INFO ProposalRequestProcessor - zookeeper.forward_learner_requests_to_commit_processor_disabled = true',
      '[2.0] [SessionTracker] INFO ZooKeeperServer - Expiring session 0x7, timeout of 400ms exceeded',
      ...between,
      '[4.0] [CommitProcessor:1] ERROR ZKDatabase - Committed proposal cached out of order',
    ].join('\n');
    const notes = [{ index: 9, time: 5e9, f: 'node', value: { node: 1, state: 'exited' } }];
    const finding = { type: 'unexpected-exit', message: 'cached out of order', nodes: [1], events: [9] };
    const trace = new Trace({ calls, notes, faults: [], operations: [] }, [finding], () => log);
    return mistakenCommit.explains(finding, trace);
  };
  expect(isExplained({})).toBe(true);
  expect(isExplained({ between: ['[3.0] INFO QuorumPeer - LOOKING', '[3.1] INFO QuorumPeer - FOLLOWING'] })).toBe(
    false,
  );
  expect(isExplained({ calls: [call(1, { f: 'connect', type: 'ok', session: '0x7', completedAt: 1e9 })] })).toBe(false);
});
