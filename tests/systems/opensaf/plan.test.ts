import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { plan } from '../../../runs/plan.js';
import { prepare } from '../../../runs/prepare.js';
import { findScenario } from '../../../runs/scenarios.js';
import { readInstallation } from '../../../systems/opensaf/installation.js';
import { opensafAt, standInInstallation } from './stand-in.js';

const planned = (options) => plan({ seed: 1, target: opensafAt('/opt/opensaf'), ...options });

test('a run of OpenSAF has defaults of its own, and a command that repeats it', async () => {
  const home = standInInstallation();
  const prepared = await prepare(planned({ target: opensafAt(home) }));
  expect(prepared.plan.subject.name).toBe('OpenSAF 0.0.1');
  expect(prepared.plan.command).toContain(
    `test --opensaf-home '${home}' --runtime namespace --workload objects --nemesis pause,pause-daemon`,
  );
});

test.each([
  [{ runtime: 'process' }, '--runtime process'],
  [{ nodes: 5 }, '--nodes 5'],
  [{ workload: 'ephemeral' }, '--workload ephemeral'],
  [{ nemeses: ['pause', 'disk-full'] }, '--nemesis disk-full'],
  [{ settings: { tickTime: '100' }, preload: 5 }, '--set or --preload'],
])('%j is refused', (options, words) => {
  expect(() => planned(options)).toThrow(`--opensaf-home does not go with ${words}.`);
});

test("ZooKeeper is refused OpenSAF's workload and faults", async () => {
  await expect(prepare(plan({ seed: 1, workload: 'objects' }))).rejects.toThrow('needs imm');
  await expect(prepare(plan({ seed: 1, nemeses: ['pause-daemon'] }))).rejects.toThrow('needs imm');
});

test('OPENSAF-535 is a model only without an installation, and no other bug is staged on one', async () => {
  const [scenario, other] = await Promise.all(['OPENSAF-535', 'ZOOKEEPER-1496'].map(findScenario));
  expect(plan({ seed: 1, scenario }).drive.title).toContain('model');
  expect(planned({ scenario }).drive.title).not.toContain('model');
  expect(() => planned({ scenario: other })).toThrow('no bug of OpenSAF');
});

test.each([
  ['lib/opensaf/osafimmpbed', /lacks .*osafimmpbed/],
  ['var/run/opensaf', /was built to use .*var\/run\/opensaf, which does not exist/],
  ['.', /There is no /],
])('an installation without %s is refused', (path, cause) => {
  const home = standInInstallation();
  rmSync(join(home, path), { recursive: true });
  expect(() => readInstallation(home)).toThrow(cause);
});
