import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { runTest } from '../../runs/run.js';
import { shrink } from '../../tools/shrink/shrink.js';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';
import { lacksCommands } from '../support/tools.js';

describe.skipIf(lacksCommands('cc'))('on real processes', () => {
  test.each([
    ['revived-session', 'ZOOKEEPER-1496', 'orphaned-ephemeral'],
    ['early-snapshot', 'ZOOKEEPER-1118', 'diverged-replica'],
    ['local-clock-commit', 'OPENSAF-535', 'diverged-replica'],
  ])('%s is caught by %s as %s', async (defect, id, type) => {
    const command = ['reproduce', id, '--defect', defect, '--store', scratchFolder(), '--json'];
    const { stdout, exitCode } = await zooquake(command);
    expect(jsonLines(stdout)[0].anomalies.map((anomaly) => anomaly.type)).toContain(type);
    expect(exitCode).toBe(1);
  });
});

test('on real processes, shrink drops a needless fault, gives a hit rate, and keeps one run', {
  timeout: 300_000,
}, async () => {
  const store = scratchFolder();
  const operation = { f: 'fire-while-away', value: 'v', round: 0, name: 'a', watch: 'folder', changes: ['set'] };
  const fault = { aim: { at: 'all', order: [1] }, direction: 'in', clients: true, delayMs: 1, durationMs: 100 };
  const schedule = { faults: [{ atMs: 0, nemesis: 'delay', fault }], operations: [{ atMs: 0, worker: 0, operation }] };
  const load = { workload: 'watch', nemeses: ['delay'], nodes: 1, concurrency: 1, timeLimitMs: 2000, schedule };
  const { folder } = await runTest({ ...load, target: { kind: 'builtin', defect: 'lost-watch' }, store });
  // Ended by an event and not by its time limit, so that a slow machine gets as far.
  const controller = new AbortController();
  const onStatus = (text) => text.startsWith('Measuring: 2 ') && controller.abort();
  const { run, from, to, hitRate } = await shrink(folder, { signal: controller.signal, onStatus });
  expect([from.faults, to.faults]).toEqual([1, 0]);
  expect(run.result.anomalies.map(({ type }) => type)).toContain('missed-watch-event');
  expect(hitRate.runs).toBe(2);
  expect(readdirSync(store)).toHaveLength(2);
});
