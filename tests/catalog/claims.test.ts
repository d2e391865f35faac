import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { NODE_GUARANTEES } from '../../checkers/run/sentences.js';
import { GUARANTEES } from '../../checkers/zookeeper/sentences.js';
import { findScenario } from '../../runs/scenarios.js';
import { scenarios } from '../../scenarios/index.js';
import { capabilitiesOf, KNOWN_RELEASES } from '../../systems/zookeeper/targets/releases.js';
import { describeFixFor } from '../../tools/catalog/claims.js';
import { jsonLines, zooquake } from '../support/cli.js';

const ofZooKeeper = scenarios.filter(({ affected }) => affected.zookeeper);

test('every file in scenarios/ is in the catalog', () => {
  const files = readdirSync(new URL('../../scenarios', import.meta.url)).filter(
    (name) => !['index.ts', 'support', 'clients'].includes(name),
  );
  expect(scenarios.map(({ id }) => `${id.toLowerCase()}.ts`).sort()).toEqual(files.sort());
});

test.each(ofZooKeeper)('$id names real findings and releases, and has its row in the docs', (scenario) => {
  const { id, anomaly, alsoShowsAs = [], affected, control, fixedIn = [], needs = [] } = scenario;
  expect(Object.keys({ ...GUARANTEES, ...NODE_GUARANTEES })).toEqual(expect.arrayContaining([anomaly, ...alsoShowsAs]));
  expect(KNOWN_RELEASES).toEqual(expect.arrayContaining([affected.zookeeper, control.zookeeper, ...fixedIn]));
  for (const { zookeeper } of [affected, control]) {
    expect([...capabilitiesOf(zookeeper), 'clocks', 'disks', 'addresses']).toEqual(expect.arrayContaining(needs));
  }
  expect(readFileSync(new URL('../../docs/catalog.md', import.meta.url), 'utf8')).toMatch(
    RegExp(`^\\| \\[?${id}\\b`, 'm'),
  );
});

test.each([
  ['ZOOKEEPER-4643', '3.6.4', '3.8.5'],
  ['ZOOKEEPER-4643', '3.8.6', '3.8.5'],
  ['ZOOKEEPER-4643', '3.9.0', '3.9.2'],
  ['ZOOKEEPER-4643', '3.10.0-SNAPSHOT', '3.9.2'],
  ['ZOOKEEPER-2332', '3.8.6', '3.9.3'],
  ['ZOOKEEPER-1549', '3.9.6', 'none yet'],
])('the fix of %s that concerns %s is %s', async (id, release, fix) => {
  expect(describeFixFor(await findScenario(id), release)).toBe(fix);
});

test('`list scenarios` does not call a control a fix unless it is one', async () => {
  const items = jsonLines((await zooquake(['list', 'scenarios', '--json'])).stdout);
  const fixed = Object.fromEntries(items.map(({ name, fixed }) => [name, fixed]));
  expect(fixed).toMatchObject({
    'ZOOKEEPER-4785': '3.8.5, 3.9.2',
    'ZOOKEEPER-4306': 'none yet',
    'ZOOQUAKE-1': 'none yet',
  });
  expect(items).toContainEqual({
    kind: 'scenarios',
    name: 'ZOOKEEPER-4466',
    symptom: 'A persistent watch stops firing',
    anomaly: 'missed-watch-event',
    affected: '3.8.6',
    fixed: '3.9.0',
  });
});
