import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Random } from '../../harness/random.js';
import { VirtualDisk } from '../../simulation/disk.js';
import { VirtualDiskRule } from '../../simulation/disk-rules.js';
import { Jitter } from '../../simulation/jitter.js';
import { VirtualNetwork } from '../../simulation/network.js';
import { Process } from '../../simulation/process.js';
import { Scheduler } from '../../simulation/scheduler.js';
import { WINDOW_BYTES } from '../../simulation/socket.js';
import { Volume } from '../../simulation/volume.js';
import { WallClock } from '../../simulation/wall-clock.js';

const SEEDED = { seed: 9, numRuns: 50 };
const sleep = (scheduler, ms) => new Promise((resolve) => scheduler.after(ms, resolve));

describe('the clock', () => {
  test('fires timers by time and then in the order of setting, and no cancelled one', async () => {
    const timers = fc.array(fc.record({ ms: fc.integer({ min: 0, max: 40 }), cancelled: fc.boolean() }), {
      size: 'medium',
    });
    const property = fc.asyncProperty(timers, async (asked) => {
      const scheduler = new Scheduler();
      const fired = [];
      for (const [id, { ms, cancelled }] of asked.entries()) {
        const cancel = scheduler.after(ms, () => fired.push({ id, ms: scheduler.now() }));
        if (cancelled) cancel();
      }
      await sleep(scheduler, 41);
      const expected = asked.flatMap(({ ms, cancelled }, id) => (cancelled ? [] : [{ id, ms }]));
      expect(fired).toEqual(expected.sort((a, b) => a.ms - b.ms));
    });
    await fc.assert(property, SEEDED);
  });

  test('stands still until a long chain of promises has settled', async () => {
    const scheduler = new Scheduler();
    scheduler.after(2, () => {});
    await sleep(scheduler, 1);
    for (let link = 0; link < 1000; link++) await undefined;
    expect(scheduler.now()).toBe(1);
  });

  test('lets real timers run, so that a signal can end a run', async () => {
    const scheduler = new Scheduler();
    const signal = AbortSignal.timeout(1);
    let steps = 0;
    for (; !signal.aborted && steps < 1e7; steps++) await sleep(scheduler, 1);
    expect(signal.aborted).toBe(true);
  });

  test('a wall clock steps, drifts and strobes', async () => {
    const scheduler = new Scheduler();
    const [honest, bent] = [new WallClock(scheduler), new WallClock(scheduler)];
    bent.set({ offsetMs: -5000, driftRate: 0.5, strobe: { amplitudeMs: 7, periodMs: 150 } });
    const skews = [];
    for (let round = 0; round < 2; round++) {
      await sleep(scheduler, 100);
      skews.push(bent.read() - honest.read());
    }
    expect(skews).toEqual([-5000 + 50 + 7, -5000 + 100]);
  });
});

describe('a process', () => {
  test('does nothing while it is paused, catches up in order, and does nothing after its end', async () => {
    const scheduler = new Scheduler();
    const process = new Process(scheduler, () => {});
    const fired = [];
    for (const ms of [2, 1, 20]) scheduler.set(ms, () => fired.push([ms, scheduler.now()]), process);
    process.pause();
    await sleep(scheduler, 10);
    process.resume();
    await sleep(scheduler, 5);
    process.end();
    await sleep(scheduler, 20);
    expect(fired).toEqual([
      [1, 10],
      [2, 10],
    ]);
  });

  test('ends with what one of its callbacks throws', async () => {
    const scheduler = new Scheduler();
    const error = new Error('a bug of the server');
    const cause = await new Promise((resolve) => {
      const fail = () => {
        throw error;
      };
      scheduler.set(1, fail, new Process(scheduler, resolve));
    });
    expect(cause).toBe(error);
  });
});

describe('the network', () => {
  async function connected(seed) {
    const scheduler = new Scheduler();
    const network = new VirtualNetwork(scheduler, new Random(seed));
    const process = new Process(scheduler, () => {});
    const address = { host: '', port: 1 };
    const accepted = new Promise((resolve) => network.bind(address, resolve, process));
    return { scheduler, network, process, address, near: await network.dial(address), far: await accepted };
  }

  test('delivers every byte in order before the close, though not in the pieces written', async () => {
    const { scheduler, near, far } = await connected(1);
    const pieces = [];
    const closed = new Promise((close) => far.read({ data: (bytes) => pieces.push(`${bytes}`), close }));
    const written = Array.from({ length: 1000 }, (_, number) => `<${number}>`);
    for (const text of written) {
      near.write(Buffer.from(text));
      await sleep(scheduler, 1);
    }
    near.end();
    await closed;
    expect(pieces.join('')).toBe(written.join(''));
    expect(pieces.some((piece) => !piece.endsWith('>'))).toBe(true);
  });

  test('tells a writer to wait for a reader that has paused', async () => {
    const { scheduler, near, far } = await connected(2);
    let drains = 0;
    near.read({ data() {}, close() {}, drain: () => drains++ });
    far.read({ data() {}, close() {} });
    far.setPaused(true);
    expect([near.write(Buffer.alloc(WINDOW_BYTES)), near.write(Buffer.alloc(1))]).toEqual([true, false]);
    await sleep(scheduler, 1000);
    expect(drains).toBe(0);
    far.setPaused(false);
    await sleep(scheduler, 1000);
    expect(drains).toBe(1);
  });

  test("closes a dead process's connections and ports", async () => {
    const { network, process, address, near } = await connected(3);
    const closed = new Promise((close) => near.read({ data() {}, close }));
    process.end();
    await closed;
    await expect(network.dial(address)).rejects.toThrow('refused');
  });
});

describe('the disk', () => {
  function machine() {
    const scheduler = new Scheduler();
    const [process, volume, rules] = [new Process(scheduler, () => {}), new Volume(), new Set()];
    const jitter = new Jitter(scheduler, new Random(1), 1);
    const disk = new VirtualDisk({
      scheduler,
      process,
      volume,
      jitter,
      rules,
      folder: '/d',
      filePrefixes: { log: ['log'] },
    });
    const addRule = (rule) => new VirtualDiskRule({ roles: ['log'], ...rule }, rules);
    return { scheduler, process, volume, disk, addRule };
  }
  const contents = ({ files }) => [...files].map(([name, content]) => `${name}=${content.bytes()}`).join(' ');

  async function afterPowerLosses(work) {
    const outcomes = new Set();
    for (let seed = 0; seed < 60; seed++) {
      const { disk, volume } = machine();
      const file = await disk.create('/d/log');
      await file.append(Buffer.from('ab'));
      await file.sync();
      await disk.sync('/d');
      await work(file, disk);
      volume.losePower(new Random(seed));
      outcomes.add(contents(volume));
    }
    return [...outcomes].sort();
  }

  test('a power loss keeps what was synced, and cuts or tears the rest', async () => {
    expect(await afterPowerLosses((file) => file.append(Buffer.from('cde')))).toEqual([
      'log=ab',
      'log=abc',
      'log=abcd',
    ]);
  });

  test('a rename is safe from a power loss only once its folder is synced', async () => {
    const rename = (_, disk) => disk.rename('/d/log', '/d/new');
    expect(await afterPowerLosses(rename)).toEqual(['log=ab', 'new=ab']);
    expect(await afterPowerLosses((_, disk) => rename(_, disk).then(() => disk.sync('/d')))).toEqual(['new=ab']);
  });

  test('a rule strikes the operations that it counts, on files of its role', async () => {
    const { disk, volume, addRule } = machine();
    const rule = addRule({ operations: ['write'], skip: 1, times: 1, effect: { kind: 'fail', error: 'ENOSPC' } });
    const [log, other] = [await disk.create('/d/log'), await disk.create('/d/other')];
    await log.append(Buffer.from('a'));
    await other.append(Buffer.from('x'));
    await expect(log.append(Buffer.from('b'))).rejects.toThrow('ENOSPC');
    await log.append(Buffer.from('c'));
    expect([contents(volume), rule.hits()]).toEqual(['log=ac other=x', 1]);
  });

  test('a blocked sync ends when its rule is lifted', async () => {
    const { scheduler, disk, addRule } = machine();
    const rule = addRule({ operations: ['sync'], effect: { kind: 'block' } });
    const log = await disk.create('/d/log');
    scheduler.after(5000, () => rule.lift());
    await log.sync();
    expect(scheduler.now()).toBeGreaterThan(5000);
  });

  test.each([
    ['before', 'log='],
    ['after', 'log=a'],
  ])('a crash %s a write leaves %s', async (when, left) => {
    const { scheduler, process, disk, volume, addRule } = machine();
    addRule({ operations: ['write'], effect: { kind: 'crash', when } });
    const log = await disk.create('/d/log');
    const outcome = await Promise.race([log.append(Buffer.from('a')).then(() => 'returned'), sleep(scheduler, 100)]);
    expect([outcome, process.isAlive, contents(volume)]).toEqual([undefined, false, left]);
  });
});
