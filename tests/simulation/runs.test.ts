import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';
import { prepareTest, rehearseTest } from '../support/runs.js';

const historyOf = ({ run }) => readFileSync(join(run, 'history.jsonl'), 'utf8');

test('a seed gives the same bytes alone and within a series, and another seed does not', async () => {
  const store = scratchFolder();
  const command = 'test --runtime simulation --nemesis all --rate 60 --time-limit 15s --json'.split(' ');
  const series = jsonLines((await zooquake([...command, '--store', store, '--seed', '1', '--repeat', '2'])).stdout);
  const alone = jsonLines((await zooquake([...command, '--store', store, '--seed', '2'])).stdout);
  const [first, second, again] = [...series, ...alone].map(historyOf);
  expect([again === second, first === second]).toEqual([true, false]);
  expect(second).toContain('"kind":"fault"');
  expect([...series, ...alone].flatMap(({ anomalies }) => anomalies)).toEqual([]);
});

test('OPENSAF-535 says that it is a model, shows only with the defect, and never names it to a checker', async () => {
  const command = ['reproduce', 'OPENSAF-535', '--runtime', 'simulation', '--seed', '1', '--json'];
  const { exitCode, stdout, stderr } = await zooquake([...command, '--store', scratchFolder()]);
  const [affected, control] = jsonLines(stdout);
  expect(stderr).toContain("a model of the bug on zooquake's own server");
  expect(affected.anomalies.map(({ type }) => type)).toContain('diverged-replica');
  expect(affected.command).toContain('--seed 1');
  expect([control.verdict, exitCode]).toEqual(['valid', 0]);
  expect(historyOf(affected)).not.toMatch(/defect|local-clock/);
  const multis = (run) =>
    jsonLines(historyOf(run)).filter(({ type, value }) => type !== 'invoke' && value?.steps?.length === 2);
  expect(multis(affected).map(({ error }) => error)).toEqual(['OperationTimeout', 'NodeExists']);
  expect(multis(control).map(({ type }) => type)).toEqual(['ok']);
});

test('the server that users run loads no defect', () => {
  const loaded = new Set([new URL('../../dist/server/main.js', import.meta.url).href]);
  loaded.add(new URL('../../dist/server/start-server.js', import.meta.url).href);
  for (const module of loaded) {
    for (const [, path] of readFileSync(new URL(module), 'utf8').matchAll(/(?:from |import\()["'](\.[^"']+)["']/g)) {
      loaded.add(new URL(path, module).href);
    }
  }
  expect([...loaded].filter((module) => module.endsWith('/leader.js'))).toHaveLength(1);
  expect([...loaded].filter((module) => module.includes('/server/defects/'))).toEqual([]);
});

test('an unknown defect, and ZooKeeper in simulation, are refused', async () => {
  await expect(prepareTest({ target: { kind: 'builtin', defect: 'revived' } })).rejects.toThrow(/defect/);
  const release = { kind: 'release', version: '3.9.6' };
  await expect(prepareTest({ target: release, runtime: 'simulation' })).rejects.toThrow('Only our own server');
});

test('a simulated run ends when its signal aborts', async () => {
  const options = { runtime: 'simulation', workload: 'register', rate: 10, timeLimitMs: 86_400_000, seed: 1 };
  const { result } = await rehearseTest({ ...options, signal: AbortSignal.timeout(100) });
  expect(result).toMatchObject({ verdict: 'unknown', doubts: [{ cause: expect.stringContaining('cut short') }] });
});
