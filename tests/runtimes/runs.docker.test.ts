import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { readHistory, readPlan } from '../../history/run-files.js';
import { CLI, jsonLines, scratchFolder, zooquake } from '../support/cli.js';
import { lacks } from '../support/tools.js';
import { expectValidButFor } from '../workloads/support.js';
import { docker, labelled, lacksDocker, watchVolumes } from './docker.js';

const NOTHING = { containers: [], volumes: [] };

/** As root, in a network namespace of its own, so that zooquake has nothing of the engine but its socket. */
function inContainers(command) {
  const args = [...command.split(' '), '--runtime', 'container', '--json', '--store', scratchFolder()];
  if (lacks('root', process.getuid() === 0)) return zooquake(args);
  const apart = ['--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
  return execa('unshare', [...apart, process.execPath, CLI, ...args], { reject: false });
}

describe.skipIf(lacksDocker())('runs in containers', { timeout: 300_000 }, () => {
  it('finds 3.9.6, in its official image, valid under partition, pause, kill and clock', async () => {
    const running = inContainers(
      'test --image zookeeper:3.9.6 --workload ephemeral --nemesis partition,pause,kill,clock --time-limit 36s --seed 1',
    );
    const [result] = jsonLines((await running).stdout);
    expectValidButFor(['ZOOQUAKE-1'], result);
    expect(Object.keys(readPlan(result.run).subject.sha256)).toContain('zookeeper:3.9.6');
    const landed = (await readHistory(result.run)).faults.filter(({ landed }) => landed).map(({ f }) => f);
    expect(new Set(landed)).toEqual(new Set(['partition', 'pause', 'kill', 'clock']));
    expect(readFileSync(join(result.run, 'nodes/n1/server.log'), 'utf8')).toContain('zookeeper.version=3.9.6');
    expect(await labelled(running.pid)).toEqual(NOTHING);
  });

  it('reproduces ZOOKEEPER-1496, with jars on a JRE image', async () => {
    const { exitCode, stdout } = await inContainers('reproduce ZOOKEEPER-1496');
    expect(jsonLines(stdout)).toMatchObject([
      { verdict: 'invalid', tested: expect.stringContaining('3.4.3 on the image') },
      { verdict: 'valid' },
    ]);
    expect(exitCode).toBe(0);
  });

  it('finds our own server valid after a power loss, a wipe and a damaged file', async () => {
    // Longer than three containers take to start again on a busy machine, or no operation would succeed.
    const { stdout } = await inContainers(
      'test --workload register --nemesis power-loss,wipe,corrupt --time-limit 20s --seed 1',
    );
    expect(jsonLines(stdout)).toMatchObject([{ verdict: 'valid', tested: expect.stringContaining('own server') }]);
  });

  it('is unknown, and blames no server, when the engine ends its containers', async () => {
    const running = inContainers('test --workload register --nemesis none --time-limit 10s');
    await new Promise((loading) => running.stderr.on('data', (text) => / load$/m.test(text) && loading()));
    const nodes = (await labelled(running.pid, '--filter=label=zooquake.node')).containers;
    await docker(
      'kill',
      (await labelled(running.pid)).containers.find((id) => !nodes.includes(id)),
    );
    const [result] = jsonLines((await running).stdout);
    expect(result).toMatchObject({ verdict: 'unknown', anomalies: [] });
    expect(JSON.stringify(result.doubts)).toContain('the engine');
  });

  it("removes containers and volumes on Ctrl-C, and keeps the run's logs", async () => {
    const running = inContainers('test --image zookeeper:3.9.6 --nodes 1 --workload register --time-limit 10m');
    await new Promise((loading) => running.stderr.on('data', (text) => / load$/m.test(text) && loading()));
    const volumesLeft = await watchVolumes(running.pid);
    expect(await volumesLeft()).toHaveLength(4);
    running.kill('SIGINT');
    const [result] = jsonLines((await running).stdout);
    expect(result.verdict).toBe('unknown');
    expect(existsSync(join(result.run, 'nodes/n1/server.log'))).toBe(true);
    expect(await volumesLeft()).toEqual([]);
    expect(await labelled(running.pid)).toEqual(NOTHING);
  });
});
