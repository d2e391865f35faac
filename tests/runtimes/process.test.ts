import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import net from 'node:net';
import { execaSync } from 'execa';
import { describe, expect, it, onTestFinished } from 'vitest';
import { describeLives } from './contract.js';
import { eventually, isAlive, startOtherHarness, testRuntime } from './puppets.js';

describeLives('process');

const portsOf = ({ listen }) => Object.values(listen).map(({ port }) => port);

describe('the process runtime', () => {
  it('leaves no server 5 s after kill -9 of the harness, not even a paused one', async () => {
    const harness = await startOtherHarness('process');
    const alive = () => harness.nodes.map(({ pid }) => isAlive(pid));
    expect(alive()).toEqual([true, true]);
    process.kill(-harness.pid, 'SIGKILL');
    await expect.poll(alive, { timeout: 5000 }).toEqual([false, false]);
  });

  it('starts no server once its guard is gone', async () => {
    const children = () => execaSync('ps', ['-o', 'pid=,args=', '--ppid', `${process.pid}`]).stdout;
    const { runtime, path } = await testRuntime('process');
    await eventually(children).toContain('zooquake-guard');
    const guard = Number(/(\d+) [^\n]*zooquake-guard/.exec(children())[1]);
    process.kill(guard, 'SIGKILL');
    await eventually(() => isAlive(guard)).toBe(false);
    await runtime.place(1);
    await expect(runtime.start(1, { files: {}, command: 'touch', args: ['ran'] })).rejects.toThrow('guard');
    await runtime.close();
    expect(existsSync(path(1, 'ran'))).toBe(false);
  });

  it("ends a server's children with it", async () => {
    const node = await (await testRuntime('process')).startPuppet();
    const child = await node.ask('spawnChild');
    expect(isAlive(child)).toBe(true);
    await node.ask('exit');
    await node.ended;
    await eventually(() => isAlive(child)).toBe(false);
  });

  it('says in the log that a command does not exist', async () => {
    const { runtime, path } = await testRuntime('process');
    await runtime.place(1);
    await (await runtime.start(1, { files: {}, command: 'no-such-server', args: [] })).ended;
    expect(readFileSync(path(1, 'server.log'), 'utf8')).toMatch(/no-such-server.*not found/);
  });

  it('gives runs ports of their own, below the ephemeral range, though no node is up', async () => {
    const runs = await Promise.all([1, 2, 3, 4].map(() => testRuntime('process')));
    const places = runs.flatMap(({ runtime }) => [1, 2, 3, 4, 5, 6, 7].map((id) => runtime.place(id)));
    const ports = (await Promise.all(places)).flatMap(portsOf);
    expect(new Set(ports).size).toBe(4 * 7 * 3);
    expect(Math.max(...ports)).toBeLessThan(32_768);
  });

  it('moves a node off a port that another program took while it was down', async () => {
    const { startPuppet } = await testRuntime('process');
    const first = await startPuppet();
    await first.kill();
    const squatter = net.createServer().listen(first.dial.client);
    onTestFinished(() => void squatter.close());
    await once(squatter, 'listening');
    const second = await startPuppet();
    expect(second.dial.client).not.toEqual(first.dial.client);
    expect(second.dial.quorum).toEqual(first.dial.quorum);
  });
});
