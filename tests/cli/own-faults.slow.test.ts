import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa, execaSync } from 'execa';
import { describe, expect, test, vi } from 'vitest';
import { notesOf } from '../../history/history.js';
import { readHistory } from '../../history/run-files.js';
import { checkRun } from '../../runs/check-run.js';
import { CLI, jsonLines, scratchFolder, zooquake } from '../support/cli.js';
import { serversUnder, startUntil } from '../support/runs.js';
import { lacks } from '../support/tools.js';

const SHORT = ['--workload', 'ephemeral', '--nemesis', 'none', '--rate', '100', '--seed', '1'];
const NAMESPACE = ['--map-root-user', '--mount'];

describe.skipIf(lacks('/proc', existsSync('/proc')))('the harness survives', () => {
  test.each(['setup', 'load', 'heal', 'settle', 'final', 'checking'])('kill -9 in the phase %s', async (phase) => {
    const { child, run } = await startUntil(`s  ${phase}\n`, [...SHORT, '--nodes', '1', '--time-limit', '1s']);
    child.kill('SIGKILL');
    await child;
    await vi.waitUntil(() => serversUnder(run).length === 0, { timeout: 30_000 });
    const { verdict, anomalies } = await checkRun(run);
    expect(anomalies).toEqual([]);
    // The kill may come a little late, when the history is already whole.
    if (['setup', 'load'].includes(phase)) expect(verdict).toBe('unknown');
    expect(existsSync(join(run, 'report.html'))).toBe(true);
  });

  test('four runs at once, with one store and one seed', async () => {
    const store = scratchFolder();
    const args = [
      'test',
      '--workload',
      'register',
      '--nemesis',
      'none',
      '--rate',
      '50',
      '--time-limit',
      '3s',
      '--seed',
      '1',
    ];
    const runs = await Promise.all([1, 2, 3, 4].map(() => zooquake([...args, '--store', store, '--json'])));
    const results = runs.flatMap(({ stdout }) => jsonLines(stdout));
    expect(results.map(({ verdict }) => verdict)).toEqual(['valid', 'valid', 'valid', 'valid']);
    expect(readdirSync(store)).toHaveLength(4);
    expect(serversUnder(store)).toEqual([]);
  });

  const canMount = !execaSync('unshare', [...NAMESPACE, 'true'], { reject: false }).failed;
  /** A long test on a disk of 16 MB, beside a shell command. Its folder is kept. */
  async function testOnSmallDisk(beside) {
    const cwd = scratchFolder();
    mkdirSync(join(cwd, 'small'));
    const script = `mount -t tmpfs -o size=16m tmpfs small && { (${beside}) & "$@"; code=$?; wait; cp -r small/store kept; exit $code; }`;
    const command = [process.execPath, CLI, 'test', '--nodes', '1', '--workload', 'register', '--nemesis', 'none'];
    const args = [...command, '--rate', '0', '--time-limit', '5m', '--store', 'small/store'];
    return {
      ...(await execa('unshare', [...NAMESPACE, 'sh', '-c', script, 'sh', ...args], { cwd, reject: false })),
      cwd,
    };
  }

  test.skipIf(lacks('user namespaces', canMount))(
    'a disk that is about to fill up, so that it ends in order',
    async () => {
      const { exitCode, stdout, cwd } = await testOnSmallDisk('true');
      expect(stdout).toMatch(/The load was ended early, because the store's disk had only \d+ MB left/);
      expect(exitCode).toBe(2);
      const folder = join(cwd, 'kept', readdirSync(join(cwd, 'kept'))[0]);
      expect(readdirSync(folder)).toContain('report.html');
      expect(notesOf(await readHistory(folder), 'replica').at(-1).value.occasion).toBe('restarted');
    },
  );

  test.skipIf(lacks('user namespaces', canMount))(
    'a disk that another program fills at once, with no false alarm',
    async () => {
      const { exitCode, stderr, cwd } = await testOnSmallDisk(
        'until grep -qs getData small/store/*/history.jsonl; do sleep 0.05; done; cat /dev/zero > small/filler 2> /dev/null',
      );
      expect(stderr).toMatch(/error: Cannot write .*ENOSPC.*\nMake room/);
      expect(exitCode).toBe(254);
      expect(serversUnder(cwd)).toEqual([]);
      const result = await checkRun(join(cwd, 'kept', readdirSync(join(cwd, 'kept'))[0]));
      expect(result).toMatchObject({ verdict: 'unknown', anomalies: [] });
      expect(result.operations.ok).toBeGreaterThan(0);
    },
  );
});
