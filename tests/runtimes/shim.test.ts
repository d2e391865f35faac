import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { scratchFolder } from '../support/cli.js';
import { setEnvironment } from '../support/environment.js';
import { lacks, lacksCommands } from '../support/tools.js';
import { describeFaults } from './contract.js';
import { eventually, fixture, testRuntime } from './puppets.js';

const YEAR = 365 * 86_400_000;

async function compile(compiler, source, ...flags) {
  const program = join(scratchFolder(), 'program');
  await execa(compiler, [...flags, '-o', program, fixture(source)]);
  return program;
}

describe.skipIf(lacks('Linux', process.platform === 'linux') || lacksCommands('cc'))('the shim', () => {
  describeFaults('process');

  for (const compiler of ['cc', 'musl-gcc']) {
    it.skipIf(lacksCommands(compiler))(`keeps timed waits right under a bent clock, with ${compiler}`, async () => {
      const command = await compile(compiler, 'waits.c', '-pthread');
      const { runtime } = await testRuntime('process');
      const lives = [-10 * YEAR, 10 * YEAR].map(async (clockOffsetMs, index) => {
        await runtime.place(index + 1);
        // The gate is a shell with this machine's C library, so the shim is loaded into both kinds in turn.
        const life = await runtime.start(index + 1, { files: {}, command, args: [], clockOffsetMs });
        await life.ended;
        const [seconds, ...waits] = life.log()[0].split(' ').slice(1).map(Number);
        expect((seconds * 1000 - Date.now()) / YEAR).toBeCloseTo(clockOffsetMs / YEAR, 3);
        expect(waits.map((ms) => ms >= 98)).toEqual([true, true, true, true, true]);
      });
      await Promise.all(lives);
    });
  }

  it('takes a log back to just what it held at its last sync, after any writes', async () => {
    const { startPuppet, runtime, read } = await testRuntime('process', ['disks']);
    const node = await startPuppet();
    const write = fc.tuple(
      fc.constant('write'),
      fc.stringMatching(/^[a-z]{1,20}$/),
      fc.nat(9000).map((n) => (n % 3 ? n % 30 : n)),
    );
    const step = fc.oneof({ arbitrary: write, weight: 4 }, fc.constant(['sync']));
    const expected = {};
    for (const [index, steps] of fc.sample(fc.array(step, { minLength: 4 }), { seed: 1, numRuns: 25 }).entries()) {
      const file = `log.${index}`;
      await node.ask('open', file);
      expected[file] = '';
      for (const [action, ...args] of steps) {
        await node.ask(action, file, ...args);
        if (action === 'sync') expected[file] = read(1, `data/${file}`);
      }
    }
    // So that the last files keep their names.
    for (const action of ['open', 'sync']) await node.ask(action, 'currentEpoch');
    await node.kill();
    expect(await runtime.disks.loseUnsynced(1)).toBeGreaterThan(0);
    for (const [file, content] of Object.entries(expected)) expect(read(1, `data/${file}`), file).toBe(content);
  });

  it('loses a write whose sync failed, but never one that an earlier life made or a truncation took', async () => {
    const { startPuppet, runtime, read } = await testRuntime('process', ['disks']);
    const first = await startPuppet();
    await first.ask('open', 'log.1');
    await first.ask('write', 'log.1', 'earlier');
    await first.kill();

    const second = await startPuppet();
    await second.ask('open', 'log.1', 'a');
    await second.ask('write', 'log.1', ' unsynced');
    runtime.disks.add(1, { roles: ['log'], operations: ['sync'], times: 1, effect: { kind: 'fail', error: 'EIO' } });
    expect(await second.ask('sync', 'log.1')).toBe('EIO');
    const truncation = [['open'], ['write', 'abcdef'], ['sync'], ['write', 'XY', 4], ['truncate', 2]];
    for (const [action, ...args] of truncation) await second.ask(action, 'log.2', ...args);
    await second.kill();
    await runtime.disks.loseUnsynced(1);
    expect([read(1, 'data/log.1'), read(1, 'data/log.2')]).toEqual(['earlier', 'ab']);
  });

  it('loses nothing that a kernel would have written back', async () => {
    const { startPuppet, runtime, read, list } = await testRuntime('process', ['disks']);
    const node = await startPuppet();
    const rewriting = [['open'], ['write', 'first'], ['sync'], ['open'], ['write', 'second']];
    for (const [action, ...args] of rewriting) await node.ask(action, 'snapshot.1', ...args);
    await node.ask('open', 'log.1');
    await node.ask('write', 'log.1', 'old');
    await sleep(600);
    const since = performance.now() - 300;
    await node.ask('write', 'log.1', ' young');
    await node.ask('write', 'snapshot.1', ' time');
    await node.ask('open', 'log.2');
    await node.kill();
    await runtime.disks.loseUnsynced(1, performance.now() - since);
    expect([read(1, 'data/log.1'), read(1, 'data/snapshot.1')]).toEqual(['old', 'second time']);
    expect(list(1, 'data')).not.toContain('log.2');
  });

  it('sends a stand-in port to its real address, to bind and to dial', async () => {
    const { startPuppet, runtime } = await testRuntime('process');
    const { quorum } = (await runtime.place(1)).listen;
    const standIn = (await runtime.place(2)).listen.quorum;
    const node = await startPuppet(1, { redirects: [{ port: standIn.port, to: quorum }] });
    expect(await node.ask('listen', standIn)).toMatchObject({ port: quorum.port });
    expect(await node.ask('dial', standIn)).toBe('second');
  });

  it('refuses a server that did not load it, and never starts one that it had to confine', async () => {
    const command = await compile('cc', 'listener.c', '-static');
    const { runtime, path } = await testRuntime('process', ['clocks']);
    const launch = { files: {}, command, args: [`${(await runtime.place(1)).listen.client.port}`] };
    const refusal = { name: 'InputError', message: expect.stringContaining(`did not load in ${command}`) };
    await expect(runtime.start(1, { ...launch, bindsEveryInterface: true })).rejects.toMatchObject(refusal);
    expect(existsSync(path(1, 'served'))).toBe(false);
    // The wrapper loads it, and the server does not.
    const wrapped = { files: {}, command: 'env', args: [command, ...launch.args] };
    await expect(runtime.start(1, wrapped)).rejects.toThrow('did not load in env');
    await eventually(() => existsSync(path(1, 'served'))).toBe(true);
  });

  it('will not call it a power loss when the log was written where it could not see', async () => {
    const { startPuppet, runtime, path } = await testRuntime('process', ['disks']);
    await (await startPuppet()).kill();
    expect(await runtime.disks.loseUnsynced(1)).toBe(0);
    writeFileSync(path(1, 'data/log.1'), 'unseen');
    await expect(runtime.disks.loseUnsynced(1)).rejects.toThrow('in a way that the shim does not see');
  });

  it.skipIf(lacksCommands('musl-gcc'))("strikes glibc's servers when it was built against musl", async () => {
    setEnvironment({ XDG_CACHE_HOME: scratchFolder(), CC: 'musl-gcc' });
    const { startPuppet, runtime } = await testRuntime('process', ['disks']);
    const node = await startPuppet();
    await node.ask('open', 'log.1');
    runtime.disks.add(1, { roles: ['log'], operations: ['write', 'truncate'], effect: { kind: 'fail', error: 'EIO' } });
    expect([await node.ask('write', 'log.1', 'x', 3), await node.ask('truncate', 'log.1', 0)]).toEqual(['EIO', 'EIO']);
  });

  it('refuses disk faults on a target that does not name its files', async () => {
    const { startPuppet } = await testRuntime('process', ['disks']);
    await expect(startPuppet(1, { filePrefixes: undefined })).rejects.toThrow('what its files are called');
  });

  it('is refused with a next step when there is no compiler, and only where it is needed', async () => {
    setEnvironment({ XDG_CACHE_HOME: scratchFolder(), CC: 'no-such-compiler' });
    const refusal = {
      message: expect.stringContaining('`no-such-compiler` was not found'),
      nextStep: expect.stringContaining('gcc'),
    };
    await expect(testRuntime('process', ['clocks'])).rejects.toMatchObject(refusal);
    const { startPuppet } = await testRuntime('process');
    await expect(startPuppet(1, { bindsEveryInterface: true })).rejects.toMatchObject(refusal);
    await startPuppet(1);
  });

  it('builds and loads from a cache whose path has spaces', async () => {
    setEnvironment({ XDG_CACHE_HOME: join(scratchFolder(), 'my caché') });
    const node = await (await testRuntime('process')).startPuppet(1, { clockOffsetMs: YEAR });
    expect(((await node.ask('time')).wall - Date.now()) / YEAR).toBeCloseTo(1, 3);
  });
});
