import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { readHistory, readPlan } from '../../history/run-files.js';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';
import { labelled, lacksDocker } from './docker.js';

const NOTHING = { containers: [], networks: [], volumes: [] };

function inContainers(command) {
  return zooquake([...command.split(' '), '--runtime', 'container', '--json', '--store', scratchFolder()]);
}

describe.skipIf(lacksDocker())('runs in containers', { timeout: 300_000 }, () => {
  it('finds 3.9.6, in its official image, valid under partition, pause, kill and clock', async () => {
    const running = inContainers(
      'test --zookeeper 3.9.6 --workload ephemeral --nemesis partition,pause,kill,clock --time-limit 36s --seed 1',
    );
    const [result] = jsonLines((await running).stdout);
    expect(result).toMatchObject({ verdict: 'valid', anomalies: [], doubts: [] });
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

  it('finds our own server valid after a power loss', async () => {
    const { stdout } = await inContainers('test --workload register --nemesis power-loss --time-limit 3s --seed 1');
    expect(jsonLines(stdout)).toMatchObject([{ verdict: 'valid', tested: expect.stringContaining('own server') }]);
  });

  it("removes containers, network and volumes on Ctrl-C, and keeps the run's logs", async () => {
    const running = inContainers('test --image zookeeper:3.9.6 --nodes 1 --workload register --time-limit 10m');
    await new Promise((loading) => running.stderr.on('data', (text) => / load$/m.test(text) && loading()));
    expect((await labelled(running.pid)).volumes).not.toEqual([]);
    running.kill('SIGINT');
    const [result] = jsonLines((await running).stdout);
    expect(result.verdict).toBe('unknown');
    expect(existsSync(join(result.run, 'nodes/n1/server.log'))).toBe(true);
    expect(await labelled(running.pid)).toEqual(NOTHING);
  });
});
