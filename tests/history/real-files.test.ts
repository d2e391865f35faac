// Histories as Jepsen, Maelstrom and Elle's users have them.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkFile } from '../../runs/check-file.js';
import { scratchFolder } from '../support/cli.js';

function check(content, model, options = {}) {
  const file = join(scratchFolder(), 'h');
  writeFileSync(file, content);
  return checkFile(file, { model, ...options });
}

const outcome = async (...args) => {
  const { verdict, anomalies } = await check(...args);
  return [verdict, ...anomalies.map(({ type }) => type)].join(' ');
};
const latin1 = (text) => Buffer.from(text, 'latin1');
const event = (process, type, f, value, more = '') =>
  `{:process ${process} :type :${type} :f :${f} :value ${value}${more}}\n`;
const call = (process, f, input, value = input, type = 'ok', more = '') =>
  event(process, 'invoke', f, input, more) + event(process, type, f, value, more);
const txn = (process, steps) => call(process, 'txn', `[${steps}]`);
const done = (process, steps, type = 'ok') => event(process, type, 'txn', `[${steps}]`);

describe('an error over several lines', () => {
  const around = (error, read) =>
    `3\t:invoke\t:write\t8\n3\t:info\t:write\t8\t${error}\n4\t:invoke\t:read\tnil\n4\t:ok\t:read\t${read}\n`;

  test.each([
    'ERROR: could not serialize\n  Detail: Reason code 7\n  Hint: retry',
    'bad reply:\n\n{:code 11}\n[1 2\n503 Service Unavailable',
    'HTTP/1.1 500\r\nServer: x\rprogress 10%\r\n',
    '"never closed\nat all',
    'so far\n{:count 10 :ok 5 :ok-count 5}',
  ])('hides no event: %j', async (error) => {
    expect(await outcome(around(error, 8), 'register')).toBe('valid');
    expect(await outcome(around(error, 9), 'register')).toBe('invalid non-linearizable');
  });

  test('hides no event in colour', async () => {
    const coloured = around('refused', 9).replace(/^4.*/gm, '\x1b[32m$&\x1b[0m');
    expect(await outcome(coloured, 'register')).toBe('invalid non-linearizable');
  });

  test.each([
    [around('refused\n5\t:okay\t:read\t1', 8), 'line 3: it is neither'],
    [around('refused\n5\t:ok', 8), 'line 3: it is neither'],
    [around('\nstray words', 8), 'line 3: it is neither'],
    [around('refused', ''), 'line 4: its value never ends'],
    [around('refused', 8).replaceAll('\n', '\r'), 'bare carriage return'],
  ])('excuses no damage: %j', (text, cause) => expect(check(text, 'register')).rejects.toThrow(cause));
});

describe('bytes that are not UTF-8', () => {
  test.each([
    'WARN [t] jepsen.db naïve\nINFO jepsen.util - 0 :invoke :read nil\nINFO jepsen.util - 0 :ok :read nil\n',
    '0 :invoke :write 1\n0 :fail :write 1 défaut\n0 :invoke :read\n0 :ok :read nil\n',
    `; é\n${event(':nemesis', 'info', 'kill', '"é"')}${call(0, 'read', 'nil', 'nil', 'ok', ' :node "é"')}`,
    '{"type":"invoke","f":"read"}\n{"type":"ok","f":"read","error":"é"}\n',
  ])('do no harm outside values: %j', async (text) => expect(await outcome(latin1(text), 'register')).toBe('valid'));

  test.each([
    [call(0, 'write', '"é"') + call(0, 'read', 'nil', '"è"'), 1],
    [call(0, 'write', 1) + call(0, 'read', 'nil', '{:a #{["è"]}}'), 4],
    [call(0, 'read', 'nil') + event(1, 'invoke', 'write', '{"é" 1}'), 3],
  ])('are refused in a value: %j', (text, line) =>
    expect(check(latin1(text), 'register')).rejects.toThrow(`line ${line}: its value holds bytes that are not UTF-8`),
  );

  test.each(['', '\ufeff'])('are named if the file is UTF-16', (mark) =>
    expect(check(Buffer.from(mark + call(0, 'read', 'nil'), 'utf16le'), 'register')).rejects.toThrow('not UTF-8 text'),
  );
});

test.each([
  ['list-append', ':append'],
  ['rw-register', ':w'],
  ['multi-register', ':w'],
])('a read with no value is a read of nil in %s', async (model, write) => {
  const read = txn(0, '[:r :a] [:r :b]');
  const { verdict, tested } = await check(read, model);
  expect([verdict, tested.includes('key by key')]).toEqual(['valid', false]);
  expect(await outcome(txn(0, `[${write} :a 1]`) + read, model)).toMatch(/^invalid/);
  await expect(check(txn(0, `[${write} :a]`), model)).rejects.toThrow('line 2');
});

describe('completions alone', () => {
  test('show a cycle, with its lines', async () => {
    const text = done(0, '[:append :p 5] [:r :q [6]]') + done(1, '[:append :q 6] [:r :p [5]]');
    expect((await check(text, 'list-append')).anomalies).toMatchObject([{ type: 'G1c', lines: [1, 2] }]);
  });

  test.each([
    ['list-append', ':append'],
    ['rw-register', ':w'],
  ])("keep each process's order in %s, and no real-time order", async (model, write) => {
    const stale = (reader) => done(0, `[${write} :p 5]`) + done(reader, '[:r :p nil]');
    expect(await check(stale(1), model)).toMatchObject({
      verdict: 'valid',
      tested: expect.stringContaining('no real-time order'),
    });
    expect(await outcome(stale(0), model)).toBe('invalid G-single-process');
  });

  test('may fail or be indeterminate', async () => {
    const readOf = (type) => done('"ann"', '[:append :p 5]', type) + done('"bob"', '[:r :p [5]]');
    expect(await outcome(readOf('info'), 'list-append')).toBe('valid');
    expect(await outcome(readOf('fail'), 'list-append')).toBe('invalid G1a');
  });

  test('are refused before invocations, and by a model that needs real time', async () => {
    const cutOff = done(0, '[:append :p 5]') + txn(1, '[:r :p nil]');
    await expect(check(cutOff, 'list-append')).rejects.toThrow('line 1: process 0 completes a call that it never');
    await expect(check(event(0, 'ok', 'read', 1), 'register')).rejects.toThrow('needs to know when each call began');
  });
});

describe("Maelstrom's counter", () => {
  const adds = call(0, 'add', 3) + call(1, 'add', 10, 10, 'info') + call(2, 'add', 4, 4, 'fail');
  const ending = (value) => adds + call(0, 'read', 'nil', 0) + call(0, 'read', 'nil', value, 'ok', ' :final? true');

  test('is invalid by default, with a hint', async () => {
    expect((await check(ending(3), 'counter')).anomalies[0].message).toMatch(/read 0, .* --final-reads/);
    expect((await check(adds + call(0, 'read', 'nil', 0), 'counter')).anomalies[0].message).not.toMatch('final');
  });

  test('must end on a sum of its adds with --final-reads', async () => {
    const verdicts = [0, 3, 7, 13, 17].map((value) => check(ending(value), 'counter', { finalReads: true }));
    expect((await Promise.all(verdicts)).map(({ verdict }) => verdict).join(' ')).toBe(
      'invalid valid invalid valid invalid',
    );
    expect(await outcome(adds + call(0, 'read', 'nil', 3), 'counter', { finalReads: true })).toBe('unknown');
  });
});

test("Elle's assumptions on keys order a register's writes under any model", async () => {
  const writes = txn(0, '[:w :a 1] [:w :b 1]') + txn(1, '[:w :a 2] [:w :b 2]');
  const crossed = writes + ['[:r :a 1]', '[:r :a 2]', '[:r :b 2]', '[:r :b 1]'].map((step) => txn(2, step)).join('');
  const stale = writes + txn(2, '[:r :a 1]');
  const judge = (text, options) => outcome(text, 'rw-register', { consistency: ['read-committed'], ...options });
  expect(await judge(crossed, {})).toBe('valid');
  expect(await judge(crossed, { sequentialKeys: true })).toBe('invalid G0');
  expect(await judge(stale, { sequentialKeys: true })).toBe('valid');
  expect(await judge(stale, { linearizableKeys: true })).toBe('invalid G0');
  expect(await judge(writes + txn(2, '[:r :a 2]'), { linearizableKeys: true })).toBe('valid');
});
