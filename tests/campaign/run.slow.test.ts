import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';

const TARGETS = `targets:
  ours: { builtin: true }
  hasty: { builtin: true, set: { forceSync: no } }
`;
const QUICK = '{ targets: ours, runtimes: simulation, workloads: register, nemeses: none, time-limit: 1s }';

function project(content) {
  const cwd = scratchFolder();
  copyFileSync(join(import.meta.dirname, 'fixtures/power-cut.ts'), join(cwd, 'power-cut.ts'));
  writeFileSync(join(cwd, 'night.yaml'), content);
  const read = (ending) => {
    const name = readdirSync(join(cwd, 'store/campaigns')).findLast((file) => file.endsWith(ending));
    return readFileSync(join(cwd, 'store/campaigns', name), 'utf8');
  };
  return {
    cwd,
    read,
    run: (...args) => zooquake(['campaign', 'night.yaml', '--json', ...args], { cwd }),
    statuses: () => JSON.parse(read('.json')).jobs.map(({ outcome }) => outcome?.status),
  };
}

it('goes on past a run that crashes, and is red for a finding and for an unexpected pass', async () => {
  const { cwd, run, read, statuses } = project(`${TARGETS}parallel: 2
tests:
  - { targets: ours, runtimes: simulation, workloads: register, nemeses: none, time-limit: 1s, observers: 1 }
  - ${QUICK}
scenarios:
  - { ids: ./crash.js, runtimes: simulation }
  - { ids: ./power-cut.ts, runtimes: simulation }
  - { ids: ./power-cut.ts, runtimes: simulation, targets: hasty }
expected:
  - { reason: It was once so, workloads: register, anomalies: lost-write }
`);
  const crash = "{ id: 'CRASH', title: '', anomaly: 'x', affected: {}, run: () => process.exit(9) }";
  writeFileSync(join(cwd, 'crash.js'), `export default ${crash};`);
  const { exitCode, stdout } = await run();
  expect(statuses()).toEqual(['not-applicable', 'unexpected-pass', 'broken', 'expected', 'passed', 'finding']);
  expect(exitCode).toBe(1);
  expect(jsonLines(stdout).find(({ status }) => status === 'finding')).toMatchObject({
    verdict: 'invalid',
    anomalies: expect.arrayContaining([expect.objectContaining({ type: 'lost-write' })]),
  });
  expect(read('.xml')).toContain('tests="6" failures="2" errors="1" skipped="2"');
  expect(read('.md')).toContain('It crashed: exit code 9');
});

it.each(['SIGINT', 'SIGKILL'])('after %s, leaves no worker, and repeats no run that had ended', async (signal) => {
  const { cwd, run, statuses } = project(`${TARGETS}tests: ${QUICK}\nscenarios: { ids: ./waits.js, targets: ours }`);
  const source = `import { existsSync, writeFileSync } from 'node:fs';
    export default { id: 'WAITS', title: '', anomaly: 'x', nodes: 1, affected: {}, async run(stage) {
      await stage.form();
      if (existsSync('pid')) return;
      writeFileSync('pid', String(process.pid));
      await stage.sleep(3_600_000);
    } };`;
  writeFileSync(join(cwd, 'waits.js'), source);
  const first = run();
  const patiently = { timeout: 80_000 };
  const workerId = () => Number(readFileSync(join(cwd, 'pid'), 'utf8'));
  await expect.poll(workerId, patiently).toBeGreaterThan(0);
  first.kill(signal);
  expect((await first).exitCode).toBe(signal === 'SIGINT' ? 2 : undefined);
  const state = async () => (await execa('ps', ['-o', 'stat=', '-p', String(workerId())], { reject: false })).stdout;
  await expect.poll(state, patiently).toMatch(/^(Z|$)/);
  expect(statuses()).toEqual(['passed', undefined]);

  const second = await run();
  expect(jsonLines(second.stdout).map(({ name }) => name)).toEqual(['WAITS on ours']);
  expect([second.exitCode, statuses()]).toEqual([0, ['passed', 'passed']]);
});

it('stops at its budget, and does not pass what it did not finish', async () => {
  const { cwd, run, statuses } = project(`${TARGETS}budget: 2s
tests: [{ targets: ours, nodes: 1, nemeses: none, time-limit: 1h }, ${QUICK}]`);
  expect((await run()).exitCode).toBe(2);
  expect(statuses()).toEqual(['out-of-time', 'out-of-time']);
  // The run that was cut short is no run of its own in the site.
  expect(jsonLines((await zooquake(['report', '--json'], { cwd })).stdout)).toMatchObject([{ verdict: 'unknown' }]);
});

it('counts a hunt as one run, whose rounds are not runs outside the campaign', async () => {
  const { cwd, run, read } = project(
    `${TARGETS}hunts: { targets: ours, runtimes: simulation, time-limit: 1ms, jobs: 2 }`,
  );
  const rounds = jsonLines((await run()).stdout);
  expect(rounds).toHaveLength(2);
  const total = rounds.reduce((sum, { operations: { ok, fail, info } }) => sum + ok + fail + info, 0);
  expect(JSON.parse(read('.json')).jobs).toMatchObject([{ kind: 'hunt', outcome: { operations: total } }]);
  expect(jsonLines((await zooquake(['report', '--json'], { cwd })).stdout)).toHaveLength(1);
});

it('tries once more a run that proved nothing, and says so', async () => {
  const { cwd, run, read } = project('scenarios: { ids: ./stuck.js, runtimes: simulation }');
  const stuck = "run: (stage) => stage.step('a miracle', () => new Promise(() => {}), 10)";
  writeFileSync(
    join(cwd, 'stuck.js'),
    `export default { id: 'STUCK', title: '', anomaly: 'x', affected: {}, ${stuck} };`,
  );
  expect((await run()).exitCode).toBe(2);
  expect(JSON.parse(read('.json'))).toMatchObject({
    runs: [expect.stringContaining('stuck'), expect.stringContaining('stuck')],
    jobs: [{ outcome: { status: 'unknown', remark: expect.stringContaining('Attempt 2') } }],
  });
});
