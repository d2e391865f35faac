import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';
import { serversUnder, startUntil } from '../support/runs.js';
import { lacksCommands } from '../support/tools.js';

const eventsOf = (run) => jsonLines(readFileSync(join(run, 'history.jsonl'), 'utf8'));

describe.skipIf(lacksCommands('java', 'mvn'))('zooquake test, on ZooKeeper 3.9.6', () => {
  test('the ephemeral workload is valid across a change of leader, and can be judged again', async () => {
    const args = ['--workload', 'ephemeral', '--nemesis', 'partition,pause', '--time-limit', '8s', '--seed', '1'];
    const store = scratchFolder();
    const { exitCode, stdout } = await zooquake(['test', '--zookeeper', '3.9.6', ...args, '--store', store, '--json']);
    const [result] = jsonLines(stdout);
    expect(result).toMatchObject({ verdict: 'valid', anomalies: [], tested: expect.stringContaining('3.9.6') });
    expect(exitCode).toBe(0);
    expect(readdirSync(result.run).sort()).toEqual([
      'files.json',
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
    const untilFinal = events.slice(
      0,
      events.findIndex(({ f, value }) => f === 'phase' && value.name === 'final'),
    );
    const leaders = untilFinal.filter(({ f, value }) => f === 'role' && value.role === 'leader');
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
    const { child, run } = await startUntil('pause begins', [
      '--zookeeper',
      '3.9.6',
      '--time-limit',
      '5m',
      '--nodes',
      '1',
      '--nemesis',
      'pause',
    ]);
    child.kill('SIGINT');
    const { exitCode, stdout } = await child;
    expect(jsonLines(stdout)).toMatchObject([{ verdict: 'unknown', run }]);
    expect(exitCode).toBe(2);
    if (existsSync('/proc')) expect(serversUnder(run)).toEqual([]);

    // As a crash in the middle of a line leaves it.
    const history = join(run, 'history.jsonl');
    writeFileSync(history, readFileSync(history).subarray(0, -20));
    const again = await zooquake(['check', run, '--json']);
    expect(jsonLines(again.stdout)).toMatchObject([{ verdict: 'unknown', anomalies: [] }]);
    expect(jsonLines(again.stdout)[0].operations.ok).toBeGreaterThan(0);
  });
});
