import { expect, test } from 'vitest';
import { Budget } from '../../checkers/budget.js';
import { models } from '../../checkers/models.js';
import { verdictOf } from '../../history/result.js';
import { isLinearizable } from './support/brute-force.js';
import { OBJECTS, randomOperations } from './support/objects.js';
import { forSeeds } from './support/seeds.js';

const checks = Object.fromEntries(await Promise.all(models.map(async ({ name, load }) => [name, await load()])));

/** Calls that run one after another, each `[f, value, type]`. An `open` call lasts until the end, and succeeds. */
function judge(model, steps, settings = {}) {
  const calls = steps.map(([f, value, type = 'ok'], process) => ({
    process,
    f,
    type: type === 'open' ? 'ok' : type,
    input: f === 'read' || f === 'get' ? null : value,
    value,
    invoked: 2 * process,
    completed: type === 'open' ? 100 + process : 2 * process + 1,
  }));
  const findings = checks[model](calls, { ...settings, budget: new Budget() });
  return findings.anomalies.map(({ type }) => type).join() || verdictOf(findings);
}

// biome-ignore format: a table
test.each([
  ['register', 'valid', [['read', null], ['write', [1, { a: 2 }]], ['read', [1, { a: 2 }]]]],
  ['register', 'non-linearizable', [['write', 1], ['read', null]]],
  ['register', 'non-linearizable', [['write', 1], ['read', '1']]],
  ['register', 'non-linearizable', [['write', 1, 'fail'], ['read', 1]]],
  ['register', 'valid', [['write', 1, 'info'], ['write', 2], ['read', 2], ['read', 1]]],
  ['register', 'non-linearizable', [['write', 1, 'info'], ['read', 1], ['write', 2], ['read', 1]]],
  ['register', 'valid', [['read', 0]], { initial: 0 }],
  ['cas-register', 'valid', [['cas', [null, 1]], ['cas', [1, 2], 'fail'], ['cas', [7, 8], 'info'], ['read', 1]]],
  ['cas-register', 'non-linearizable', [['write', 1], ['cas', [2, 3]]]],
  ['multi-register', 'valid', [['txn', [['w', 'x', 1], ['r', 'x', 1], ['r', 'y', 0]]]], { initial: { y: 0 } }],
  ['multi-register', 'valid', [['txn', [['r', 'y', 5], ['w', 'x', 1]], 'info'], ['txn', [['r', 'x', 1]]]]],
  ['multi-register', 'non-linearizable', [['txn', [['w', 'x', 1], ['w', 'y', 1]], 'open'], ['txn', [['r', 'x', 1], ['r', 'y', null]]]]],
  ['kv-append', 'valid', [['append', 'a', 'open'], ['append', 'b'], ['get', 'ba']]],
  ['kv-append', 'non-linearizable', [['append', 'a'], ['append', 'b'], ['get', 'ba']]],
  ['mutex', 'valid', [['acquire'], ['release', null, 'info'], ['acquire']]],
  ['mutex', 'non-linearizable', [['acquire'], ['release', null, 'fail'], ['acquire']]],
  ['set', 'valid', [['add', 1], ['read', []], ['add', 2, 'info'], ['add', 3, 'info'], ['add', 4, 'open'], ['read', [1, 3]]]],
  ['set', 'lost-element', [['add', 1], ['read', [1]], ['read', []]]],
  ['set', 'unexpected-element', [['add', 1], ['add', 2, 'fail'], ['read', [1, 2]]]],
  ['set', 'unexpected-element', [['read', [1]], ['add', 1], ['read', [1]]]],
  ['set', 'duplicate-elements', [['add', 1], ['read', [1, 1]]]],
  ['set', 'unknown', [['add', 1], ['read', null, 'fail']]],
  ['set', 'unknown', [['read', []], ['add', 1]]],
  ['counter', 'valid', [['add', 5], ['add', -2, 'info'], ['add', 1, 'open'], ['read', 3], ['read', 4]]],
  ['counter', 'counter-out-of-bounds', [['add', 5], ['read', 4]]],
  ['counter', 'counter-out-of-bounds', [['add', 5, 'fail'], ['read', 5], ['add', 5]]],
  ['counter', 'unknown', [['add', 5]]],
  ['counter', 'unknown', [['add', 5], ['read', null, 'info']]],
  ['bank', 'valid', [['read', { a: 3, b: 7 }], ['transfer', {}], ['read', { a: 10, b: 0 }]]],
  ['bank', 'wrong-total', [['read', [3, 7]], ['read', [3, 8]]]],
  ['bank', 'wrong-total', [['read', [3, 7]]], { total: 11 }],
  ['bank', 'negative-balance', [['read', [11, -1]]]],
  ['bank', 'valid', [['read', [11, -1]]], { allowNegative: true }],
  ['bank', 'nil-balance', [['read', [10, null]]]],
  ['bank', 'unknown', [['transfer', {}]]],
].map(([model, expected, steps, settings]) => [model, expected, steps, settings]))(
  '%s gives %s for %j',
  (model, expected, steps, settings) => expect(judge(model, steps, settings)).toBe(expected),
);

test.each([
  ['register', 'write', 3],
  ['set', 'add', [3]],
])('%s takes an argument from the invocation, or else from the completion', (model, f, seen) => {
  const read = { process: 0, type: 'ok', f: 'read', input: null, value: seen, invoked: 2, completed: 3 };
  for (const values of [
    { input: 3, value: 'done' },
    { input: null, value: 3 },
  ]) {
    const write = { process: 0, type: 'ok', f, ...values, invoked: 0, completed: 1 };
    expect(verdictOf(checks[model]([write, read], { budget: new Budget() }))).toBe('valid');
  }
});

test.each(models.map(({ name }) => name))('%s refuses the operations of another model', (model) => {
  expect(() => judge(model, [['enqueue', 1]])).toThrow(/^Event [01]: /);
});

test('a bank refuses balances in a Map, in which it would find no account', () => {
  const reads = [10, 11].map((balance) => ['read', new Map([['a', balance]])]);
  expect(() => judge('bank', reads)).toThrow(/^Event 1: its value must be .*a plain object/);
});

test('kv-append, which merges the texts that nobody reads, agrees with brute force', () => {
  const object = OBJECTS['string with appends'];
  const names = { read: 'get', write: 'put', append: 'append' };
  const seen = new Set();
  forSeeds(300, (random) => {
    const operations = randomOperations(object, random, 3 + random.below(7));
    const calls = operations.map(({ action: [f, text], ...rest }) => ({
      ...rest,
      f: names[f],
      input: text,
      value: text,
    }));
    const verdict = verdictOf(checks['kv-append'](calls, { budget: new Budget() }));
    const unrefuted = operations.some(({ type }) => type === 'ok') ? 'valid' : 'unknown';
    expect(verdict).toBe(isLinearizable(object.model, operations) ? unrefuted : 'invalid');
    seen.add(verdict);
  });
  expect([...seen].sort()).toEqual(['invalid', 'unknown', 'valid']);
});
