import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { audit } from '../../cli/audit.js';
import { compareReleases } from '../../cli/comparison.js';
import { plan } from '../../runs/plan.js';
import { runScenario } from '../../runs/run.js';
import { findScenario } from '../../runs/scenarios.js';
import { scenarios } from '../../scenarios/index.js';
import { storedRuns } from '../../tools/catalog/staged-runs.js';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';

test('every scenario is carried through on our own server, and is valid', async () => {
  const args = ['reproduce', 'all', '--builtin', '--runtime', 'simulation', '--json', '--store', scratchFolder()];
  // With this seed, a follower once joined a leader that had just given up, and waited a whole initLimit for it.
  const { exitCode, stdout } = await zooquake([...args, '--seed', '570886243']);
  expect(jsonLines(stdout)).toMatchObject(
    scenarios.map(({ id, needs }) =>
      needs?.includes('addresses') || needs?.includes('observers')
        ? { name: id, outcome: 'not applicable' }
        : { name: id, outcome: 'not reproduced', verdict: 'valid', runs: { length: 1 } },
    ),
  );
  expect(exitCode).toBe(0);
}, 240_000);

const clockStep = await findScenario('ZOOKEEPER-1366');
const lostWatch = await findScenario('ZOOKEEPER-4466');
const brokenOff = (scenario) => ({
  ...scenario,
  id: `BROKEN-${scenario.id}`,
  async run(stage) {
    await scenario.run(stage);
    await stage.step('a miracle', () => new Promise(() => {}));
  },
});

async function auditOfBadClock(some) {
  const lines = [];
  vi.spyOn(console, 'log').mockImplementation((line = '') => lines.push(line));
  vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => vi.restoreAllMocks());
  const target = { kind: 'builtin', defect: 'wall-clock-expiry' };
  const verdict = await audit(some, { target, runtime: 'simulation', store: scratchFolder() }, { passes: 1 });
  return { verdict, lines, rows: lines.slice(1, 1 + some.length).map((line) => line.split(/ {2,}/)) };
}

test('the table gives each outcome, with its evidence or its reason', async () => {
  const needy = { ...lostWatch, id: 'NEEDY', needs: ['time-travel'] };
  const { verdict, lines, rows } = await auditOfBadClock([clockStep, lostWatch, brokenOff(clockStep), needy]);
  expect(rows.map((row) => row.slice(0, 3))).toEqual([
    ['ZOOKEEPER-1366', 'reproduced', '3.4.11, 3.5.1'],
    ['ZOOKEEPER-4466', 'not reproduced', '3.9.0'],
    ['BROKEN-ZOOKEEPER-1366', 'inconclusive', '3.4.11, 3.5.1'],
    ['NEEDY', 'not applicable', '3.9.0'],
  ]);
  expect(rows.map((row) => existsSync(row.at(-1)))).toEqual([true, true, true, false]);
  expect(lines).toContainEqual(expect.stringMatching(/^BROKEN.*a miracle.*expired-early/));
  expect(lines).toContainEqual(expect.stringMatching(/^NEEDY.*time-travel/));
  expect(lines.at(-1)).toMatch(/wall-clock-expiry.*1 reproduced, 1 not reproduced, 1 inconclusive, 1 not applicable/);
  expect(verdict).toBe('invalid');
});

test('a staging that is not carried through is no pass', async () => {
  const { verdict, rows } = await auditOfBadClock([lostWatch, brokenOff(lostWatch)]);
  expect(rows.map((row) => row[1])).toEqual(['not reproduced', 'inconclusive']);
  expect(verdict).toBe('unknown');
});

test('a comparison of releases that makes no run is no pass', async () => {
  vi.spyOn(console, 'log').mockImplementation(() => {});
  vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => vi.restoreAllMocks());
  const options = { target: { kind: 'builtin' }, store: scratchFolder() };
  const upgrade = { upgradeTo: '3.9.7', passes: 1 };
  const ofClient = await findScenario('CURATOR-621');
  await expect(compareReleases([ofClient], options, upgrade)).rejects.toThrow('CURATOR-621 is not a bug of a release');
  // With --client, no bug of the server applies on either side.
  expect(await compareReleases([lostWatch], { ...options, client: ofClient.affected.client }, upgrade)).toBe('unknown');
});

test('an image is got ready for containers, unless a runtime is given', () => {
  const image = { kind: 'image', image: 'zookeeper:3.9' };
  expect(plan({ target: image, seed: 1 }).runtime).toBe('container');
  expect(plan({ target: image, seed: 1, runtime: 'process' }).runtime).toBe('process');
});

test('a stored run counts again only if it was finished, and made with the same options', async () => {
  const options = { target: { kind: 'builtin' }, runtime: 'simulation', store: scratchFolder() };
  const { folder } = await runScenario(lostWatch, options);
  await runScenario(clockStep, options);
  await runScenario(lostWatch, { ...options, control: true });
  await runScenario(lostWatch, { ...options, settings: { syncLimit: '7' } });
  await runScenario(lostWatch, { ...options, target: { kind: 'builtin', defect: 'lost-watch' } });
  const config = join(scratchFolder(), 'zoo.cfg');
  writeFileSync(config, 'tickTime=2000\nsnapCount=500\n');
  await runScenario(lostWatch, { ...options, config });
  const stop = new AbortController();
  const observer = { onEvent: (event) => event.f === 'step' && stop.abort() };
  await runScenario(lostWatch, { ...options, signal: stop.signal, observer });
  expect(await storedRuns(lostWatch, options)).toMatchObject([{ folder, result: { isStaged: true } }]);
});

test.each([
  ['reproduce all --zookeeper 3.4', '"3.4" is not a release'],
  ['reproduce all --builtin --set dataDir=x', 'dataDir cannot be changed'],
  ['reproduce all --builtin --control', 'runs no controls'],
  ['bisect ZOOKEEPER-1496 --from 3.5.0 --to 3.4.14', 'is later than'],
  ['bisect ZOOKEEPER-1496 --runtime simulation', 'simulation'],
  ['bisect ZOOKEEPER-1', 'There is no scenario'],
])('`%s` is refused with one error', async (command, cause) => {
  const { exitCode, stdout, stderr } = await zooquake(command.split(' '), { cwd: scratchFolder() });
  expect(stderr.match(/^error: .*/gm)).toEqual([expect.stringContaining(cause)]);
  expect({ exitCode, stdout }).toEqual({ exitCode: 254, stdout: '' });
});

test('a handshake that is never answered is tried again within its step', async () => {
  const run = async (stage) => {
    await stage.form();
    let handshakes = 0;
    const seen = new WeakMap();
    const isFirst = (packet) => (seen.get(packet) ?? seen.set(packet, ++handshakes).get(packet)) === 1;
    const lost = stage.links.hold({ type: 'CONNECT', where: isFirst });
    await stage.step('a client connects', () => stage.session(1));
    expect(lost.hits).toBe(1);
  };
  const options = { target: { kind: 'builtin' }, runtime: 'simulation', store: scratchFolder() };
  expect((await runScenario({ ...lostWatch, run }, options)).result).toMatchObject({ verdict: 'valid', doubts: [] });
});
