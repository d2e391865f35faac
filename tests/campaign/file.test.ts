import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { scenarios } from '../../scenarios/index.js';
import { loadCampaign, planNight } from '../../tools/campaign/campaign.js';
import { workloads } from '../../workloads/index.js';
import { scratchFolder } from '../support/cli.js';

const TARGETS = 'targets:\n  ours: { builtin: true }\n  new: { zookeeper: 3.9.6 }\n';

function load(content) {
  const file = join(scratchFolder(), 'night.yaml');
  writeFileSync(file, content);
  return loadCampaign(file);
}

const jobsOf = async (content, night = '2026-03-01', shards = 1) => planNight(await load(content), night, shards);

describe('a campaign file', () => {
  const matrix = `${TARGETS}tests:
  - workloads: [register, set]
    nemeses: [none, [partition, kill]]
    time-limit: 1m30s
`;

  it('is spelt out as every combination', async () => {
    const jobs = await jobsOf(matrix);
    expect(jobs.map(({ name }) => name).slice(2, 5)).toEqual([
      'set on ours with no faults, 90s',
      'set on ours under partition+kill, 90s',
      'register on new with no faults, 90s',
    ]);
    expect(jobs).toHaveLength(8);
    expect(jobs[7].task.options).toMatchObject({
      target: { kind: 'release', version: '3.9.6' },
      workload: 'set',
      nemeses: ['partition', 'kill'],
      timeLimitMs: 90_000,
    });
  });

  it.each([
    ['with a byte order mark and CRLF', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
    ['with CR alone', (text) => text.replaceAll('\n', '\r')],
    ['with nemeses as on the command line', (text) => text.replace('[partition, kill]', '"partition, kill"')],
    ['with capitals', (text) => text.replace('register', 'Register').replace('kill', 'KILL').replace('true', 'Yes')],
  ])('means the same %s', async (_, retype) => {
    const tasksOf = async (text) => (await jobsOf(text)).map(({ name, task }) => [name, task]);
    expect(await tasksOf(retype(matrix))).toEqual(await tasksOf(matrix));
  });

  it("passes on an operator's options, and keeps numbers as they were typed", async () => {
    const [{ task, target }] = await jobsOf(`targets:
  old: { zookeeper: 3.4.10, set: { snapCount: 0100, forceSync: no }, jvm-args: -Xmx1g, log-level: debug }
tests:
  { upgrade-to: 3.5.10, roll: [portUnification=true, sslQuorum=true], observers: 1, preload: 50, max-outage: 5s, exec: ./lock.sh, model: mutex }`);
    expect(target).toBe('old to 3.5.10');
    expect(task.options).toMatchObject({
      target: { version: '3.4.10' },
      settings: { snapCount: '0100', forceSync: 'no' },
      jvmArgs: ['-Xmx1g'],
      logLevel: 'debug',
      upgradeTo: '3.5.10',
      roll: ['portUnification=true', 'sslQuorum=true'],
      observers: 1,
      preload: 50,
      maxOutageMs: 5000,
      exec: './lock.sh',
      model: 'mutex',
    });
  });

  it.each([
    ['tests:\n  - workload: set', 5, 'has no key "workload"'],
    ['tests:\n  - workloads:\n      - set\n      - sett', 7, 'There is no workload "sett"'],
    ['tests:\n  - nemeses: [kill, [pause, boom]]', 5, 'There is no nemesis "boom"'],
    ['tests:\n  - nodes: 3\n    time-limit: soon', 6, '"soon" is not a length of time'],
    ['tests:\n  - nodes: 9', 5, 'The number of nodes cannot be 9'],
    ['tests:\n  - nodes: 3\n    targets: [ours, old]', 6, 'There is no target "old"'],
    ['tests:\n  - targets: new\n    runtimes: simulation', 6, 'cannot run in the simulation runtime'],
    ['tests:\n  - nodes: 3\n  - { targets: new, nodes: 1, observers: 1 }', 6, 'need at least 3 voters'],
    ['tests:\n  - { targets: ours, upgrade-to: 3.9.6 }', 5, 'Upgrades are not supported'],
    ['tests:\n  - { targets: new, exec: ./x, model: mutx }', 5, 'mutx'],
    ['tests:\n  - repeat: 9999', 5, 'past 10000 runs'],
    ['tests:\n  - nodes: 3\n    nodes: 5', 6, 'unique'],
    ['tests:\n\t- nodes: 3', 5, 'Tabs'],
    ['  both: { builtin: true, zookeeper: 3.9.6 }', 4, 'are different targets'],
    ['  odd: { zookeeper: 3.9.6, set: { dataDir: /data } }', 4, 'dataDir'],
    ['  odd: { defect: nonesuch }', 4, 'There is no defect'],
    ['  odd: { zookeeper: 3.9.6, config: absent.cfg }', 4, 'absent.cfg'],
    ['scenarios:\n  - ids:\n      - ZOOKEEPER-1496\n      - ZOOKEEPER-1', 7, 'There is no scenario'],
    ['tests: {}\nexpected:\n  - { reason: old, workloads: lock, anomalies: x }', 6, 'fits no run'],
    ['tests: {}\nexpected:\n  - { reason: anything goes }', 6, 'must say what it expects'],
    ['', 1, 'nothing to run'],
  ])('names the line of the mistake in %j', async (rest, line, cause) => {
    const error = await load(TARGETS + rest).catch((thrown) => thrown);
    expect(error).toMatchObject({ name: 'InputError', message: expect.stringContaining(`night.yaml, line ${line}: `) });
    expect(error.message).toContain(cause);
  });

  it('names a no-break space, which cannot be seen', async () => {
    const error = await load(matrix.replace('time-limit: ', 'time-limit:\xa0')).catch((thrown) => thrown);
    expect(`${error.message} ${error.nextStep}`).toMatch(/line 7: .* no-break space/);
  });

  it('is the same campaign however the accents of its name are stored', async () => {
    expect((await load(`name: Zoe\u0308\n${matrix}`)).name).toBe('Zo\u00eb');
  });

  it('names the cause when it is not UTF-8', async () => {
    const error = await load(Buffer.from(`\uFEFF${matrix}`, 'utf16le')).catch((thrown) => thrown);
    expect(error.nextStep).toContain('saved as UTF-8');
  });
});

describe('a night', () => {
  const content = `${TARGETS}tests:
  - { workloads: [register, set], repeat: 3 }
  - { targets: ours, time-limit: 5m, seed: 40, repeat: 2 }
`;
  const seedsOf = async (...args) => (await jobsOf(content, ...args)).map(({ task }) => task.options.seed);

  it('has fresh seeds unless they are pinned, whatever the number of shards', async () => {
    const [tonight, tomorrow] = [await seedsOf('2026-03-01'), await seedsOf('2026-03-02')];
    expect(tonight.filter((seed) => tomorrow.includes(seed))).toEqual([40, 41]);
    expect(new Set(tonight).size).toBe(14);
    expect(await seedsOf('2026-03-01', 5)).toEqual(tonight);
  });

  it('takes a run whose faults have changed for another, even if its name has not', async () => {
    const jobOf = async (last) => (await jobsOf(`${TARGETS}tests: { nemeses: "pause,kill,delay,${last}" }`))[0];
    const [one, other] = [await jobOf('clock'), await jobOf('restart')];
    expect([one.name, one.digest === other.digest]).toEqual([other.name, false]);
  });

  it('is shared out by length', async () => {
    const jobs = await jobsOf(content, '2026-03-01', 3);
    const minutesOf = (index) =>
      jobs.reduce((sum, { shard, estimateMs }) => sum + (shard === index ? estimateMs / 60_000 : 0), 0);
    expect([1, 2, 3].map(minutesOf)).toEqual([6.75, 6.75, 6]);
  });
});

it('our nightly campaign has every workload and every scenario', async () => {
  const { cells } = await loadCampaign('campaigns/nightly.yaml');
  const topics = new Set(cells.map(({ topic }) => topic));
  const names = [...workloads.map(({ name }) => name), ...scenarios.map(({ id }) => id)];
  expect(names.filter((name) => !topics.has(name))).toEqual([]);
});

it("the manual's example is a campaign", async () => {
  const [, example] = /```yaml\n(.*?)```/s.exec(readFileSync('docs/campaigns.md', 'utf8'));
  expect((await load(example)).cells.length).toBeGreaterThan(1);
});
