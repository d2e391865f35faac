import { expect, test } from 'vitest';
import { plan } from '../../runs/plan.js';
import { prepare } from '../../runs/prepare.js';
import { findScenario } from '../../runs/scenarios.js';

test.each([
  ['process', 'move', 'needs nodes with addresses of their own'],
  ['simulation', 'move', 'needs nodes with addresses of their own'],
  ['namespace', 'delay', 'needs the proxy'],
  ['namespace', 'protocol', 'needs the proxy'],
])('the %s runtime refuses %s', async (runtime, nemesis, cause) => {
  await expect(prepare(plan({ seed: 1, runtime, nemeses: [nemesis] }))).rejects.toThrow(cause);
});

test('a scenario that may steer packets is refused in namespaces', async () => {
  const scenario = await findScenario('OPENSAF-535');
  await expect(prepare(plan({ seed: 1, runtime: 'namespace', scenario }), { scenario })).rejects.toThrow('the proxy');
});

test('`all` is all that the runtime can do', () => {
  const all = (runtime) => plan({ seed: 1, runtime, nemeses: ['all'] }).drive.nemeses;
  expect(all('process').filter((name) => !all('namespace').includes(name))).toContain('delay');
  expect(all('namespace').filter((name) => !all('process').includes(name))).toEqual(['move']);
});
