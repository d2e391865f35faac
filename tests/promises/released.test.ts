// All under fixtures/ was made by, or shipped with, the first release (0a2d271). It must keep working as it is.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execaSync } from 'execa';
import { expect, test } from 'vitest';
import { assertValid, buildSite, runTest } from 'zooquake';
import { readRecords } from '../../results/campaigns/record.js';
import { storeShard } from '../results/stores.js';
import { CLI, jsonLines, scratchFolder, zooquake } from '../support/cli.js';
import { rehearseTest } from '../support/runs.js';
import { noIdTwice, uniqueIds } from './fixtures/examples/unique-ids.js';

const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));

/** The store and the site that it made from night.yaml. */
function stored() {
  const cwd = scratchFolder();
  execaSync('tar', ['xzf', fixture('stored.tar.gz')], { cwd });
  const runs = readdirSync(join(cwd, 'store')).filter((name) => name !== 'campaigns' && name !== 'latest');
  return { cwd, runs: runs.map((name) => join(cwd, 'store', name)) };
}

const typesOf = ({ verdict, anomalies }) => [verdict, ...new Set(anomalies.map(({ type }) => type).sort())];

test('its runs are judged as they were', async () => {
  const { runs } = stored();
  const before = runs.map((run) => JSON.parse(readFileSync(join(run, 'result.json'), 'utf8')));
  const after = jsonLines((await zooquake(['check', ...runs, '--json'])).stdout);
  expect(after.map(({ verdict }) => verdict)).toEqual(['valid', 'invalid', 'invalid']);
  // What merely follows from a loss is now left out.
  for (const [at, result] of after.entries())
    expect(typesOf(before[at])).toEqual(expect.arrayContaining(typesOf(result)));
  expect(after[0].checkers.map(({ name }) => name)).toEqual(expect.arrayContaining(['preload', 'availability']));
});

test('its runs replay, with every option', async () => {
  const { cwd, runs } = stored();
  const [replay] = jsonLines((await zooquake(['test', '--replay', runs[0], '--json'], { cwd })).stdout);
  expect(replay.command).toContain('--nemesis clock,kill --time-limit 6s --nodes 3 --preload 20 --max-outage 10s');
  expect(replay.verdict).toBe('valid');
});

test('its campaign means what it did, and a new night joins its site with no old finding taken for news', async () => {
  const { cwd } = stored();
  // A seed gives another history in another release, so the planted gap needs a seed that meets it in this one.
  const gap = {
    target: { kind: 'builtin', defect: 'gap-in-diff' },
    workload: 'set',
    nemeses: ['kill'],
    rate: 30,
    timeLimitMs: 10_000,
  };
  let seed = 1;
  while ((await rehearseTest({ ...gap, runtime: 'simulation', seed })).result.verdict !== 'invalid') seed++;
  writeFileSync(
    join(cwd, 'night.yaml'),
    readFileSync(fixture('night.yaml'), 'utf8').replace('seed: 2', `seed: ${seed}`),
  );
  await zooquake(['campaign', 'night.yaml', '--night', '2026-03-02'], { cwd });
  const [old, fresh] = readRecords(join(cwd, 'store')).map(({ jobs }) => jobs);
  const summary = ({ name, outcome }) => [name, outcome.status];
  expect(old.map(({ outcome }) => outcome.status)).toEqual(['passed', 'finding', 'expected']);
  expect(fresh.map(summary)).toEqual(old.map(summary));
  const divergence = ([, job]) => job.outcome.findings.find(({ type }) => type === 'diverged-replica').difference;
  expect([divergence(old), divergence(fresh)]).toEqual(['existence', 'existence']);

  expect((await zooquake(['report', 'store'], { cwd })).stderr).toBe('');
  expect(readRecords(join(cwd, 'site')).map(({ night }) => night)).toEqual(['2026-03-01', '2026-03-02']);
  const feed = readFileSync(join(cwd, 'site/feed.xml'), 'utf8');
  expect(feed.match(/(?<=diverged-replica on .*: ).*\)/g)).toEqual(['first seen (night, 2026-03-01)']);
});

test('its site takes a new night, and keeps each old report whole under a banner', () => {
  const site = join(stored().cwd, 'site');
  const read = (name) => readFileSync(join(site, 'reports', name), 'utf8');
  const old = readdirSync(join(site, 'reports')).map((name) => [name, read(name)]);
  buildSite([storeShard('2026-03-02', [['set', 'sound', 'passed']], { campaign: 'night' })], site);
  expect(readdirSync(join(site, 'nights'))).toEqual(['2026-03-01_night.html', '2026-03-02_night.html']);
  expect(old).toHaveLength(3);
  for (const [name, before] of old) {
    expect(read(name)).toContain('Night after, 2026-03-02');
    expect(read(name).replace(/<!--site .*<!--\/site-->/s, '')).toBe(before);
  }
  expect(old.map(([name]) => read(name)).join()).toContain(
    'The campaign expects missed-watch-event here: A planted defect.',
  );
});

test('its example of a workload and a checker works', async () => {
  const options = {
    runtime: 'simulation',
    nodes: 1,
    workload: uniqueIds,
    checkers: [noIdTwice],
    nemeses: ['power-loss'],
    rate: 50,
    seed: 1,
    store: scratchFolder(),
  };
  assertValid(await runTest(options));
  const unsynced = await runTest({ ...options, settings: { forceSync: 'no' } });
  expect(() => assertValid(unsynced)).toThrow('duplicate-id: The id');
});

test.each([
  [
    'test',
    '--target',
    fixture('examples/own-target.ts'),
    ...'--workload set --nemesis none --time-limit 1s'.split(' '),
  ],
  ['reproduce', fixture('examples/my-bug.ts'), '--builtin', '--runtime', 'simulation'],
])('its target, and the scenario of its tutorial, work: %s', async (...args) => {
  const { stdout } = await zooquake(args, { cwd: scratchFolder(), env: { SERVER: CLI } });
  expect(stdout).toMatch(/^valid: /);
});

test('importing the package leaves V8 as it was, and so does collecting garbage', () => {
  const script = `await import('zooquake'); (await import('./dist/checkers/garbage.js')).collectGarbage();
    console.log((await import('node:vm')).runInNewContext('typeof gc'))`;
  expect(execaSync(process.execPath, ['--input-type=module', '-e', script]).stdout).toBe('undefined');
});
