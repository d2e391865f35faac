import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { formatDuration, parseDuration } from '../../runs/duration.js';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';

async function expectRefusal(args, cause, options = {}) {
  const cwd = scratchFolder();
  const { exitCode, stdout, stderr } = await zooquake(args, { cwd, ...options });
  expect(stderr).toMatch(cause);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(stderr.split('\n').length).toBeLessThanOrEqual(3);
  expect({ exitCode, stdout }).toEqual({ exitCode: 254, stdout: '' });
  expect(existsSync(join(cwd, 'store')) ? readdirSync(join(cwd, 'store')) : []).toEqual([]);
}

describe('bad input gets its cause and a next step, and leaves no run', () => {
  test.each([
    [['test', '--zookeeper', '3.4'], /"3\.4" is not a release.*\n.*3\.4\.14/],
    [['test', '--workload', 'ephemral'], /no workload "ephemral".*\n.*ephemeral/],
    [['test', '--nemesis', 'kill,partion'], /no nemesis "partion"/],
    [['test', '--time-limt', '3s'], /unknown option '--time-limt.*--time-limit/s],
    [['test', '--time-limit', 'soon'], /"soon" is not a length of time/],
    [['test', '--nodes', '8'], /nodes cannot be 8.*\n.*1 to 7/],
    [['test', '--set', 'syncLimit'], /not a setting/],
    [['test', '--zookeeper', '3.9.6', '--builtin'], /different targets/],
    [['test', '--upgrade-to', '3.9.6'], /Upgrades are not supported for zooquake's own server/],
    [['test', '--observers', '1'], /observers, which is not supported/],
    [['test', '--nemesis', 'membership'], /membership, which is not supported/],
    [['inspect', '--connect', '2181'], /names no host/],
    [['reproduce', 'ZOOKEEPER-1'], /no scenario "ZOOKEEPER-1"/],
    [['reproduce', './nothing.ts'], /no file \.\/nothing\.ts/],
  ])('%j', (args, cause) => expectRefusal(args, cause));

  test('no Java', () =>
    expectRefusal(['test', '--zookeeper', '3.9.6'], /needs Java/, { env: { PATH: scratchFolder(), JAVA_HOME: '' } }));

  test('a store that cannot be written', async () => {
    const file = join(scratchFolder(), 'file');
    writeFileSync(file, '');
    await expectRefusal(['test', '--store', join(file, 'store')], /Cannot write to .*store: ENOTDIR/);
  });

  test.each([
    ['export default {', /Cannot load .*bug\.ts/],
    ["export default { id: 'X', title: 't', anomaly: 'a', affected: {} }", /not a scenario: run/],
  ])('a scenario file of %j', async (text, cause) => {
    const file = join(scratchFolder(), 'bug.ts');
    writeFileSync(file, text);
    await expectRefusal(['reproduce', file], cause);
  });
});

test('lengths of time, as people type them', () => {
  const spellings = ['90s', '90', '1m30s', '1.5m', ' 90 S ', '1min 30sec', '90000ms'];
  expect(spellings.map(parseDuration)).toEqual(spellings.map(() => 90_000));
  for (const text of ['', '0s', '-5s', '5x', '1,5m', 's', '1.2.3'])
    expect(() => parseDuration(text)).toThrow(/not a length/);
  expect([90_000, 120_000, 1500].map(formatDuration)).toEqual(['90s', '2m', '1500ms']);
});

test('list gives a name for each item, and nothing but JSON', async () => {
  const items = jsonLines((await zooquake(['list', '--json'])).stdout);
  expect(items.map(({ name }) => name)).toEqual(
    expect.arrayContaining(['ephemeral', 'pause', 'ZOOKEEPER-1496', '3.9.6']),
  );
});
