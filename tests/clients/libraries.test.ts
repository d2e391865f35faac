import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { plan, settle } from '../../runs/plan.js';
import { clientScenarios, scenariosOf } from '../../scenarios/clients/index.js';
import { scenarios } from '../../scenarios/index.js';
import { nameOf, parseClient } from '../../systems/zookeeper/libraries/libraries.js';
import { scratchFolder } from '../support/cli.js';
import { folderOfScripts, setEnvironment } from '../support/environment.js';
import { prepareTest } from '../support/runs.js';

test('a library is named as people type it', () => {
  expect(nameOf(parseClient(' Curator@v5.6.0 '))).toBe('curator@5.6.0');
  expect(nameOf(parseClient('kazoo@3.0.0'))).toBe('kazoo@3.0.0');
});

test.each([
  [{ client: 'curator' }, /names no version of curator from 5.0.0 on/],
  [{ client: 'kazoo@1.3.1' }, /names no version of kazoo from 2.5.0 on/],
  [{ client: 'kazoo@2.9.0 --index-url x' }, /names no version/],
  [{ client: 'zkclient@0.11.0' }, /client library "zkclient"/],
  [{ client: 'kazoo@2.9.0', exec: 'true' }, /does not go with --exec/],
  [{ client: 'kazoo@2.9.0', runtime: 'simulation' }, /needs servers/],
])('%j is refused', (options, cause) => expect(prepareTest(options)).rejects.toThrow(cause));

const JAVA = 'echo "    java.home = $0.d"; echo "    java.runtime.version = 17"';

test.each([
  ['Python', 'kazoo@2.9.0', {}, /`python3` is needed to fetch kazoo@2.9.0/, /Install Python/],
  ['pip', 'kazoo@2.9.0', { python3: 'echo No module named pip; exit 1' }, /No module named pip/, /with pip/],
  [
    'version',
    'kazoo@2.99.0',
    { python3: 'echo "ERROR: No match"; exit 1' },
    /kazoo@2.99.0: No match/,
    /version exists/,
  ],
  ['Maven', 'curator@5.9.0', { java: JAVA }, /`mvn` is needed to fetch curator@5.9.0/, /Install Maven/],
  ['compiler', 'curator@5.9.0', { java: JAVA, mvn: ': >a.jar' }, /javac` is needed to compile/, /Install a JDK/],
])('a missing %s is named', async (_, client, scripts, message, nextStep) => {
  setEnvironment({ PATH: folderOfScripts(scripts), XDG_CACHE_HOME: scratchFolder(), JAVA_HOME: '' });
  await expect(prepareTest({ client })).rejects.toMatchObject({
    message: expect.stringMatching(message),
    nextStep: expect.stringMatching(nextStep),
  });
});

test('every bug of a library is in the catalog and its docs, and in no audit of a server', () => {
  const files = readdirSync(new URL('../../scenarios/clients', import.meta.url));
  const docs = readFileSync(new URL('../../docs/catalog.md', import.meta.url), 'utf8');
  expect(
    [...clientScenarios.map(({ id }) => `${id.toLowerCase()}.ts`), 'index.ts', 'staging.ts', 'trace.ts'].sort(),
  ).toEqual(files.sort());
  for (const { id, affected, control } of clientScenarios) {
    const { library, version } = parseClient(affected.client);
    expect(library.versions).toEqual(expect.arrayContaining([version, parseClient(control.client).version]));
    expect(docs).toMatch(RegExp(`^\\| \\[?${id}\\b`, 'm'));
  }
  expect(scenarios.filter(({ affected }) => affected.client)).toEqual([]);
});

test('a bug is staged on its own library alone', () => {
  const [scenario, ...others] = scenariosOf('kazoo@2.11.0');
  expect([scenario.id, others]).toEqual(['KAZOO-649', []]);
  const clientOf = (options) => plan(settle({ scenario, ...options })).client;
  expect([{}, { control: true }, { client: 'kazoo@2.11.0' }].map(clientOf)).toEqual([
    'kazoo@2.8.0',
    'kazoo@2.9.0',
    'kazoo@2.11.0',
  ]);
  expect(() => clientOf({ client: 'curator@5.9.0' })).toThrow(/not a bug of the client library curator/);
  expect(() => clientOf({ scenario: scenarios[0], client: 'curator@5.9.0' })).toThrow(/not a bug of/);
});
