import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execaSync } from 'execa';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { runTest } from 'zooquake';
import { Recorder } from '../../harness/recorder.js';
import { openRuntime } from '../../runs/runtimes.js';
import { checkNamespaces } from '../../runtimes/namespace/hub.js';
import { realEnv } from '../../runtimes/real-env.js';
import { scratchFolder } from '../support/cli.js';
import { lacksCommands, lacksNamespaces } from '../support/tools.js';
import { describeFaults, describeLives } from './contract.js';
import { eventually, isAlive, startOtherHarness, testRuntime } from './puppets.js';

const briefly = (answer) => Promise.race([answer, sleep(300, 'still waiting')]);
const hubOf = (parent) =>
  Number(/(\d+) [^\n]*hub-process/.exec(execaSync('ps', ['-ww', '-o', 'pid=,args=', '--ppid', `${parent}`]).stdout)[1]);

/** Puppets that answer "second" on their quorum ports. */
async function puppetsOnNet(ids) {
  const { runtime, startPuppet, path } = await testRuntime('namespace');
  const env = realEnv(1);
  const rules = [];
  const net = runtime.openNet({ env, recorder: new Recorder(env.clock, ({ value }) => rules.push(value)) });
  onTestFinished(() => net.close());
  const start = async (id) => {
    const address = await net.address(id, id, 'quorum');
    const node = await startPuppet(id);
    await node.ask('listen', node.place.listen.quorum);
    return { ...node, address, call: (other) => node.ask('dial', other.address) };
  };
  return { runtime, net, rules, path, start, nodes: await Promise.all(ids.map(start)) };
}

describe.skipIf(await lacksNamespaces())('the namespace runtime', () => {
  describeLives('namespace');
  if (!lacksCommands('cc')) describeFaults('namespace');

  it('gives a node a name and one interface, as our own user, with no route out', async () => {
    const [node] = (await puppetsOnNet([2])).nodes;
    expect(await node.ask('machine')).toEqual({ name: 'n2', uid: process.getuid(), interfaces: ['lo', 'eth0'] });
    const routes = readFileSync(`/proc/${(await node.ask('about')).pid}/net/route`, 'utf8');
    expect(routes.trim().split('\n').slice(1)).toEqual([expect.stringMatching(/^eth0\t00004D0A\t00000000\t/)]);
  });

  it('drops just the traffic that a rule names, which arrives once it is lifted', async () => {
    const { net, nodes, rules } = await puppetsOnNet([1, 2, 3]);
    const [one, two, three] = nodes;
    const [rule, idle] = [net.block({ from: 1, to: 2 }, 'drop'), net.block({ from: 2, to: 'client' }, 'drop')];
    const held = one.call(two);
    await eventually(() => rule.hits).toBe(1);
    expect(await briefly(held)).toBe('still waiting');
    expect([await one.call(three), await three.call(two)]).toEqual(['second', 'second']);
    net.heal();
    expect([await held, rule.hits, idle.hits]).toEqual(['second', 1, 0]);
    expect(rules.map(({ active }) => active)).toEqual([true, true, false, false]);
  });

  it('resets old connections and new ones, those of a node that joins later too', async () => {
    const { net, nodes, start } = await puppetsOnNet([1, 2]);
    const [one, two] = nodes;
    await one.ask('link', { host: 'n2', port: two.dial.client.port });
    const rule = net.block(
      [
        { from: [1, 3], to: 2 },
        { from: 2, to: [1, 3] },
      ],
      'reset',
    );
    await eventually(() => one.ask('linkState')).toMatch(/^ECONN(RESET|ABORTED)$/);
    const three = await start(3);
    expect([await one.call(two), await two.call(one), await three.call(two)]).toEqual(Array(3).fill('ECONNREFUSED'));
    expect(await three.call(one)).toBe('second');
    rule.lift();
    expect(rule.hits).toBeGreaterThanOrEqual(4);
    expect([await one.call(two), await three.call(two)]).toEqual(['second', 'second']);
  });

  it('moves a node under its name and its rules, and hides the name', async () => {
    const { net, nodes, start } = await puppetsOnNet([1, 2]);
    const [one, old] = nodes;
    const rule = net.block({ from: 2, to: 1 }, 'reset');
    await old.kill();
    net.names.move(2);
    const two = await start(2);
    expect(await net.names.resolve(2)).toBe(two.dial.client.host);
    expect(two.dial.client.host).not.toBe(old.dial.client.host);
    expect(await two.call(one)).toBe('ECONNREFUSED');
    rule.lift();
    expect(await one.call(two)).toBe('second');
    expect(await one.ask('dial', old.dial.quorum)).toBe('EHOSTUNREACH');

    const [first] = [net.names.hide(2), net.names.hide(2)];
    first.lift();
    expect([await one.call(two), await two.call(two), await two.call(one)]).toEqual([
      'ENOTFOUND',
      'ENOTFOUND',
      'second',
    ]);
    net.heal();
    expect(await one.call(two)).toBe('second');
  });

  it('leaves nothing at its close, not even a daemon that left its process group', async () => {
    const { runtime, nodes, path } = await puppetsOnNet([1]);
    const pids = [await nodes[0].ask('spawnDaemon'), hubOf(process.pid)];
    expect(pids.map(isAlive)).toEqual([true, true]);
    await runtime.close();
    await eventually(() => pids.map(isAlive)).toEqual([false, false]);
    expect(existsSync(path(1, '../.net'))).toBe(false);
  });

  it('leaves nothing after kill -9 of the harness', async () => {
    const harness = await startOtherHarness('namespace');
    const pids = [hubOf(harness.pid), ...harness.nodes.map(({ pid }) => pid)];
    expect(pids.map(isAlive)).toEqual([true, true, true]);
    process.kill(-harness.pid, 'SIGKILL');
    await eventually(() => pids.map(isAlive)).toEqual([false, false, false]);
  });

  it('ends in an error if its own network died, so that no node is blamed', async () => {
    const runtime = await openRuntime('namespace', { folder: scratchFolder(), clock: realEnv(1).clock, abilities: [] });
    process.kill(hubOf(process.pid), 'SIGKILL');
    await expect(runtime.dial({ host: '10.77.0.1', port: 1 })).rejects.toThrow();
    await expect(runtime.close()).rejects.toThrow('is gone');
  });

  it("lands partitions and moves on an ensemble, beside a user's program that follows a node by its name", async () => {
    const script = join(scratchFolder(), 'ask.cjs');
    writeFileSync(
      script,
      `const servers = process.env.ZOOQUAKE_CONNECT.split(',').map((server) => server.split(':'));
       // The first address of every node ends in 1.
       setInterval(() => servers.forEach(([name, port]) => {
         const socket = require('node:net').connect(port, name).on('error', () => {});
         socket.on('data', () => socket.remoteAddress.endsWith('.1') || process.exit(0)).write('ruok');
       }), 200);`,
    );
    const { result } = await runTest({
      runtime: 'namespace',
      workload: 'register',
      nemeses: ['partition', 'move'],
      exec: `'${process.execPath}' '${script}'`,
      timeLimitMs: 5000,
      store: scratchFolder(),
    });
    expect(result.tested).toContain('in namespaces; workload register; nemeses partition, move;');
    expect(result).toMatchObject({ verdict: 'valid', doubts: [] });
  });

  it('says how to allow user namespaces where they are switched off, and which tools are missing', async () => {
    const bin = join(scratchFolder(), 'bin');
    mkdirSync(bin);
    symlinkSync('/bin/sh', join(bin, 'sh'));
    onTestFinished(() => void vi.unstubAllEnvs());
    const { PATH } = process.env;
    vi.stubEnv('PATH', bin);
    await expect(checkNamespaces()).rejects.toThrow('missing: unshare, nsenter');

    const refusal = 'unshare: write failed /proc/self/uid_map: Operation not permitted';
    writeFileSync(join(bin, 'unshare'), `#!/bin/sh\necho '${refusal}' >&2; exit 1`, { mode: 0o755 });
    vi.stubEnv('PATH', `${bin}:${PATH}`);
    await expect(checkNamespaces()).rejects.toMatchObject({
      message: expect.stringContaining('switched off'),
      nextStep: expect.stringContaining('apparmor_restrict_unprivileged_userns=0'),
    });
  });
});
