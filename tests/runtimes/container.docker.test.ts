import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, it, onTestFinished } from 'vitest';
import { realEnv } from '../../runtimes/real-env.js';
import { CLI, scratchFolder, zooquake } from '../support/cli.js';
import { lacks, lacksCommands } from '../support/tools.js';
import { describeFaults, describeLives, proxyHostOf } from './contract.js';
import { docker, labelled, lacksDocker, NODE_IMAGE } from './docker.js';
import { fixture, startOtherHarness, tell, testRuntime } from './puppets.js';

/** Only there may a test add interfaces and routes. */
const hasOwnNetwork = Boolean(process.env.ZOOQUAKE_DOCKER_WORK);

/** Another machine on this one's network, which sends everything through it. Gives what a dial from there hears. */
async function startNeighbour() {
  const machine = execa('unshare', ['--net', 'sh', '-c', 'echo ready; exec sleep 600'], { reject: false });
  onTestFinished(() => void machine.kill());
  await once(machine.stdout, 'data');
  const there = (...command) => execa('nsenter', ['--target', `${machine.pid}`, '--net', ...command]);
  await execa('ip', `link add near type veth peer name far netns ${machine.pid}`.split(' '));
  await execa('sh', ['-ec', 'ip address add 192.0.2.1/24 dev near; ip link set near up']);
  await there(
    'sh',
    '-ec',
    'ip address add 192.0.2.2/24 dev far; ip link set far up; ip route add default via 192.0.2.1',
  );
  const script = `const socket = net.connect(+process.argv[2], process.argv[1]).setTimeout(1500, () => process.exit());
    socket.on('error', () => {}).pipe(process.stdout); socket.write('["about"]');`;
  return async ({ host, port }) => (await there(process.execPath, '-e', script, host, `${port}`)).stdout;
}

describe.skipIf(lacksDocker())('the container runtime', () => {
  describeLives('container');
  describeFaults('container');

  it('runs nodes with no privileges and no published port, and removes all that it made', async () => {
    const { startPuppet, runtime } = await testRuntime('container');
    await startPuppet();
    const made = await labelled(process.pid);
    expect([made.containers.length, made.networks.length]).toEqual([2, 1]);
    for (const { HostConfig, Config } of JSON.parse(await docker('inspect', ...made.containers))) {
      expect(HostConfig).toMatchObject({ Privileged: false, CapDrop: ['ALL'], PublishAllPorts: false });
      expect(HostConfig.PortBindings ?? {}).toEqual({});
      expect(Config.User).toBe(`${process.getuid()}:${process.getgid()}`);
    }
    await runtime.close();
    expect(await labelled(process.pid)).toEqual({ containers: [], networks: [], volumes: [] });
  });

  it.skipIf(lacks('.ci/with-docker', hasOwnNetwork))('lets no other machine reach a node or the proxy', async () => {
    const { startPuppet, runtime } = await testRuntime('container');
    const node = await startPuppet();
    const greet = (socket) => {
      socket.write(Buffer.from('proxy'));
      socket.read({ data() {}, close() {} });
    };
    const dial = await startNeighbour();
    const proxy = await realEnv(1).network.listen(await proxyHostOf(runtime), greet);
    const open = await realEnv(1).network.listen('192.0.2.1', greet);
    onTestFinished(() => [proxy, open].forEach((listener) => void listener.close()));

    const ports = [node.dial.client.port, proxy.address.port].map((port) => ({ host: '192.0.2.1', port }));
    const heard = await Promise.all([open.address, node.dial.client, proxy.address, ...ports].map(dial));
    expect(heard).toEqual(['proxy', '', '', '', '']);
    expect(await node.ask('dial', proxy.address)).toBe('proxy');
  });

  it("clears what a killed run left at the next run, and nothing of a live run's or anyone else's", async () => {
    const foreign = `not-ours-${process.pid}`;
    await docker('volume', 'create', foreign);
    onTestFinished(() => docker('volume', 'rm', foreign));
    const [killed, alive] = await Promise.all([startOtherHarness('container'), startOtherHarness('container')]);
    const ofAlive = await labelled(alive.pid);
    await killed.kill();
    expect((await labelled(killed.pid)).networks).toHaveLength(1);

    await testRuntime('container');
    expect(await labelled(killed.pid)).toEqual({ containers: [], networks: [], volumes: [] });
    expect(await labelled(alive.pid)).toEqual(ofAlive);
    expect(await tell(alive.nodes[0].address, 'time')).toHaveProperty('wall');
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

    it('for an image that cannot be pulled', async () => {
      const registry = createServer((request, response) =>
        response.writeHead(request.url === '/v2/' ? 200 : 404).end(),
      );
      onTestFinished(() => void registry.close());
      await once(registry.listen(0, '127.0.0.1'), 'listening');
      await expectRefusal(['--image', `127.0.0.1:${registry.address().port}/none:1`], /none:1 cannot be pulled/);
    });

    it.skipIf(lacks('.ci/with-docker', hasOwnNetwork))('for an engine whose networks are elsewhere', async () => {
      const cwd = scratchFolder();
      const command = [process.execPath, CLI, 'test', '--runtime', 'container'];
      const args = ['--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...command];
      const { exitCode, stderr } = await execa('unshare', args, { cwd, reject: false });
      expect(stderr).toMatch(/^error: The networks of Docker .* are not on this machine.*\n.*--runtime process/);
      expect(exitCode).toBe(254);
    });
  });
});
