// What every real runtime must do. The same suite runs on processes, containers and namespaces.
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { realEnv } from '../../runtimes/real-env.js';
import { labelled, NODE_IMAGE } from './docker.js';
import { eventually, isAlive, startOtherHarness, tell, testRuntime } from './puppets.js';

const HOUR = 3_600_000;
const STILL_WAITING = 'still waiting';
const briefly = (answer) => Promise.race([answer, sleep(200, STILL_WAITING)]);

/** The node's wall clock less ours lies between these. */
async function skewOf(node) {
  const before = Date.now();
  const { wall } = await node.ask('time');
  return { least: wall - Date.now() - 1, most: wall - before + 1 };
}

async function expectSkew(node, ms) {
  const { least, most } = await skewOf(node);
  expect(least).toBeLessThanOrEqual(ms);
  expect(most).toBeGreaterThanOrEqual(ms);
}

export function describeLives(name) {
  describe(`lives on the ${name} runtime`, () => {
    it('starts a node in its folder with its files, arguments and environment, and logs with the time', async () => {
      const { startPuppet, read, clock, runtime } = await testRuntime(name);
      const args = ['two words', `"$(exit)" 'é'`, ''];
      const node = await startPuppet(1, { args, files: { 'conf/a.cfg': 'é' }, env: { GREETING: 'a=b c' } });
      expect(await node.ask('about')).toMatchObject({ given: args, folder: node.place.folder, greeting: 'a=b c' });
      expect(read(1, 'conf/a.cfg')).toBe('é');
      expect([runtime.clocks, runtime.disks]).toEqual([undefined, undefined]);

      const before = clock.now();
      await node.ask('print', 'stderr', 'un é\n');
      await eventually(() => node.log().length).toBe(1);
      await node.ask('print', 'stdout', 'torn');
      await node.ask('exit');
      await node.ended;
      expect(read(1, 'server.log')).toMatch(/^\[\d+\.\d{3}\] un é\n\[\d+\.\d{3}\] torn\n$/);
      expect(`${node.log().join('\n')}\n`).toBe(read(1, 'server.log'));
      const stampMs = Number.parseFloat(node.log()[0].slice(1)) * 1000;
      expect(stampMs).toBeGreaterThanOrEqual(before - 1);
      expect(stampMs).toBeLessThanOrEqual(clock.now() + 1);
      for (const action of ['pause', 'resume', 'stop', 'kill']) await node[action]();
    });

    it('pauses, resumes, kills and stops a node, whose data and log outlive it', async () => {
      const { startPuppet, read } = await testRuntime(name);
      const [first, bystander] = await Promise.all([startPuppet(1), startPuppet(2)]);
      await first.ask('open', 'kept');
      await first.pause();
      const write = first.ask('write', 'kept', 'data');
      expect(await briefly(write)).toBe(STILL_WAITING);
      expect(await bystander.ask('time')).toHaveProperty('wall');
      await first.resume();
      expect(await write).toBe('done');

      await first.ask('print', 'stdout', 'first life\n');
      await first.pause();
      await first.kill();
      expect(await first.ask('time')).toBe('ECONNREFUSED');

      const second = await startPuppet(1);
      await second.pause();
      await second.stop();
      expect(second.log()).toEqual([expect.stringMatching(/goodbye$/)]);
      expect(read(1, 'server.log')).toMatch(/^\S+ first life\n\S+ goodbye\n$/);
      expect(read(1, 'data/kept')).toBe('data');
      expect(await bystander.ask('time')).toHaveProperty('wall');
    });

    it('kills a node that will not stop', async () => {
      const node = await (await testRuntime(name)).startPuppet();
      await node.ask('ignoreStop');
      await node.stop();
      expect(await node.ask('time')).toBe('ECONNREFUSED');
    });

    it('lets a node reach its peer at the address that the net gives', async () => {
      const { startPuppet, runtime } = await testRuntime(name);
      const net = runtime.openNet({ env: realEnv(1) });
      const [node, peer] = await Promise.all([startPuppet(1), startPuppet(2)]);
      await peer.ask('listen', peer.place.listen.quorum);
      net.route(2, peer.dial);
      expect(await node.ask('dial', await net.address(1, 2, 'quorum'))).toBe('second');
      await net.close();
    });

    it('ends every node at its close, even one that is starting', async () => {
      const { startPuppet, runtime } = await testRuntime(name);
      const node = await startPuppet();
      await runtime.place(2);
      const container = { image: NODE_IMAGE, mounts: [] };
      const late = runtime.start(2, { files: {}, command: 'sleep', args: ['600'], container });
      await node.pause();
      await runtime.close();
      await Promise.all([node.ended, (await late).ended]);
      await expect(startPuppet()).rejects.toThrow('closed');
    });

    it("keeps Ctrl-C from the nodes, and takes them along at the harness's death", async () => {
      const harness = await startOtherHarness(name);
      const [{ address, pid }] = harness.nodes;
      // Nothing outside a run's namespaces can dial its nodes, but they are processes of this machine.
      const isUp = {
        process: async () => (await tell(address, 'time')).wall !== undefined,
        namespace: () => isAlive(pid),
        container: async () => (await labelled(harness.pid, '--filter=status=running')).containers.length > 0,
      }[name];
      process.kill(-harness.pid, 'SIGINT');
      expect(await harness.nextLine()).toBe('interrupted');
      expect(await isUp()).toBe(true);
      await harness.kill();
      await expect.poll(isUp, { timeout: 20_000 }).toBe(false);
    });
  });
}

export function describeFaults(name) {
  describe(`faults on the ${name} runtime`, () => {
    it("steps, drifts and strobes one node's wall clock, from its base and across restarts", async () => {
      const { startPuppet, runtime } = await testRuntime(name, ['clocks']);
      runtime.clocks.set(1, { offsetMs: -HOUR });
      const [first, other] = await Promise.all([startPuppet(1), startPuppet(2, { clockOffsetMs: -1000 * HOUR })]);
      await expectSkew(first, -HOUR);
      await expectSkew(other, -1000 * HOUR);
      runtime.clocks.set(2, { offsetMs: HOUR });
      await expectSkew(other, -999 * HOUR);
      await first.kill();
      const node = await startPuppet(1);
      await expectSkew(node, -HOUR);

      runtime.clocks.set(1, { offsetMs: 0, driftRate: 9 });
      const ours = performance.now();
      const before = await node.ask('time');
      await sleep(100);
      const after = await node.ask('time');
      const elapsed = performance.now() - ours;
      expect(after.wall - before.wall).toBeGreaterThanOrEqual(10 * 98);
      expect(after.wall - before.wall).toBeLessThanOrEqual(10 * (elapsed + 1));
      expect(after.monotonic - before.monotonic).toBeLessThanOrEqual(elapsed + 1);

      runtime.clocks.set(1, { offsetMs: HOUR, strobe: { amplitudeMs: 2 * HOUR, periodMs: 7 } });
      const hours = new Set();
      await eventually(async () => [...hours.add(Math.round((await skewOf(node)).most / HOUR))].sort()).toEqual([1, 3]);
      runtime.clocks.set(1, { offsetMs: 0 });
      await expectSkew(node, 0);
    });

    it('fails, delays and blocks just the operations that a rule names', async () => {
      const { startPuppet, runtime, read } = await testRuntime(name, ['disks']);
      const node = await startPuppet();
      const add = (effect, rest) => runtime.disks.add(1, { roles: ['log'], operations: ['write'], effect, ...rest });
      for (const file of ['log.1', 'log.2', 'snapshot.1', 'other']) await node.ask('open', file);

      const failing = add({ kind: 'fail', error: 'ENOSPC' }, { namePrefix: 'log.1', skip: 1, times: 2 });
      for (const file of ['log.2', 'snapshot.1', 'other']) expect(await node.ask('write', file, 'x')).toBe('done');
      expect(await node.ask('sync', 'log.1')).toBe('done');
      const outcomes = [];
      for (const letter of 'abcd') outcomes.push(await node.ask('write', 'log.1', letter));
      expect(outcomes).toEqual(['done', 'ENOSPC', 'ENOSPC', 'done']);
      failing.lift();

      const delaying = add({ kind: 'delay', ms: 150 });
      const began = performance.now();
      await node.ask('writev', 'log.1', ['e', 'f']);
      expect(performance.now() - began).toBeGreaterThanOrEqual(150);
      delaying.lift();

      for (const [error, outcome] of [
        ['EIO', 'EIO'],
        [undefined, 'done'],
      ]) {
        const blocking = add({ kind: 'block' });
        const write = node.ask('write', 'log.1', 'g');
        await eventually(blocking.hits).toBe(1);
        expect(await briefly(write)).toBe(STILL_WAITING);
        blocking.lift(error);
        expect(await write).toBe(outcome);
      }
      expect(read(1, 'data/log.1')).toBe('adefg');

      const steps = {
        open: ['log.3'],
        sync: ['log.2'],
        truncate: ['log.2', 0],
        rename: ['log.2', 'x'],
        remove: ['log.1'],
      };
      for (const [operation, args] of Object.entries(steps)) {
        const rule = add({ kind: 'fail', error: 'EIO' }, { operations: [operation] });
        expect(await node.ask(operation, ...args)).toBe('EIO');
        rule.lift();
        expect(await node.ask(operation, ...args)).toBe('done');
      }
      await runtime.close();
      expect([failing.hits(), delaying.hits()]).toEqual([2, 1]);
    });

    it('crashes a node just before or after an operation, by a rule that was added while it was down', async () => {
      const { startPuppet, runtime, path, list } = await testRuntime(name, ['disks']);
      for (const [when, left] of [
        ['before', 'currentEpoch.tmp'],
        ['after', 'currentEpoch'],
      ]) {
        const rule = runtime.disks.add(1, {
          roles: ['epoch'],
          operations: ['rename'],
          effect: { kind: 'crash', when },
        });
        const node = await startPuppet();
        await node.ask('open', 'currentEpoch.tmp');
        expect(await node.ask('rename', 'currentEpoch.tmp', 'currentEpoch')).toBe('ECONNRESET');
        await node.ended;
        rule.lift();
        expect([list(1, 'data'), rule.hits()]).toEqual([[left], 1]);
      }
      await runtime.close();
      expect(existsSync(path(1, '.shim'))).toBe(false);
    });

    it('takes files back to their last sync, and undoes the changes of names that no sync followed', async () => {
      const { startPuppet, runtime, read } = await testRuntime(name, ['disks']);
      const node = await startPuppet();
      const steps = [
        ['open', 'log.1'],
        ['write', 'log.1', 'synced....'],
        ['sync', 'log.1'],
        ['write', 'log.1', 'lost and more', 6],
        ['writev', 'log.1', ['A', 'B'], 5],
        ['rename', 'log.1', 'log.9'],
        ['open', 'log.2', 'a'],
        ['write', 'log.2', 'never'],
        ['open', 'log.3', 'as'],
        ['write', 'log.3', 'synchronous'],
        ['open', 'snapshot.1'],
        ['write', 'snapshot.1', 'lost'],
        ...['currentEpoch', 'currentEpoch.tmp'].flatMap((file) => [
          ['open', file],
          ['write', file, file],
          ['sync', file],
        ]),
        ['rename', 'currentEpoch.tmp', 'currentEpoch'],
        ['open', 'snapshot.2'],
        ['rename', 'snapshot.2', 'snapshot.3'],
      ];
      for (const step of steps) expect(await node.ask(...step)).toBe('done');
      await expect(runtime.disks.loseUnsynced(1)).rejects.toThrow('alive');
      await node.kill();
      expect(await runtime.disks.loseUnsynced(1)).toBe(13 + 2 + 5 + 4);
      const contents = ['log.9', 'log.2', 'log.3', 'snapshot.1', 'currentEpoch', 'currentEpoch.tmp'].map((file) =>
        read(1, `data/${file}`),
      );
      expect(contents).toEqual(['synced....', '', 'synchronous', '', 'currentEpoch', 'currentEpoch.tmp']);
      expect((await runtime.data.list(1)).filter(({ path }) => /snapshot.[23]/.test(path))).toEqual([]);
      expect(await runtime.disks.loseUnsynced(1)).toBe(0);
    });

    it("lists and damages a node's data", async () => {
      const { startPuppet, runtime, read } = await testRuntime(name);
      const node = await startPuppet();
      const damages = {
        a: { kind: 'flip', at: 1, bit: 5 },
        b: { kind: 'zero', at: 1, length: 2 },
        c: { kind: 'cut', at: 3 },
        d: { kind: 'zero', at: 4, length: 9 },
        e: { kind: 'remove' },
      };
      for (const file of Object.keys(damages)) {
        await node.ask('open', file);
        await node.ask('write', file, 'data\0\0');
      }
      await node.kill();
      expect(await runtime.data.list(1)).toContainEqual({ path: 'e', length: 4 });
      for (const [file, damage] of Object.entries(damages))
        expect(await runtime.data.damage(1, file, damage), file).toBe(file !== 'd');
      expect([...'abcd'].map((file) => read(1, `data/${file}`))).toEqual(['dAta\0\0', 'd\0\0a\0\0', 'dat', 'data\0\0']);
      expect((await runtime.data.list(1)).map(({ path }) => path)).not.toContain('e');
    });
  });
}
