import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';
import { lacksCommands } from '../support/tools.js';

const eventsOf = (run) => jsonLines(readFileSync(join(run, 'history.jsonl'), 'utf8'));

/** Starts a long run, and waits until its progress says this. */
async function startUntil(words, args) {
  const store = scratchFolder();
  const child = zooquake(['test', '--zookeeper', '3.9.6', '--time-limit', '5m', '--store', store, '--json', ...args]);
  let progress = '';
  child.stderr.on('data', (text) => {
    progress += text;
  });
  await vi.waitUntil(() => progress.includes(words), { timeout: 60_000 });
  return { child, run: join(store, readdirSync(store)[0]) };
}

/** The servers of a run name their configuration file on their command lines. */
function serversOf(run) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(join(run, 'nodes'));
    } catch {
      return false;
    }
  });
}

describe.skipIf(lacksCommands('java', 'mvn'))('zooquake test, on ZooKeeper 3.9.6', () => {
  test('the ephemeral workload is valid across a change of leader, and can be judged again', async () => {
    const args = ['--workload', 'ephemeral', '--nemesis', 'partition,pause', '--time-limit', '8s', '--seed', '1'];
    const store = scratchFolder();
    const { exitCode, stdout } = await zooquake(['test', '--zookeeper', '3.9.6', ...args, '--store', store, '--json']);
    const [result] = jsonLines(stdout);
    expect(result).toMatchObject({ verdict: 'valid', anomalies: [], tested: expect.stringContaining('3.9.6') });
    expect(exitCode).toBe(0);
    expect(readdirSync(result.run).sort()).toEqual([
      'history.jsonl',
      'nodes',
      'plan.json',
      'report.html',
      'result.json',
    ]);
    expect(existsSync(join(result.run, 'nodes/n1/data'))).toBe(false);
    const { subject } = JSON.parse(readFileSync(join(result.run, 'plan.json'), 'utf8'));
    expect(subject.sha256['zookeeper-3.9.6.jar']).toMatch(/^[0-9a-f]{64}$/);

    const events = eventsOf(result.run);
    const underLoad = events.slice(
      0,
      events.findIndex(({ f }) => f === 'tally'),
    );
    const leaders = underLoad.filter(({ f, value }) => f === 'role' && value.role === 'leader');
    expect(new Set(leaders.map(({ value }) => value.node)).size).toBeGreaterThan(1);

    const again = await zooquake(['check', result.run, '--json']);
    expect(jsonLines(again.stdout)).toMatchObject([{ verdict: 'valid', operations: result.operations }]);
  });

  test('a server that will not start is unknown, and its log is quoted', async () => {
    const args = ['test', '--zookeeper', '3.9.6', '--jvm-arg=-XX:+NoSuchOption'];
    const { exitCode, stdout } = await zooquake(args, { cwd: scratchFolder() });
    expect(stdout).toMatch(/^unknown: ZooKeeper 3\.9\.6.*never formed.*NoSuchOption/s);
    expect(exitCode).toBe(2);
  });

  test('Ctrl-C stops the servers, and keeps a run that can be checked', async () => {
    const { child, run } = await startUntil('pause begins', ['--nodes', '1', '--nemesis', 'pause']);
    child.kill('SIGINT');
    const { exitCode, stdout } = await child;
    expect(jsonLines(stdout)).toMatchObject([{ verdict: 'unknown', run }]);
    expect(exitCode).toBe(2);
    if (existsSync('/proc')) expect(serversOf(run)).toEqual([]);

    // As a crash in the middle of a line leaves it.
    const history = join(run, 'history.jsonl');
    writeFileSync(history, readFileSync(history).subarray(0, -20));
    const again = await zooquake(['check', run, '--json']);
    expect(jsonLines(again.stdout)).toMatchObject([{ verdict: 'unknown', anomalies: [] }]);
    expect(jsonLines(again.stdout)[0].operations.ok).toBeGreaterThan(0);
  });
});
