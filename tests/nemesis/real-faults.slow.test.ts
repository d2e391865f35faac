import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { clock } from '../../nemesis/clock.js';
import { runScenario, runTest } from '../../runs/run.js';
import { scratchFolder } from '../support/cli.js';
import { typesOf } from '../support/runs.js';
import { onStage } from '../support/stage.js';
import { lacksCommands } from '../support/tools.js';

const target = { kind: 'release', version: '3.9.6' };

describe.skipIf(lacksCommands('java', 'mvn', 'cc'))('on ZooKeeper 3.9.6', () => {
  test("the clock nemesis moves the server's own clock, and puts it back", () =>
    onStage({ nodes: 1, abilities: ['clocks'] }, async (stage, { run }) => {
      await stage.form();
      const client = await stage.session(1);
      const minutesAhead = async (path) => {
        await stage.must(client.create(path));
        return Math.abs(Math.round(((await client.getData(path)).value.stat.ctime - Date.now()) / 60_000));
      };
      const fault = { aim: { at: 'leader', order: [1] }, setting: { offsetMs: 3_600_000 } };
      const strike = await clock.strike(fault, run);
      expect(await minutesAhead('/bent')).toBe(60);
      await strike.heal();
      expect(await minutesAhead('/straight')).toBe(0);
    }));

  test.each([
    [{ forceSync: 'no' }, 'invalid', expect.arrayContaining(['lost-write'])],
    [{}, 'valid', []],
  ])('a power loss of all nodes with %j is %s', async (settings, verdict, types) => {
    const fault = { aim: { at: 'all', order: [1, 2, 3] }, durationMs: 100 };
    const schedule = { faults: [{ atMs: 2800, nemesis: 'power-loss', fault }] };
    const load = { workload: 'register', nemeses: ['power-loss'], timeLimitMs: 3000, schedule };
    const run = await runTest({ target, settings, ...load, store: scratchFolder() });
    expect({ verdict: run.result.verdict, types: typesOf(run) }).toEqual({ verdict, types });
  });

  test('a replica whose log was altered on disk is found', async () => {
    const store = scratchFolder();
    const run = async (stage) => {
      const { leader, followers } = await stage.form();
      await stage.must((await stage.session(leader)).create('/account', 'balance=100'));
      const data = join(store, readdirSync(store)[0], `nodes/n${followers[0]}/data/version-2`);
      const logs = () => readdirSync(data).flatMap((name) => (name.startsWith('log.') ? join(data, name) : []));
      await stage.until(() => logs().some((file) => readFileSync(file).includes('balance=100')));
      await stage.cluster.kill(followers[0]);
      for (const file of logs()) writeFileSync(file, withAlteredRecord(readFileSync(file)));
    };
    const scenario = { id: 'damage', title: '', anomaly: '', affected: {}, run };
    expect(typesOf(await runScenario(scenario, { target, store }))).toContain('diverged-replica');
  });
});

/** After its header, a log is records of an Adler-32 checksum, a length, the transaction and one more byte. */
function withAlteredRecord(log) {
  for (let at = 16; log.readInt32BE(at + 8) > 0; at += 13 + log.readInt32BE(at + 8)) {
    const record = log.subarray(at + 12, at + 12 + log.readInt32BE(at + 8));
    if (!record.includes('balance=100')) continue;
    record.write('balance=999', record.indexOf('balance=100'));
    let [low, high] = [1, 0];
    for (const byte of record) {
      low = (low + byte) % 65521;
      high = (high + low) % 65521;
    }
    log.writeUInt32BE(high * 65536 + low, at + 4);
  }
  return log;
}
