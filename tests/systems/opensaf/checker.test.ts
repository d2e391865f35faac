import { describe, expect, test } from 'vitest';
import { HistoryBuilder } from '../../../history/history-builder.js';
import { comparisonsChecker, objectsChecker } from '../../../systems/opensaf/checker.js';
import { outcomeOf } from '../../../systems/opensaf/client.js';

function historyOf(script) {
  const builder = new HistoryBuilder();
  let count = 0;
  const add = (event) => {
    builder.add({ index: count, time: count, ...event });
    return count++;
  };
  const note = (f, value) => add({ kind: 'note', process: 'harness', type: 'info', f, value });
  const begin = (f, value) => {
    const event = { kind: 'operation', process: count, workload: 'objects', f, value };
    const call = add({ ...event, type: 'invoke' });
    return (type, more) => add({ ...event, type, call, value: { ...value, ...more } });
  };
  note('start', { capabilities: [], timing: { tickMs: 500 }, nodes: [1, 2, 3] });
  script({
    begin: (value, objects) => begin('write', { node: 1, objects, value }),
    write: (value, objects, type = 'ok') => begin('write', { node: 1, objects, value })(type),
    read: (object, value) => begin('read', { node: 2, objects: [object] })('ok', { values: [value] }),
    audit: (one, two = one, three = one, { occasion = 'final', after = count - 1 } = {}) =>
      note('imm-replicas', {
        occasion,
        after,
        replicas: [one, two, three].map((values, at) => ({ node: at + 1, values })),
      }),
    note,
  });
  note('end', {});
  return builder.history;
}

const found = (script) => objectsChecker.check(historyOf(script)).anomalies;
const typesOf = (script) => found(script).map(({ type }) => type);

describe('the checker of IMM', () => {
  test('names the replica that lacks an acknowledged write, once', () => {
    const anomalies = found(({ write, audit }) => {
      write(1, [7]);
      audit({ 7: 1 }, {});
      audit({ 7: 1 }, {});
    });
    expect(anomalies).toMatchObject([{ type: 'diverged-replica', nodes: [2], events: [1, 2, 3] }]);
    expect(anomalies[0].message).toBe(
      'At the end, the replicas disagree on object 7: node 1 has 1, node 2 has 0, node 3 has 1.',
    );
  });

  test.each([
    ['ok', {}, ['lost-write']],
    ['ok', { 7: 1 }, []],
    ['info', {}, []],
    ['info', { 7: 1 }, []],
    ['fail', {}, []],
    ['fail', { 7: 1 }, ['aborted-write']],
    ['ok', { 7: 1, 8: 1 }, ['phantom-value']],
    ['ok', { 7: 9 }, ['phantom-value']],
  ])('a write that ends in %s, and replicas with %j, give %j', (type, values, types) => {
    expect(
      typesOf(({ write, audit }) => {
        write(1, [7], type);
        audit(values);
      }),
    ).toEqual(types);
  });

  test.each([
    ['ok', ['lost-write']],
    ['info', []],
  ])('an earlier write that ends in %s and outlives an acknowledged one gives %j', (type, types) => {
    expect(
      typesOf(({ write, audit }) => {
        write(1, [7], type);
        write(2, [7]);
        audit({ 7: 1 });
      }),
    ).toEqual(types);
  });

  test.each([1, 2])('of two concurrent writes, write %i may win', (winner) => {
    expect(
      typesOf(({ begin, audit }) => {
        for (const end of [begin(1, [7]), begin(2, [7])]) end('ok');
        audit({ 7: winner });
      }),
    ).toEqual([]);
  });

  test('a write that was acknowledged while the replicas were read is not due yet', () => {
    expect(
      typesOf(({ write, audit }) => {
        write(1, [7]);
        audit({}, {}, {}, { after: 1 });
      }),
    ).toEqual([]);
  });

  test.each([
    [{ 7: 1 }, ['lost-write']],
    [{ 7: 1, 8: 1 }, []],
  ])('a transaction with no answer that leaves %j gives %j', (values, types) => {
    expect(
      typesOf(({ write, audit }) => {
        write(1, [7, 8], 'info');
        audit(values);
      }),
    ).toEqual(types);
  });

  test('a write with no answer must outlive a restart once it has been read', () => {
    const [lost] = found(({ write, read, audit }) => {
      write(1, [7], 'info');
      read(7, 1);
      audit({}, {}, {}, { occasion: 'restarted' });
    });
    expect(lost.message).toBe(
      'After a restart, every replica has 0 in object 7, although the later write of 1 was seen to take effect.',
    );
  });

  test('a read may be stale, but shows no aborted write, and none from the future', () => {
    expect(
      typesOf(({ write, read }) => {
        write(1, [7]);
        read(7, 0);
        write(2, [7], 'fail');
        read(7, 2);
        read(7, 3);
        write(3, [7]);
      }),
    ).toEqual(['aborted-write', 'phantom-value']);
  });

  test('a run is in doubt unless all replicas were compared, before and after a restart', () => {
    const doubts = (script) => comparisonsChecker.check(historyOf(script)).doubts.length;
    const restarted =
      (replicas) =>
      ({ note, audit }) => {
        audit({});
        note('imm-replicas', {
          occasion: 'restarted',
          after: 0,
          replicas: replicas.map((node) => ({ node, values: {} })),
        });
      };
    expect([() => {}, ({ audit }) => audit({}), restarted([1, 2]), restarted([1, 2, 3])].map(doubts)).toEqual([
      2, 1, 1, 0,
    ]);
  });
});

test.each([
  ['error - saImmOmAdminOwnerSet FAILED: SA_AIS_ERR_EXIST (14)', 'fail'],
  ['error - saImmOmCcbApply FAILED: SA_AIS_ERR_FAILED_OPERATION (21)', 'fail'],
  ['error - saImmOmCcbApply FAILED: SA_AIS_ERR_BAD_HANDLE (9)', 'info'],
  ['saImmOmCcbApply returned SA_AIS_ERR_TIMEOUT, result for CCB is unknown', 'info'],
  ['error - saImmOmAdminOwnerFinalize FAILED: SA_AIS_ERR_BAD_HANDLE (9)', 'info'],
  ['error - immcfg command timed out (alarm)', 'info'],
  ['', 'info'],
])('a write of which immcfg says %j is %s', (output, type) => {
  expect(outcomeOf({ ok: false, output: `${output}\n` }).type).toBe(type);
});
