import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';

const alone = (...calls) =>
  calls.map(([f, input, value = input]) => `0\t:invoke\t:${f}\t${input}\n0\t:ok\t:${f}\t${value}\n`).join('');
const VALID = alone(['write', 1], ['read', 'nil', 1]);
const STALE = alone(['write', 1], ['write', 2], ['read', 'nil', 1]);

/** Runs `check` in a folder that holds these files. */
async function check(files, flags) {
  const cwd = scratchFolder();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
  return { cwd, ...(await zooquake(['check', ...Object.keys(files), ...flags, '--out', 'out'], { cwd })) };
}

test('each file gets its verdict, and invalid outranks unknown', async () => {
  const files = { good: `\ufeff${VALID.replaceAll('\n', '\r\n')}`, stale: STALE, empty: '' };
  const { cwd, stdout, exitCode } = await check(files, ['--model', 'register', '--json']);
  expect(jsonLines(stdout)).toMatchObject([
    { file: 'good', verdict: 'valid', anomalies: [], operations: { ok: 2, fail: 0, info: 0 } },
    { file: 'stale', verdict: 'invalid', anomalies: [{ type: 'non-linearizable', lines: [1, 2, 3, 4, 5, 6] }] },
    { file: 'empty', verdict: 'unknown' },
  ]);
  expect(exitCode).toBe(1);
  expect(readdirSync(join(cwd, 'out'))).toEqual(['stale.html']);
});

test('a file that cannot be judged is named, and costs the others nothing', async () => {
  const files = { foreign: VALID + alone(['add', 1]), packed: Buffer.from([0x1f, 0x8b, 0xff]), good: VALID };
  const { stdout, stderr, exitCode } = await check(files, ['--model', 'register']);
  expect(stderr).toContain('foreign, line 5: it has :f "add", but the operations of a register are read and write.');
  expect(stderr).toContain('packed, line 1: it is not UTF-8 text.');
  expect([stdout.split('\n')[0], exitCode]).toEqual(['valid: good as register', 254]);
});

test('transactions are judged at the level asked for, and the result says what is ruled out', async () => {
  const files = { stale: alone(['txn', '[[:append :x 1]]'], ['txn', '[[:r :x nil]]']) };
  const strict = await check(files, ['--model', 'list-append']);
  expect(strict.stdout).toContain('G-single-process: ');
  expect(strict.stdout).toContain('ruled out: strong-session-snapshot-isolation, strong-snapshot-isolation, strong-');
  expect((await check(files, ['--model', 'list-append', '--consistency', 'serializable'])).exitCode).toBe(0);
});

test('every model keeps keys apart, in tuples or in fields', async () => {
  const tuples = alone(
    ['add', '[:a 1]'],
    ['add', '[:b 5]'],
    ['read', '[:a nil]', '[:a 1]'],
    ['read', '[:b nil]', '[:b 6]'],
  );
  const fields = tuples.replace(/0\t(\S+)\t(\S+)\t\[(\S+) (\S+)\]/g, '{:process 0 :type $1 :f $2 :key $3 :value $4}');
  const { stdout } = await check({ tuples, fields }, ['--model', 'counter', '--json']);
  const anomalies = [{ message: 'Key "b": Process 0 read 6, but the counter held 5.' }];
  expect(jsonLines(stdout)).toMatchObject([{ anomalies }, { anomalies }]);
});

test.each([
  [[], 'A history file needs --model'],
  [['--model', 'queue'], 'There is no model "queue"'],
  [['--model', 'register', '--consistency', 'serializable'], 'does not take --consistency'],
])('%j is refused', async (flags, message) => {
  expect(await check({ good: VALID }, flags)).toMatchObject({
    exitCode: 254,
    stderr: expect.stringContaining(message),
  });
});

test('the package exports the same checkers', async () => {
  const file = join(scratchFolder(), 'stale');
  writeFileSync(file, STALE);
  const script = `import { checkFile } from 'zooquake';
    console.log((await checkFile(process.argv[1], { model: 'register' })).verdict);`;
  expect((await execa(process.execPath, ['--input-type=module', '-e', script, file])).stdout).toBe('invalid');
});

async function simulatedRun(flags) {
  const store = scratchFolder();
  const common = ['--runtime', 'simulation', '--seed', '1', '--rate', '100', '--store', store, '--json'];
  const [result] = jsonLines((await zooquake(['test', ...common, ...flags])).stdout);
  return { ...result, store };
}

test('a run is judged again as it was, even where it cannot be stored, and as unknown once it is cut short', async () => {
  const { run, store, ...first } = await simulatedRun([
    '--workload',
    'register',
    '--nemesis',
    'none',
    '--time-limit',
    '2s',
  ]);
  const recheck = () => zooquake(['check', run, '--json', '--out', join(store, 'out')]);
  // Permissions would not stop root, but a folder in the file's place does.
  rmSync(join(run, 'result.json'));
  mkdirSync(join(run, 'result.json'));
  const unstored = await recheck();
  expect(unstored.stderr).toContain('warning: this verdict is not stored with the run.');
  const [again] = jsonLines(unstored.stdout);
  expect(again).toMatchObject({ verdict: 'valid', operations: first.operations, checkers: first.checkers });
  expect(again.report).toContain(join(store, 'out'));

  rmSync(join(run, 'result.json'), { recursive: true });
  const history = readFileSync(join(run, 'history.jsonl'), 'utf8');
  writeFileSync(join(run, 'history.jsonl'), history.slice(0, history.indexOf('\n', history.length / 2) - 9));
  expect(await recheck()).toMatchObject({ exitCode: 2, stdout: expect.stringContaining('cut short') });
  expect(JSON.parse(readFileSync(join(run, 'result.json'), 'utf8')).verdict).toBe('unknown');
});

const txn = (process, type, value) => `{:process ${process} :type :${type} :f :txn :value ${value}}\n`;

test.each([
  ['register', alone(['write', 1])],
  ['kv-append', alone(['put', '"a"'], ['append', '"b"'])],
  ['list-append', txn(0, 'invoke', '[[:append 1 1]]') + txn(0, 'ok', '[[:append 1 1]]')],
  ['multi-register', txn(0, 'invoke', '[[:w :x 1]]') + txn(0, 'ok', '[[:w :x 1]]')],
])('a %s that was never read is unknown', async (model, history) => {
  expect(await check({ history }, ['--model', model])).toMatchObject({
    exitCode: 2,
    stdout: expect.stringContaining('No read succeeded'),
  });
});

test.each([
  [
    'rw-register',
    txn(0, 'invoke', '[[:w 1 1] [:r 2 nil]]') + txn(0, 'ok', '[[:w 1 9] [:r 2 nil]]'),
    'line 2: it completes the steps',
  ],
  [
    'multi-register',
    txn(0, 'invoke', '[[:w 1 1] [:r 2 nil]]') + txn(0, 'ok', '[[:r 2 nil]]'),
    'line 2: it completes the steps',
  ],
  [
    'register',
    [
      [0, 'invoke', 70],
      [0, 'ok', 80],
      [1, 'invoke', 10],
      [1, 'ok', 20],
    ]
      .map(([process, type, time]) => JSON.stringify({ process, type, f: 'read', value: null, time }))
      .join('\n'),
    'line 4: its :time goes back',
  ],
])('a history of a %s that contradicts itself is refused, with the line', async (model, history, message) => {
  expect(await check({ history }, ['--model', model])).toMatchObject({
    exitCode: 254,
    stderr: expect.stringContaining(message),
  });
});

test('write skew breaks snapshot isolation only if both also wrote one key, though nobody read that', async () => {
  const skew = (shared) =>
    txn(0, 'invoke', '[[:r :a nil] [:append :b 1] [:append :c 1]]') +
    txn(1, 'invoke', `[[:r :b nil] [:append :a 2] [:append ${shared} 2]]`) +
    txn(0, 'ok', '[[:r :a []] [:append :b 1] [:append :c 1]]') +
    txn(1, 'ok', `[[:r :b []] [:append :a 2] [:append ${shared} 2]]`);
  const flags = ['--model', 'list-append', '--consistency', 'snapshot-isolation', '--json'];
  const { stdout } = await check({ conflict: skew(':c'), apart: skew(':d') }, flags);
  expect(jsonLines(stdout)).toMatchObject([{ anomalies: [{ type: 'G-single' }] }, { verdict: 'valid' }]);
});
