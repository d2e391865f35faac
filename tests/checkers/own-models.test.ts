import { execa } from 'execa';
import { expect, test, vi } from 'vitest';
import { Budget } from '../../checkers/budget.js';
import { checkListAppend } from '../../checkers/elle/index.js';
import { checkBank } from '../../checkers/generic/bank.js';
import { byKey } from '../../checkers/generic/by-key.js';
import { checkCounter } from '../../checkers/generic/counter.js';
import { checkSet } from '../../checkers/generic/set.js';
import { checkLinearizability } from '../../checkers/linearizability/index.js';
import { transaction } from './support/stores.js';

/** Adds up amounts, key by key. */
const sums = {
  initial: 0,
  step: (sum, { add, read }) => (add !== undefined ? sum + add : read === sum ? sum : undefined),
  key: ({ key }) => key,
  describeAction: ({ add, read }) => (add === undefined ? `read ${read}` : `add ${add}`),
};

function inTurn(actions, type = 'ok', start = 0) {
  return actions.map((action, at) => ({
    process: at,
    type,
    action,
    invoked: start + 2 * at,
    completed: start + 2 * at + 1,
  }));
}

/** No subset of the amounts makes the sum that is read, but only trying them all shows it. */
function subsetSum(key) {
  const adds = Array.from({ length: 45 }, (_, bit) => ({ key, add: 2 ** (bit + 1) }));
  return [...inTurn(adds, 'info'), ...inTurn([{ key, read: 1 }], 'ok', 100)];
}

/** A budget whose clock moves on by a millisecond at each look, so that the machine's speed does not matter. */
function budgetOfLooks(looks) {
  let now = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now++);
  return { budget: new Budget({ timeMs: looks }), restore: () => clock.mockRestore() };
}

test('a witness names the operation that cannot be placed, and only those that pin it', () => {
  const actions = [{ add: 1 }, { key: 'other', add: 5 }, { add: 2 }, { read: 1 }, { read: 3 }].map((action) => ({
    key: 'k',
    ...action,
  }));
  const { anomalies, figures } = checkLinearizability(sums, inTurn(actions));
  expect(figures).toEqual({ keys: 2, operations: 5 });
  expect(anomalies.map(({ message }) => message)).toEqual([
    'No order of the operations on key "k" explains read 1 by process 3: the state could only be 3. ' +
      'That follows from add 1 (process 0), add 2 (process 2).',
  ]);
});

test('a witness names the unanswered write that the state comes from', () => {
  const operations = [
    ...inTurn([{ add: 1 }]),
    ...inTurn([{ add: 2 }], 'info', 10),
    ...inTurn([{ read: 3 }, { read: 1 }], 'ok', 20),
  ];
  expect(checkLinearizability(sums, operations).anomalies[0].message).toMatch(/add 2 \(process \d+, unanswered\)/);
});

test.each([[[]], [inTurn([{ add: 1 }], 'info')], [inTurn([{ add: 1 }], 'fail')]])(
  'a history with no answer that counts proves nothing: %j',
  (operations) => {
    expect(checkLinearizability(sums, operations).doubts[0].cause).toContain('proves nothing');
  },
);

test('past the time budget the verdict is unknown, and names the keys that are left', () => {
  const { budget, restore } = budgetOfLooks(200);
  const findings = checkLinearizability(sums, [...subsetSum('hard'), ...inTurn([{ key: 'easy', add: 1 }])], budget);
  restore();
  expect(findings.anomalies).toEqual([]);
  expect(findings.doubts[0].cause).toBe('The time budget of 0.2 s ran out. Left unchecked: key "hard".');
});

test('a hard key hides no violation on another', () => {
  const findings = checkLinearizability(sums, [...subsetSum('hard'), ...inTurn([{ key: 'broken', read: 1 }])]);
  expect(findings.anomalies[0].message).toContain('on key "broken"');
  expect(findings.doubts[0].cause).toContain('Left unchecked: key "hard"');
});

test('an anomaly that was found before the budget ran out still counts', () => {
  const calls = Array.from({ length: 5000 }, (_, at) => ({
    ...transaction('ax1', 'list', { invoked: 2 * at, completed: 2 * at + 1 }),
    input: [at === 0 ? ['r', 'x', null] : ['append', at, 1]],
    value: [at === 0 ? ['r', 'x', [9]] : ['append', at, 1]],
  }));
  const outcomes = new Set();
  for (let looks = 0; !outcomes.has('1 found, 0 doubts'); looks += 3) {
    const { budget, restore } = budgetOfLooks(looks);
    const { anomalies, doubts } = checkListAppend(calls, { budget });
    restore();
    outcomes.add(`${anomalies.length} found, ${doubts.length} doubts`);
  }
  expect([...outcomes]).toEqual(['0 found, 1 doubts', '1 found, 1 doubts', '1 found, 0 doubts']);
});

test('key by key, the check stops with the budget', () => {
  const calls = Array.from({ length: 3000 }, (_, key) => ({
    type: 'ok',
    f: 'read',
    value: 0,
    key,
    invoked: 0,
    completed: 1,
  }));
  const { doubts } = byKey(checkCounter)(calls, { budget: new Budget({ timeMs: 0 }) });
  expect(doubts[0].cause).toMatch(/Left unchecked: keys \d+, .* and \d{4} more\.$/);
});

test.each([
  [checkSet, []],
  [checkCounter, 0],
  [checkBank, []],
])('%o ends on an endless history', (check, value) => {
  function* reads() {
    for (let at = 0; ; at += 2) yield { process: 0, type: 'ok', f: 'read', value, invoked: at, completed: at + 1 };
  }
  expect(check(reads(), { budget: new Budget({ timeMs: 0 }) }).doubts[0].cause).toContain('time budget');
});

test.each([
  ['its own limit', [], 120],
  ["Node's limit on the heap", ['--max-old-space-size=64'], 4096],
])('the memory budget holds at %s', async (_, flags, memoryMb) => {
  const script = `
    const { checkLinearizability } = await import(process.argv[1]);
    const { Budget } = await import(new URL('../budget.js', process.argv[1]));
    const model = { initial: 0, step: ${sums.step} };
    const { doubts } = checkLinearizability(model, JSON.parse(process.argv[2]), new Budget({ memoryMb: ${memoryMb} }));
    console.log(JSON.stringify(doubts));`;
  const engine = new URL('../../dist/checkers/linearizability/index.js', import.meta.url).href;
  const args = [...flags, '--input-type=module', '-e', script, engine, JSON.stringify(subsetSum())];
  const doubts = JSON.parse((await execa(process.execPath, args)).stdout);
  expect(doubts[0].cause).toMatch(/^The memory budget .* Left unchecked: the whole history\.$/);
});

test('a model that would mislead the search is refused', () => {
  const operations = inTurn([{ add: 1 }, { read: 1 }]);
  expect(() => checkLinearizability({ ...sums, effect: () => 'read' }, operations)).toThrow('but it is an update');
  expect(() => checkLinearizability({ ...sums, initial: new Date(0) }, operations)).toThrow('Date is not plain data');
  expect(() => checkLinearizability(sums, [{ ...operations[0], completed: -1 }])).toThrow('must not complete before');
});

test('a bank whose reads saw no account is unknown', () => {
  const reads = [0, 2].map((at) => ({ process: 0, type: 'ok', f: 'read', value: {}, invoked: at, completed: at + 1 }));
  expect(checkBank(reads)).toMatchObject({ anomalies: [], doubts: [expect.anything()] });
});
