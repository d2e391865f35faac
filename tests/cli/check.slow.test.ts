import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { useBrowser } from '../support/browser.js';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';
import { registerHistory } from '../support/synthetic/register-history.js';
import { SHAPES } from '../support/synthetic/shapes.js';
import { writeHistory } from '../support/synthetic/write-history.js';
import { lacksCommands } from '../support/tools.js';

async function check(files, model) {
  return jsonLines((await zooquake(['check', ...files, '--model', model, '--json', '--out', scratchFolder()])).stdout);
}

test.each(['wide', 'many crashes'])('a %s history is decided, wherever its violation is', async (name) => {
  const folder = scratchFolder();
  const variants = [{}, { violation: 'fresh' }, { violation: 'ordinary' }, { violation: 'ordinary', at: 0.5 }];
  const files = variants.map((variant, seed) =>
    writeHistory(join(folder, `${seed}`), registerHistory({ ...SHAPES[name], ...variant, seed })),
  );
  const verdicts = (await check(files, 'cas-register')).map(({ verdict }) => verdict);
  expect(verdicts).toEqual(['valid', 'invalid', 'invalid', 'invalid']);
});

test.each([
  ['register', 'cas-register'],
  ['list-append', 'list-append'],
  ['bank', 'bank'],
])('a %s run under faults exports to EDN that is judged alike', async (workload, model) => {
  const store = scratchFolder();
  const flags = ['--workload', workload, '--nemesis', 'kill,partition', '--time-limit', '15s', '--rate', '60'];
  const { stdout } = await zooquake([
    'test',
    '--runtime',
    'simulation',
    '--seed',
    '1',
    '--store',
    store,
    '--json',
    ...flags,
  ]);
  const [{ run, verdict }] = jsonLines(stdout);
  const file = join(store, 'history.edn');
  writeFileSync(file, (await zooquake(['export', run])).stdout);
  const [exported] = await check([file], model);
  expect([verdict, exported.verdict]).toEqual(['valid', 'valid']);
  expect(exported.operations.ok).toBeGreaterThan(100);
});

describe.skipIf(lacksCommands('chromium'))('the report of a file', () => {
  const visit = useBrowser();
  async function reportOf(model, ...calls) {
    const file = join(scratchFolder(), 'history.txt');
    writeFileSync(
      file,
      calls.map(([f, input, value = input]) => `0 :invoke ${f} ${input}\n0 :ok ${f} ${value}\n`).join(''),
    );
    const [{ report }] = await check([file], model);
    return visit(pathToFileURL(report));
  }

  test('draws the witness, with values as text', async () => {
    const page = await reportOf('register', [':write', '"<b>"'], [':write', 2], [':read', 'nil', '"<b>"']);
    expect(await page.locator('.overlaps li code').allInnerTexts()).toEqual(['write "<b>"', 'write 2', 'read "<b>"']);
    expect(await page.locator('.overlaps li.culprit code').innerText()).toBe('read "<b>"');
  });

  test('draws the cycle', async () => {
    const page = await reportOf('list-append', [':txn', '[[:append :x 1]]'], [':txn', '[[:r :x nil]]']);
    expect(await page.locator('figure svg').isVisible()).toBe(true);
    expect(await page.locator('figure').innerText()).toContain('and so missed that T0 appended 1 to key "x"');
  });
});
