// Real client libraries against our own server, which starts at once.
import { delimiter, join } from 'node:path';
import { execaSync } from 'execa';
import { describe, expect, test } from 'vitest';
import { runScenario, runTest } from '../../runs/run.js';
import { findScenario } from '../../runs/scenarios.js';
import { fetchJars } from '../../systems/zookeeper/libraries/fetch.js';
import { parseClient } from '../../systems/zookeeper/libraries/libraries.js';
import { scratchFolder } from '../support/cli.js';
import { typesOf } from '../support/runs.js';
import { lacks, lacksCommands } from '../support/tools.js';

const example = (name) => `'${join(import.meta.dirname, '../../examples', name)}'`;
const can = (python, statement) => !execaSync(python, ['-c', statement], { reject: false }).failed;
const python = ['python3', '/usr/bin/python3'].find((name) => can(name, 'import kazoo'));
const lacksPip = lacks('pip', can('python3', 'import pip'));
const lacksJava = lacksCommands('javac', 'mvn');

/** The leader's session ends twice as it writes, and each time another leads for a while. */
async function expectOnlyFencedToPass(exec, timeLimitMs) {
  const fault = { aim: 'holder', pick: 0, durationMs: 1500 };
  const schedule = { faults: [0, 4000].map((atMs) => ({ atMs, nemesis: 'session-expiry', fault })) };
  const load = { nodes: 1, workload: 'register', rate: 20, nemeses: ['session-expiry'], timeLimitMs, schedule };
  const [right, wrong] = await Promise.all(
    [exec, `${exec} unfenced`].map((each) =>
      runTest({ ...load, exec: each, copies: 2, model: 'cas-register', store: scratchFolder() }),
    ),
  );
  expect(right.result).toMatchObject({ verdict: 'valid', anomalies: [], doubts: [] });
  expect(typesOf(wrong)).toEqual(['non-linearizable']);
}

describe('the examples are valid, and invalid without their fence', { timeout: 300_000 }, () => {
  test.skipIf(lacks('kazoo', python))('in Python', () =>
    expectOnlyFencedToPass(`${python} ${example('kazoo_leader.py')}`, 11_000),
  );

  test.skipIf(lacksJava)('in Java', async () => {
    const classpath = [scratchFolder(), ...(await fetchJars(parseClient('curator@5.9.0')))];
    const source = example('CuratorLeader.java').slice(1, -1);
    execaSync('javac', ['-cp', classpath.join(delimiter), '-d', classpath[0], source]);
    await expectOnlyFencedToPass(
      `java -XX:TieredStopAtLevel=1 -cp '${classpath.join(delimiter)}' CuratorLeader`,
      18_000,
    );
  });
});

describe('a bug of a library shows, and not on its fixed version', { timeout: 300_000 }, () => {
  async function stage(id) {
    const scenario = await findScenario(id);
    const [affected, control] = await Promise.all(
      [false, true].map((control) =>
        runScenario(scenario, { target: { kind: 'builtin' }, control, store: scratchFolder() }),
      ),
    );
    expect([typesOf(affected), affected.result.isStaged]).toEqual([[scenario.anomaly], true]);
    expect(new Set(affected.result.anomalies.map(({ known }) => known))).toEqual(new Set([id]));
    expect(control.result).toMatchObject({ verdict: 'valid', anomalies: [], doubts: [] });
  }

  test.skipIf(lacksPip)('KAZOO-649', () => stage('KAZOO-649'));
  test.skipIf(lacksJava)('CURATOR-621', () => stage('CURATOR-621'));
});

test.skipIf(lacksPip)(
  'the newest kazoo works, and is valid, when a holder is replaced',
  { timeout: 300_000 },
  async () => {
    const load = { nodes: 1, workload: 'register', rate: 20, nemeses: ['session-expiry'], timeLimitMs: 5000 };
    const { result } = await runTest({ client: 'kazoo@2.11.0', copies: 2, ...load, store: scratchFolder() });
    expect(result).toMatchObject({ verdict: 'valid', anomalies: [], doubts: [] });
    expect(result.checkers.find(({ name }) => name === 'library-safety').figures.fencedWrites).toBeGreaterThan(1);
  },
);
