import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { notesOf } from '../../history/history.js';
import { readHistory } from '../../history/run-files.js';
import { runTest } from '../../runs/run.js';
import { localRelease } from '../../systems/zookeeper/targets/local.js';
import { ensemble } from '../server/support/fixtures.js';
import { scratchFolder } from '../support/cli.js';
import { zookeeperWith } from '../support/runs.js';
import { lacksCommands } from '../support/tools.js';
import { busyNeighbour, contentsOf, testAt } from './connect-support.js';
import { expectValid, expectValidButFor, figuresOf } from './support.js';

describe.skipIf(lacksCommands('java', 'mvn'))('on real releases', { timeout: 300_000 }, () => {
  test("--connect is valid on a busy ensemble with ZooKeeper's sample settings, and leaves it as it was", async () => {
    const sample = { tickTime: '2000', initLimit: '10', syncLimit: '5', maxSessionTimeout: '40000' };
    const release = await localRelease('3.9.6', { jvmArgs: [] });
    const { nodes, connectString } = await ensemble(3, { ...sample, '4lw.commands.whitelist': 'srvr' }, release);
    // Before the neighbour begins, whose nodes would come and go under the walk.
    const before = Object.keys(await contentsOf(nodes[1]));
    const neighbour = await busyNeighbour(nodes[0], '/neighbour');

    const { result, folder } = await testAt(connectString, { workload: 'mixed', seed: 1, timeLimitMs: 15_000 });
    expect(await neighbour.stop()).toBeGreaterThan(0);
    expectValid(result);
    expect(result.tested).toContain('version 3.9.6, 3 nodes');
    expect(figuresOf(result, 'order').percentExact).toBeGreaterThanOrEqual(90);
    expect(notesOf(await readHistory(folder), 'start')[0].value.timing.tickMs).toBe(2000);
    const after = Object.keys(await contentsOf(nodes[1])).filter((path) => !path.includes('visitor'));
    expect(after.sort()).toEqual([...before, '/neighbour'].sort());
  });

  test.each([
    ['the observer', [4], 'invalid'],
    ['a voter', [1], 'unknown'],
  ])('a run in which only %s cannot start (%o) is %s', async (_, broken, verdict) => {
    const system = zookeeperWith((target) => ({
      ...target,
      launch: (layout) => ({ ...target.launch(layout), ...(broken.includes(layout.id) && { args: ['NoSuchClass'] }) }),
    }));
    const test = { workload: 'register', nemeses: ['none'], observers: 1, store: scratchFolder() };
    const { result } = await runTest({ target: { kind: 'release', version: '3.9.7' }, system, ...test });
    expect(result.verdict).toBe(verdict);
  });

  test.each([
    [{ enforceQuota: 'true', snapCount: '50' }, true],
    [{ 'authProvider.1': 'org.apache.zookeeper.server.auth.SASLAuthenticationProvider' }, false],
  ])('quota is valid across restarts with %o', async (settings, isEnforced) => {
    const target = { kind: 'release', version: '3.9.7' };
    const test = { workload: 'quota', nodes: 1, nemeses: ['restart'], rate: 60, seed: 1, timeLimitMs: 5000 };
    const { result, folder } = await runTest({ target, settings, ...test, store: scratchFolder() });
    expectValid(result);
    const { operations } = await readHistory(folder);
    expect(operations.some(({ value }) => value.isRefused)).toBe(isEnforced);
  });

  test.each([
    ['compatibility', '3.9.6'],
    ['compatibility', '3.3.6'],
    ['contract', '3.7.0'],
    ['contract', '3.9.7'],
    ['mixed', '3.3.6'],
    ['mixed', '3.4.14'],
  ])('%s raises no false alarm on %s', async (workload, version) => {
    const target = { kind: 'release', version };
    const { result } = await runTest({
      target,
      workload,
      nodes: 1,
      nemeses: ['none'],
      seed: 1,
      timeLimitMs: 8000,
      store: scratchFolder(),
    });
    expectValidButFor(['ZOOKEEPER-1667', 'ZOOKEEPER-3145', 'ZOOQUAKE-9'], result);
    expect(figuresOf(result, 'order').percentExact).toBeGreaterThanOrEqual(90);
  });

  test("snappy's library is unpacked among the node's data, which goes with the run", async () => {
    const test = { workload: 'register', nodes: 1, nemeses: ['none'], timeLimitMs: 500, store: scratchFolder() };
    const temporary = scratchFolder();
    const settings = { 'snapshot.compression.method': 'snappy' };
    const target = { kind: 'release', version: '3.9.7' };
    expectValid((await runTest({ target, settings, jvmArgs: [`-Djava.io.tmpdir=${temporary}`], ...test })).result);
    expect(readdirSync(temporary)).toEqual([]);
  });
});
