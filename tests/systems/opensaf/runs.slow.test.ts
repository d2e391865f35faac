import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkRun, findScenario, runScenario, runTest } from 'zooquake';
import { scratchFolder } from '../../support/cli.js';
import { lacksNamespaces } from '../../support/tools.js';
import { opensafAt, standInInstallation } from './stand-in.js';

const hasNoNamespaces = await lacksNamespaces();

describe.skipIf(hasNoNamespaces)('the agent, on a stand-in for an installation', () => {
  test('strikes single daemons, finds a replica that differs, and leaves the installation as it was', async () => {
    const home = standInInstallation({ deafNode: 'PL-4' });
    const replica = { node: 2, daemon: 'osafimmnd' };
    const faults = [
      { atMs: 0, nemesis: 'pause-daemon', fault: { durationMs: 500, pauses: [{ ...replica, ms: 5000 }] } },
      { atMs: 1000, nemesis: 'kill-daemon', fault: { durationMs: 0, ...replica } },
    ];
    const operations = [
      { f: 'write', node: 2, objects: [1] },
      { f: 'transaction', node: 3, objects: [2, 3] },
      { f: 'abort', node: 1, objects: [4, 5] },
      { f: 'read', node: 1, objects: [1] },
    ].map((operation) => ({ atMs: 0, worker: 0, operation }));
    const { result, folder } = await runTest({
      target: opensafAt(home),
      nemeses: ['pause-daemon', 'kill-daemon'],
      schedule: { faults, operations },
      timeLimitMs: 8000,
      store: scratchFolder(),
    });
    expect(result.tested).toContain(
      'OpenSAF 0.0.1, 3 nodes in namespaces; workload objects; nemeses pause-daemon, kill-daemon;',
    );
    const diverged = { type: 'diverged-replica', nodes: [3] };
    expect(result).toMatchObject({ anomalies: [diverged, diverged], doubts: [], operations: { ok: 3, fail: 1 } });
    expect(readFileSync(join(folder, 'nodes/n2/server.log'), 'utf8').match(/IMM_SERVER_READY/g)).toHaveLength(3);
    expect(readFileSync(join(folder, 'report.html'), 'utf8')).toContain('disagree on object 2');
    expect((await checkRun(folder)).anomalies).toEqual(result.anomalies);
    expect(['etc/opensaf', 'var/lib/opensaf'].flatMap((path) => readdirSync(join(home, path)))).toEqual([]);
  });
});

// No package of OpenSAF exists, so these are skipped in CI too.
describe.each([
  ['OPENSAF_4_3_1_HOME', ['diverged-replica']],
  ['OPENSAF_4_3_2_HOME', []],
])('OpenSAF itself, in $%s', (variable, types) => {
  const home = process.env[variable] ?? '';
  if (!existsSync(home)) console.warn(`Skipping the test that needs an installation of OpenSAF in $${variable}.`);

  test.skipIf(hasNoNamespaces || !existsSync(home))(`OPENSAF-535 gives ${types[0] ?? 'no finding'}`, async () => {
    const scenario = await findScenario('OPENSAF-535');
    const { result } = await runScenario(scenario, { target: opensafAt(home), store: scratchFolder() });
    expect(result.anomalies).toMatchObject(types.map((type) => ({ type, known: 'OPENSAF-535' })));
    expect(result.doubts).toEqual([]);
  });
});
