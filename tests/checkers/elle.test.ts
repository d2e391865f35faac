import { describe, expect, test } from 'vitest';
import { CONSISTENCY_MODELS } from '../../checkers/elle/consistency.js';
import { checkListAppend, checkRwRegister } from '../../checkers/elle/index.js';
import { seededRandom } from '../support/synthetic/random.js';
import { hasCommitOrder } from './support/brute-force.js';
import { forSeeds } from './support/seeds.js';
import { runStore, transaction } from './support/stores.js';

const CHECKS = { list: checkListAppend, register: checkRwRegister };
const SERIAL = { reads: 'snapshot', aborts: 'touched' };
const typesOf = ({ anomalies }) => anomalies.map(({ type }) => type);

/** Whether a model promises all that another does, read off their names. */
function implies(model, other) {
  const isolation = (name) => [/uncommitted/, /committed/, /snapshot/, /./].findIndex((level) => level.test(name));
  const order = (name) => (name.includes('session') ? 1 : /strong|strict/.test(name) ? 2 : 0);
  return isolation(model) >= isolation(other) && order(model) >= order(other);
}

/** The name, the weakest model that forbids it, the transactions, and whether only a list can show it. */
const PLANTED = [
  ['garbage-read', 'read-uncommitted', 'rx9'],
  ['future-read', 'read-uncommitted', 'rx1 ax1'],
  ['duplicate-elements', 'read-uncommitted', 'ax1, rx11', 'list'],
  ['G0', 'read-uncommitted', 'ax1 ay1, ax2 ay2, rx12 ry21', 'list'],
  ['G0', 'read-uncommitted', 'rx1 ax2 ay1, ry1 ay2 ax1', 'register'],
  ['G1a', 'read-committed', 'fail ax1, rx1'],
  ['G1b', 'read-committed', 'ax1 ax2, rx1'],
  ['G1c', 'read-committed', 'ax1 ry1, ay1 rx1'],
  ['incompatible-order', 'read-committed', 'ax1, ax2, rx1, rx2', 'list'],
  ['internal', 'snapshot-isolation', 'ax1 rx'],
  ['lost-update', 'snapshot-isolation', 'rx ax1, rx ax2'],
  ['G-single', 'snapshot-isolation', 'ax1 ay1, rx ry1'],
  ['G-single', 'snapshot-isolation', 'info ax1 ay1, rx ry1'],
  ['G-nonadjacent', 'snapshot-isolation', 'ax1, ay1, rx1 ry, rx ry1'],
  ['cyclic-versions', 'snapshot-isolation', 'ax1 ay1, ax2 ay2, rx1 ry2', 'register'],
  ['G2-item', 'serializable', 'rx ay1, ry ax1'],
  // In these, the first transaction completes before the second begins.
  ...[
    ['G0', 'read-uncommitted', 'ax1, ax2, rx21', 'list'],
    ['G1c', 'read-committed', 'rx1, ax1'],
    ['G-single', 'snapshot-isolation', 'ax1, rx'],
    ['G-nonadjacent', 'snapshot-isolation', 'ax1, ry, ay1, ry1 rx'],
    ['G2-item', 'serializable', 'ax1, ry, ay1 rx'],
  ].flatMap(([name, model, ...rest]) => [
    [`${name}-process`, `strong-session-${model}`, ...rest],
    [`${name}-realtime`, model === 'serializable' ? 'strict-serializable' : `strong-${model}`, ...rest],
  ]),
];

/** A correct store's history, with these transactions in the middle of it. */
function planted(name, texts, datatype) {
  const isOrdered = /-(process|realtime)$/.test(name);
  const calls = texts.split(', ').map((text, index) => {
    const [invoked, completed] = (isOrdered &&
      [
        [150.1, 150.2],
        [150.3, 150.4],
      ][index]) || [140 + index / 10, 160];
    const process = index < 2 && name.endsWith('-process') ? 'same' : `own ${index}`;
    return transaction(text, datatype, { process, invoked, completed });
  });
  return [...runStore(SERIAL, datatype, seededRandom(1)), ...calls];
}

describe.each(Object.entries(CHECKS))('%s', (datatype, check) => {
  test.each(PLANTED.filter(([, , , only = datatype]) => only === datatype))(
    'a planted %s breaks %s and all that is stronger, and nothing else: %s',
    (name, weakest, texts) => {
      const calls = planted(name, texts, datatype);
      const broken = CONSISTENCY_MODELS.filter((model) => implies(model, weakest));
      for (const consistency of CONSISTENCY_MODELS) {
        const types = typesOf(check(calls, { consistency }));
        if (broken.includes(consistency)) expect(types, consistency).toContain(name);
        else expect(types, consistency).toEqual([]);
      }
      const findings = check(calls);
      expect(findings.ruledOut).toEqual(broken);
      const { evidence } = findings.anomalies.find(({ type }) => type === name);
      const witnesses = evidence.operations ?? evidence.edges.map(({ from }) => from);
      expect(witnesses.map(({ process }) => process).join()).toMatch(/^((own \d|same),?)+$/);
    },
  );

  test.each([
    ['strict-serializable', SERIAL, []],
    ['strong-session-serializable', { ...SERIAL, lag: 'session' }, ['G-single-realtime']],
    ['serializable', { ...SERIAL, lag: 'any' }, ['G-single-process']],
    ['strong-snapshot-isolation', { reads: 'snapshot', aborts: 'wrote' }, ['G2-item']],
    [
      'strong-session-snapshot-isolation',
      { reads: 'snapshot', aborts: 'wrote', lag: 'session' },
      ['G-single-realtime'],
    ],
    ['snapshot-isolation', { reads: 'snapshot', aborts: 'wrote', lag: 'any' }, ['G-single-process', 'G2-item']],
    ['strong-read-committed', { reads: 'committed' }, ['G-single', 'lost-update', 'internal']],
    ['strong-read-uncommitted', { reads: 'dirty' }, ['G1a', 'G1b', 'G1c']],
    [undefined, { reads: 'dirty', unlocked: true }, [datatype === 'list' ? 'G0' : 'cyclic-versions']],
  ])('a store that gives %s passes at that level and below, and is caught above', (level, store, expected) => {
    const allowed = CONSISTENCY_MODELS.filter((model) => level && implies(level, model));
    const found = new Set();
    forSeeds(60, (random) => {
      const calls = runStore(store, datatype, random);
      if (level) expect(check(calls, { consistency: allowed }).anomalies).toEqual([]);
      const findings = check(calls);
      expect(findings.ruledOut.filter((model) => allowed.includes(model))).toEqual([]);
      for (const type of typesOf(findings)) found.add(type);
    });
    expect([...found]).toEqual(expect.arrayContaining(expected));
  });

  const sameProcess = (a, b) => a.process === b.process;
  test.each([
    ['serializable', () => false],
    ['strong-session-serializable', sameProcess],
    ['strict-serializable', () => true],
    ['snapshot-isolation', () => false],
    ['strong-session-snapshot-isolation', sameProcess],
    ['strong-snapshot-isolation', () => true],
  ])('%s agrees with brute force', (consistency, mustPrecede) => {
    const seen = { valid: 0, invalid: 0 };
    forSeeds(300, (random) => {
      const store = random.pick([{ reads: 'committed' }, { reads: 'dirty' }, { reads: 'snapshot', lag: 'any' }]);
      const calls = runStore(store, datatype, random, 3 + random.below(4));
      const isValid = hasCommitOrder(calls, mustPrecede, consistency.includes('snapshot'));
      const types = typesOf(check(calls, { consistency }));
      // An order of writes that no read reveals can hide an anomaly, but must never make one up.
      if (isValid) expect(types).toEqual([]);
      else if (datatype === 'list' && revealsItsOrder(calls)) expect(types).not.toEqual([]);
      seen[types.length > 0 ? 'invalid' : 'valid']++;
    });
    expect(Math.min(seen.valid, seen.invalid)).toBeGreaterThan(20);
  });
});

/** Whether each key has at most one append that may have happened and that nobody read. */
function revealsItsOrder(calls) {
  const reads = calls.flatMap(({ type, value }) => (type === 'ok' ? value.filter(([f]) => f === 'r') : []));
  const isRead = ([, key, element]) => reads.some(([, other, list]) => other === key && list?.includes(element));
  const appends = calls.flatMap(({ type, input }) => (type === 'fail' ? [] : input.filter(([f]) => f === 'append')));
  const unreadKeys = appends.filter((append) => !isRead(append)).map(([, key]) => key);
  return new Set(unreadKeys).size === unreadKeys.length;
}

test('a cycle is the shortest, and each edge has its sentence', () => {
  const texts = ['ap1 rq', 'aq1 rr', 'ar1 rp', 'rx ay1', 'ry ax1'];
  const calls = texts.map((text, process) => transaction(text, 'list', { process, invoked: process, completed: 9 }));
  const [{ evidence }] = checkListAppend(calls).anomalies;
  expect(evidence.edges.map(({ dependency, sentence }) => `${dependency}: ${sentence}`).sort()).toEqual([
    'rw: T3 comes before T4: it read key "x" as [], and so missed that T4 appended 1 to key "x".',
    'rw: T4 comes before T3: it read key "y" as [], and so missed that T3 appended 1 to key "y".',
  ]);
});

test('a history that the method cannot judge is refused', () => {
  const list = (...texts) => texts.map((text) => transaction(text, 'list'));
  expect(() => checkListAppend(list('ax1', 'fail ax1'))).toThrow('1 is appended to key "x", twice');
  expect(() => checkRwRegister(list('ax1'))).toThrow('a transaction is a list of [:w key value]');
  expect(() => checkListAppend([transaction('rx1', 'register')])).toThrow('this one has ["r", "x", 1]');
  expect(() => checkListAppend([], { consistency: 'serialisable' })).toThrow('no consistency model "serialisable"');
});
