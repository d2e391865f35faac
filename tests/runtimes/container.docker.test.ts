import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, it, onTestFinished } from 'vitest';
import { archiveOf } from '../../runtimes/container/archive.js';
import { checkEngine } from '../../runtimes/container/runtime.js';
import { scratchFolder, zooquake } from '../support/cli.js';
import { setEnvironment } from '../support/environment.js';
import { lacksCommands } from '../support/tools.js';
import { describeFaults, describeLives } from './contract.js';
import { docker, inRelay, labelled, lacksDocker, NODE_IMAGE, watchVolumes } from './docker.js';
import { fixture, startOtherHarness, testRuntime } from './puppets.js';

const NOTHING = { containers: [], volumes: [] };

describe.skipIf(lacksDocker())('the container runtime', () => {
  describeLives('container');
  describeFaults('container');

  it('runs nodes with no privileges and no network, copies their data out, and removes all that it made', async () => {
    const { startPuppet, runtime, path } = await testRuntime('container');
    const node = await startPuppet();
    await node.ask('open', 'kept');
    await node.ask('write', 'kept', 'data');
    const { containers } = await labelled(process.pid);
    expect(containers).toHaveLength(2);
    for (const { HostConfig, Config, Mounts } of JSON.parse(await docker('inspect', ...containers))) {
      expect(HostConfig).toMatchObject({ Privileged: false, NetworkMode: expect.stringMatching(/^(none|container:)/) });
      expect(Mounts.map(({ Type }) => Type)).toEqual(['volume']);
      expect(Config.User).toBe('1000:1000');
    }
    const { pid } = await node.ask('about');
    const about = (file) => inRelay(`fs.readFileSync('/proc/${pid}/${file}', 'utf8')`);
    expect(about('status')).toMatch(/^CapBnd:\s+0+$.*^NoNewPrivs:\s+1$/ms);
    expect(Number(/^Max open files +\d+ +(\d+)/m.exec(about('limits'))[1])).toBeLessThanOrEqual(65_536);
    expect(inRelay('Object.keys(os.networkInterfaces())')).toEqual(['lo']);
    await runtime.close();
    expect(readFileSync(path(1, 'data/kept'), 'utf8')).toBe('data');
    expect(await labelled(process.pid)).toEqual(NOTHING);
  });

  it('is tried by the doctor, who leaves nothing', async () => {
    expect(await checkEngine()).toMatch(/^(Docker|Podman) \d/);
    expect(await labelled(process.pid)).toEqual(NOTHING);
  });

  it('builds the shim in a container where this machine has no compiler', async () => {
    setEnvironment({ XDG_CACHE_HOME: scratchFolder(), CC: 'no-such-compiler' });
    const node = await (await testRuntime('container')).startPuppet(1, { clockOffsetMs: 1e10 });
    expect(((await node.ask('time')).wall - Date.now()) / 1e10).toBeCloseTo(1, 3);
  });

  it("clears what a killed run left at the next run, and nothing of a live run's or anyone else's", async () => {
    const foreign = `not-ours-${process.pid}`;
    await docker('volume', 'create', foreign);
    onTestFinished(() => docker('volume', 'rm', foreign));
    const [killed, alive] = await Promise.all([startOtherHarness('container'), startOtherHarness('container')]);
    const ofAlive = await labelled(alive.pid);
    const volumesLeft = await watchVolumes(killed.pid);
    await killed.kill();
    // Its relay ends with its input, and takes even the paused node along.
    await expect
      .poll(async () => (await labelled(killed.pid, '--filter=status=running')).containers, { timeout: 30_000 })
      .toEqual([]);
    // As an engine that was stopped meanwhile would have kept it.
    const [{ Config }] = JSON.parse(await docker('inspect', ofAlive.containers[0]));
    const owner = Config.Labels['zooquake.owner'].replace(/\d+$/, killed.pid);
    await docker('volume', 'create', '--label', 'zooquake.run=x', '--label', `zooquake.owner=${owner}`);

    await testRuntime('container');
    expect(await labelled(killed.pid)).toEqual(NOTHING);
    expect(await volumesLeft()).toEqual([]);
    expect(await labelled(alive.pid)).toEqual(ofAlive);
    expect((await labelled(alive.pid, '--filter=status=running')).containers).toHaveLength(3);
    expect(await docker('volume', 'ls', '--quiet')).toContain(foreign);
    await alive.kill();
    await testRuntime('container');
  });

  it.skipIf(lacksCommands('cc'))('names an image in which the shim does not load', async () => {
    const program = join(scratchFolder(), 'static');
    await execa('cc', ['-static', '-DHOST=INADDR_ANY', '-o', program, fixture('listener.c')]);
    const { runtime, path } = await testRuntime('container', ['clocks']);
    const args = [`${(await runtime.place(1)).listen.client.port}`];
    const launch = { files: {}, command: program, args, container: { image: NODE_IMAGE, mounts: [program] } };
    await expect(runtime.start(1, launch)).rejects.toThrow(`did not load in ${program} of the image ${NODE_IMAGE}`);
    await runtime.close();
    expect(existsSync(path(1, 'served'))).toBe(true);
  });

  it('refuses a target that names no image', async () => {
    const { startPuppet } = await testRuntime('container');
    await expect(startPuppet(1, { container: undefined })).rejects.toThrow('names no image');
  });

  describe('gives a cause and a next step, and leaves no run', () => {
    async function expectRefusal(args, cause, env) {
      const cwd = scratchFolder();
      const { exitCode, stderr } = await zooquake(['test', '--runtime', 'container', ...args], { cwd, env });
      const lines = stderr.split('\n').filter((line) => !line.includes('Pulling the image'));
      expect(lines).toEqual([expect.stringMatching(cause), expect.any(String)]);
      expect([exitCode, existsSync(join(cwd, 'store'))]).toEqual([254, false]);
    }

    it('for an image without ZooKeeper', () => expectRefusal(['--image', NODE_IMAGE], /holds no zookeeper-VERSION/));

    // Where the variable names no engine, testcontainers goes on to the machine's own.
    it.skipIf(existsSync('/var/run/docker.sock'))('for no engine', () =>
      expectRefusal([], /^error: No Docker engine answers/, { DOCKER_HOST: `unix://${scratchFolder()}/none.sock` }),
    );

    it('for an image whose programs the engine cannot execute', async () => {
      const name = `foreign-${process.pid}:1`;
      // Our own shell, marked as one for a processor that nothing emulates.
      const [shell, bytes] = [join(scratchFolder(), 'sh'), readFileSync('/bin/sh')];
      bytes.writeUInt16LE(0x7fff, 18);
      writeFileSync(shell, bytes, { mode: 0o755 });
      const foreign = await archiveOf([{ to: '/bin/' }, { from: shell, to: '/bin/sh' }]);
      await execa('docker', ['import', '--change', 'ENV PATH=/bin', '-', name], { input: foreign });
      onTestFinished(() => docker('rmi', name));
      await expectRefusal(['--image', name], /exec format error/i);
    });
  });
});
