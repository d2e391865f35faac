import { appendFileSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { checkFile } from '../../runs/check-file.js';
import { CopyHistories } from '../../runs/packages/program-merge.js';
import { scratchFolder } from '../support/cli.js';

/** The files of some copies. Nothing looks at them until `look` is called. */
function copies(count) {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const folder = scratchFolder();
  mkdirSync(join(folder, 'program'));
  const histories = new CopyHistories(folder);
  const files = Array.from({ length: count }, (_, at) => histories.follow(`program/copy-${at + 1}.1.history`));
  const text = (copy, added) => appendFileSync(join(folder, files[copy].name), added);
  const merged = join(folder, 'program/history');
  return {
    files,
    text,
    merged,
    write: (copy, type, f, value) => text(copy, `${JSON.stringify({ process: 0, type, f, value })}\n`),
    look: (times = 1) => vi.advanceTimersByTime(2 * times),
    async verdict() {
      histories.close();
      return histories.merge()?.cause ?? (await checkFile(merged, { model: 'register' })).verdict;
    },
  };
}

test.each([
  ['each line is flushed', () => true],
  ['two lines are flushed at a time', (lines) => lines.length === 2],
  ['three lines are flushed at a time', (lines) => lines.length === 3],
  ['only outcomes flush', (lines) => lines.at(-1)[0] === 'ok'],
  ['a timer flushes', (_, at) => at % 5 === 0],
])(
  'the histories of a correct register never merge into an invalid one, however seldom we look, if %s',
  async (_, isDue) => {
    const step = fc.record({ copy: fc.nat(2), isWrite: fc.boolean(), looks: fc.nat(3) });
    const property = fc.asyncProperty(fc.array(step, { minLength: 40, maxLength: 80 }), async (steps) => {
      const files = copies(3);
      const { look, verdict } = files;
      const buffers = [[], [], []];
      const flush = (copy) => {
        for (const line of buffers[copy].splice(0)) files.write(copy, ...line);
      };
      let written = 0;
      const write = (copy, ...line) => {
        buffers[copy].push(line);
        if (isDue(buffers[copy], ++written)) flush(copy);
      };
      const open = [];
      let register = null;
      const advance = (copy, isWrite, at) => {
        const call = open[copy];
        if (!call) {
          open[copy] = isWrite ? { f: 'write', value: at } : { f: 'read', value: null };
          write(copy, 'invoke', open[copy].f, open[copy].value);
        } else if (!call.isApplied) {
          if (call.f === 'write') register = call.value;
          Object.assign(call, { isApplied: true, value: register });
        } else {
          write(copy, 'ok', call.f, call.value);
          open[copy] = undefined;
        }
      };
      for (const [at, { copy, isWrite, looks }] of steps.entries()) {
        advance(copy, isWrite, at);
        if (looks < 2) look();
      }
      for (let turn = 0; turn < 6; turn++, look()) advance(0, false, 0);
      for (const copy of buffers.keys()) flush(copy);
      expect(await verdict()).toMatch(isDue([['invoke']], 1) ? /^valid$/ : /^valid$|in blocks/);
    });
    await fc.assert(property, { seed: 1, numRuns: 20 });
  },
);

test.each([
  [1, 'invalid'],
  [0, 'valid'],
])(
  'with %i looks between a write and a read that misses it in another copy, the verdict is %s',
  async (looks, expected) => {
    const { write, look, verdict } = copies(2);
    write(0, 'invoke', 'write', 1);
    look();
    write(0, 'ok', 'write', 1);
    look(looks);
    write(1, 'invoke', 'read', null);
    look();
    write(1, 'ok', 'read', null);
    expect(await verdict()).toBe(expected);
  },
);

test.each([
  [1, 'valid'],
  [2, 'invalid'],
])('where a buffered write of 1 arrives after a read of %i, the verdict is %s', async (value, expected) => {
  const { write, look, verdict } = copies(2);
  const whole = (copy, f, asked, got) => {
    write(copy, 'invoke', f, asked);
    write(copy, 'ok', f, got);
    look();
  };
  whole(1, 'read', null, value);
  whole(0, 'write', 1, 1);
  expect(await verdict()).toBe(expected);
});

test('a killed copy leaves its call open, without the line that it was writing', async () => {
  const { write, text, look, verdict, files, merged } = copies(2);
  text(0, '\uFEFF{:process 0, :type :invoke, :f :write, :value 12345678901234567890}\r\n{:process 0, :ty');
  files[0].mayBeCutShort = true;
  look();
  write(1, 'invoke', 'read', null);
  text(1, '{"process": 0, "type": "ok", "f": "read", "value": 12345678901234567890}');
  expect(await verdict()).toBe('valid');
  expect(readFileSync(merged, 'utf8')).toContain('"value":12345678901234567890,"from":"copy-1.1:1"');
});

test('a history that is written in blocks is not judged, since too little is known of its order', async () => {
  const { write, look, verdict } = copies(2);
  write(1, 'invoke', 'read', null);
  write(1, 'ok', 'read', 1);
  look(20);
  for (const value of [1, 2, 3]) for (const type of ['invoke', 'ok']) write(0, type, 'write', value);
  expect(await verdict()).toMatch(/in blocks/);
});

test("a broken line is named in its copy's own file", async () => {
  const { write, verdict } = copies(2);
  write(1, 'ok', 'read', 1);
  expect(await verdict()).toMatch(/copy-2\.1\.history, line 1: .*never invoked/);
});
