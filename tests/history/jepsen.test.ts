import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Budget } from '../../checkers/budget.js';
import { models } from '../../checkers/models.js';
import { InputError } from '../../history/input-error.js';
import { UnfitCall } from '../../history/jepsen/call.js';
import { EDN_SPELLING, parseEdn } from '../../history/jepsen/edn.js';
import { HistoryFile } from '../../history/jepsen/history-file.js';
import { JSON_SPELLING } from '../../history/jepsen/json.js';
import { withKeys } from '../../history/jepsen/keys.js';
import { Layouts } from '../../history/jepsen/layouts.js';
import { ednLines } from '../../history/jepsen/write-edn.js';
import { runs } from '../checkers/support/seeds.js';

function* chunked(text, size) {
  for (let start = 0; start < text.length; start += size) yield text.slice(start, start + size);
}

function read(text, chunkSize = 2 ** 16) {
  const file = new HistoryFile('h', chunked(text, chunkSize));
  try {
    return [...withKeys(file.calls()).calls];
  } catch (error) {
    throw error instanceof UnfitCall ? file.locate(error) : error;
  }
}

/** What a checker may use of each call. */
const found = (calls) =>
  calls.map(({ process, type, f, input, value, key }) => [process, type, f, input, type === 'ok' ? value : '-', key]);

const EVENTS = [
  [0, 'invoke', 'write', 3],
  [1, 'invoke', 'cas', [3, 4]],
  ['nemesis', 'info', 'start', null],
  [0, 'ok', 'write', 3],
  [1, 'info', 'cas', 'timed-out'],
  [0, 'invoke', 'read', null],
  [2, 'invoke', 'write', -5],
  [0, 'ok', 'read', 4],
];
const CALLS = [
  [0, 'ok', 'write', 3, 3, undefined],
  [1, 'info', 'cas', [3, 4], '-', undefined],
  [0, 'ok', 'read', null, 4, undefined],
  [2, 'info', 'write', -5, '-', undefined],
];

const edn = (value) =>
  typeof value === 'string' ? `:${value}` : Array.isArray(value) ? `[${value.join(' ')}]` : String(value ?? 'nil');
const objects = EVENTS.map(([process, type, f, value], index) => ({ index: 7 - index, process, type, f, value }));
const maps = EVENTS.map((event) => event.map(edn)).map(
  ([p, t, f, v]) => `{:process ${p}, :type ${t}, :f ${f}, :value ${v}}`,
);
const columns = (prefix, gap) => EVENTS.map((event) => prefix + event.map(edn).join(gap)).join('\n');
const TRACE = ':error {:at [a.B$c <init> "B.java" 3] :why "a \\"}\\"\\n" :when #inst "2020" :o #object[X 0x1f "x"]}';

const FORMATS = {
  'EDN maps': maps.join('\n'),
  'an EDN vector after a comment': `; it's ] here\n[${maps.join(', ; }\n ')}]\n`,
  'an EDN list of maps over several lines': `(${maps.join('\n').replaceAll(',', '\n')})`,
  'tagged EDN with stack traces': maps.map((map) => `#jepsen.history.Op{${TRACE} #_ :x ${map.slice(1)}`).join('\n'),
  'JSON Lines': `${objects.map((object) => JSON.stringify(object)).join('\n')}\n`,
  'a JSON array on one line': JSON.stringify(objects),
  'a JSON array with an event on each line': `[${objects.map((object) => JSON.stringify(object)).join(',\n')}]`,
  'an indented JSON array': JSON.stringify(objects, null, 2),
  'a log with tabs': columns('INFO  jepsen.util - ', '\t'),
  'a log with spaces': columns('INFO  jepsen.util - ', '   '),
  'a log among other entries': `WARN [2020-01-01 10:00:00,000] worker 1 - oops\n\tat a.b(c)\n${columns('INFO [2020-01-01 10:00:00,001] jepsen worker 0 - jepsen.util ', '\t')}`,
  'history.txt': columns('', '\t'),
};

describe.each(Object.entries(FORMATS))('%s', (_, text) => {
  test('gives the same calls with CRLF and blank lines, wherever its chunks end', () => {
    for (const variant of [text, text.replaceAll('\n', '\r\n'), `\n \n${text.replaceAll('\n', '\n\n')}\n\t\n`]) {
      for (const size of [1, 2, 3, 7, 31, 64, 2 ** 16]) expect(found(read(variant, size))).toEqual(CALLS);
    }
  });

  test('once damaged, gives calls or an error with a line, and the same in any chunks', () => {
    const scrap = fc.constantFrom(
      ...'{}[]()"\\#:;, \n\r\t0-.eN\0é',
      '',
      '#_',
      '#{',
      '##',
      'nil',
      '\\u',
      '1e999',
      '"__proto__"',
    );
    const edits = fc.array(fc.tuple(fc.nat(text.length), fc.nat(12), scrap), { minLength: 1, maxLength: 3 });
    const outcome = (damaged, size) => {
      try {
        return read(damaged, size);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        expect(error.message).toMatch(/^h, line \d+: /);
        return 'refused';
      }
    };
    const property = fc.property(fc.noBias(edits), fc.integer({ min: 1, max: 50 }), (changes, size) => {
      const damaged = changes.reduce((sum, [at, cut, put]) => sum.slice(0, at) + put + sum.slice(at + cut), text);
      expect(outcome(damaged, size)).toEqual(outcome(damaged));
    });
    fc.assert(property, runs(150));
  });
});

test.each([
  ['EDN', '{:time 1, :type :ok, :f :txn, :key "k", :process 1, :value [[:r :x [1 2]]]}'],
  ['EDN', '{:type :ok :value [1 "]"] :f :cas :process 12 :error :timed-out}'],
  ['JSON', '{"time":1,"type":"ok","f":"txn","key":5,"process":1,"value":[["r","x",[1,2]]]}'],
  ['JSON', '{"type": "ok", "value": 10, "f": "read", "process": 12, "node": "n1"}'],
])('what the short cut reads of a damaged %s event is what the parser does: %s', (format, text) => {
  const [spelling, parse] = format === 'EDN' ? [EDN_SPELLING, parseEdn] : [JSON_SPELLING, JSON.parse];
  const layouts = new Layouts(spelling);
  layouts.learn(parse(text), text, 0);
  let accepted = 0;
  const scrap = fc.constantFrom(...'[]"\\#:;, 0-7.a', '', '] [', '],"x":[', 'nil', 'null', '9'.repeat(15), '#_');
  const property = fc.property(fc.noBias(fc.tuple(fc.nat(text.length - 1), fc.nat(2), scrap)), ([at, cut, put]) => {
    const source = { text: text.slice(0, at) + put + text.slice(at + cut), offset: 0 };
    const event = layouts.read(source);
    if (!event) return;
    accepted++;
    const { process, type, f, value, key, time } = parse(source.text.slice(0, source.offset));
    expect(event).toEqual({
      process,
      type,
      f,
      value,
      key,
      time: ['number', 'bigint'].includes(typeof time) ? Number(time) : undefined,
    });
  });
  fc.assert(property, runs(1000));
  expect(accepted).toBeGreaterThan(10);
});

const INVOKE = '{:process 0 :type :invoke :f :read}';
test.each(
  [
    [`${INVOKE}\n${INVOKE}`, 'line 2: process 0 has two open calls: that of line 1'],
    [`${INVOKE}\n\n{:process 1 :type :ok}`, 'line 3: process 1 completes a call that it never invoked'],
    [`${INVOKE}\n{:process 0 :type :ok :f :write}`, 'line 2: process 0 completes a write, but invoked a read'],
    [`${INVOKE}\n{:process 0 :type :done}`, 'line 2: an event needs a :type'],
    [`${INVOKE}\n{:process 0\n:type :ok`, 'line 2: the event that begins here never ends'],
    [`[${INVOKE}\n`, 'line 1: the list that opens on line 1 is never closed'],
    [`${INVOKE}\n{:process 0 :type}`, 'line 2: a map has a key with no value'],
    [`${INVOKE}\n{:value [1 2)}`, 'line 2: ")" does not close'],
    [`${INVOKE}\n{:value 1x}`, 'line 2: "1x" is not a number'],
    [`${INVOKE}\n{:process 1 :type :invoke :key 1}`, 'line 2: some operations have a :key and some have none'],
    ['{"type":"invoke"}\n{"type":\n"ok",}\n', 'line 3: it is not JSON'],
    ['0 :invoke :read nil\n0 :okay :read 1', 'line 2: it is neither EDN nor JSON'],
    ['0 :invoke :cas [1 2', 'line 1: its value never ends'],
    [`{:value ${'['.repeat(1e5)}`, 'line 1: it is nested more than 256 levels'],
    [`{"value":${'['.repeat(1e5)}${']'.repeat(1e5)}}\n`, 'line 1: it is nested more than 256 levels'],
  ].map(([text, message]) => [message, text]),
)('a broken file is refused: %s', (message, text) => {
  expect(() => read(text)).toThrow(`h, ${message}`);
});

test.each(['{:value "', '{"value":"', '0 :invoke :read '])('an endless event is refused: %s', (start) => {
  function* endless() {
    yield start;
    while (true) yield 'x'.repeat(2 ** 20);
  }
  expect(() => [...new HistoryFile('h', endless()).calls()]).toThrow('longer than 32 MB');
});

test('whole numbers keep all their digits', () => {
  const [fromEdn] = read('{:type :invoke :f :write :value 9007199254740993}');
  const [fromJson] = read('{"type":"invoke","f":"write","value":9007199254740993}');
  expect([fromEdn.input, fromJson.input]).toEqual([9007199254740993n, 9007199254740993n]);
});

test('EDN gives what JSON would', () => {
  expect(parseEdn('{1 #{3 2}, :a/b (nil true -1.5e1 7N \\a "\\u00e9\\\\n")}')).toEqual({
    1: [2, 3],
    'a/b': [null, true, -15, 7, 'a', 'é\\n'],
  });
});

test('calls that name no process are not taken for those of one client', () => {
  const calls = read('{:type :invoke} {:type :ok} {:type :invoke} {:type :ok}');
  expect(new Set(calls.map(({ process }) => process)).size).toBe(2);
});

test.each([
  ['0 :invoke :write [:k 1]\n1 :invoke :read [:j nil]\n2 :invoke :cas [:k [1 2]]', ['k', 'j', 'k']],
  [
    '0 :invoke :write [[1 2] 3]\n1 :invoke :read [[1 2] nil]',
    [
      [1, 2],
      [1, 2],
    ],
  ],
  ['0 :invoke :txn [5 [[:r :x nil]]]', [5]],
  ['0 :invoke :txn [[:r :x nil] [:r :y nil]]', [undefined]],
  ['0 :invoke :cas [1 2]', [undefined]],
  ['0 :invoke :write [1 2]\n1 :invoke :read nil', [undefined, undefined]],
])('tuples are told from other pairs: %j', (text, keys) => {
  expect(read(text).map(({ key }) => key)).toEqual(keys);
});

test('pairs that could be either are not guessed at', () => {
  expect(() => read('0 :invoke :write [1 2]\n1 :invoke :read [1 2]')).toThrow('may be a key and its value');
});

test('what is written as EDN is read back the same', () => {
  // Whole numbers beyond a double's precision would come back as bigints, and no run records any.
  const small = (_, part) => (typeof part === 'number' && Math.abs(part) > 1e15 ? 1 : part);
  const value = fc.jsonValue({ maxDepth: 3 }).map((json) => JSON.parse(JSON.stringify(json), small));
  const property = fc.property(value, (input) => {
    const call = { process: 0, type: 'ok', f: 'write', input, value: input, key: 1, invoked: 0, completed: 1 };
    const [back] = read(ednLines([{ ...call, invokedAt: 0, completedAt: 5 }]).join('\n'));
    expect(back).toEqual(call);
  });
  fc.assert(property, runs(200));
});

test.each(models)('$name gives findings or an InputError for any values', async ({ load }) => {
  const check = await load();
  const atom = fc.constantFrom(null, 0, 1, 1.5, 2n ** 60n, '', 'r', 'w', 'append', true, {});
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, atom, fc.array(tie('value'), { maxLength: 3 })),
  }));
  const steps = fc.array(fc.tuple(fc.constantFrom('r', 'w', 'append'), atom, value), { maxLength: 3 });
  const call = fc.record({
    f: fc.constantFrom('read', 'write', 'cas', 'add', 'get', 'append', 'acquire', 'txn'),
    type: fc.constantFrom('ok', 'ok', 'fail', 'info'),
    value: fc.oneof(value, steps),
  });
  const property = fc.property(fc.array(call, { maxLength: 3 }), (parts) => {
    const calls = parts.map((part, at) => ({
      ...part,
      input: part.value,
      process: at,
      invoked: at,
      completed: at + 1,
    }));
    try {
      JSON.stringify(check(calls, { budget: new Budget() }));
      return true;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return /^Event \d+: /.test(error.message);
    }
  });
  fc.assert(property, runs(150));
});
