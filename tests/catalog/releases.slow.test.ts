import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';
import { lacksCommands } from '../support/tools.js';

const PATIENCE_MS = 300_000;

describe.skipIf(lacksCommands('java', 'mvn', 'cc'))('on real releases', { timeout: PATIENCE_MS }, () => {
  test.each([
    ['ZOOKEEPER-4643', 'lost-write'],
    ['ZOOQUAKE-2', 'false-not-empty'],
    ['ZOOQUAKE-3', 'acl-violation'],
    ['ZOOQUAKE-11', 'diverged-replica'],
    ['ZOOQUAKE-12', 'reordered-request'],
    ['ZOOQUAKE-13', 'failed-restart'],
    ['ZOOQUAKE-14', 'unexpected-exit'],
    ['ZOOQUAKE-15', 'lost-write'],
  ])('%s shows as %s, and its control is valid', async (id, type) => {
    const { exitCode, stdout } = await zooquake(['reproduce', id, '--store', scratchFolder(), '--json']);
    expect(jsonLines(stdout)).toMatchObject([
      { verdict: 'invalid', anomalies: expect.arrayContaining([expect.objectContaining({ type, known: id })]) },
      { verdict: 'valid' },
    ]);
    expect(exitCode).toBe(0);
  });

  test('bisect goes by runs and not by the claim, repeats a pass, and can be resumed', async () => {
    const cwd = scratchFolder();
    const original = new URL('../../dist/scenarios/zookeeper-1366.js', import.meta.url);
    const falseClaim = { affected: { zookeeper: '3.4.11' }, control: { zookeeper: '3.4.10' } };
    const source = `import bug from '${original}'; export default { ...bug, ...${JSON.stringify(falseClaim)} };`;
    writeFileSync(join(cwd, 'bug.ts'), source);
    const command = ['bisect', './bug.ts', '--from', '3.4.10', '--to', '3.4.11'];

    const first = await zooquake([...command, '--json'], { cwd });
    expect(jsonLines(first.stdout)).toMatchObject([
      { name: '3.4.10', outcome: 'reproduced', verdict: 'invalid', runs: { length: 1 } },
      { name: '3.4.11', outcome: 'not reproduced', verdict: 'valid', runs: { length: 2 } },
    ]);
    expect(first.exitCode).toBe(0);

    const resumed = await zooquake([...command, '--resume'], { cwd });
    expect(resumed.stdout).toContain('ZOOKEEPER-1366 went away in 3.4.11.');
    expect(readdirSync(join(cwd, 'store')).filter((name) => name.includes('1366'))).toHaveLength(3);
  });
});

test.skipIf(lacksCommands('java', 'mvn'))('ZOOQUAKE-6 is named in each of its forms', async () => {
  const { stdout } = await zooquake(['reproduce', 'ZOOQUAKE-6', '--store', scratchFolder(), '--json']);
  const [result] = jsonLines(stdout);
  expect(result.anomalies.map(({ type, cause, known }) => `${type} ${cause} ${known}`).sort()).toEqual([
    'extra-watch-event no-change ZOOQUAKE-6',
    'extra-watch-event no-watch ZOOQUAKE-6',
    expect.stringMatching(/^missed-watch-event .* ZOOQUAKE-6$/),
  ]);
});

test.skipIf(lacksCommands('java', 'mvn')).each([
  ['a delete', `client.delete('/committed')`],
  [
    'a setACL',
    `client.send('setAcl', { path: '/committed', acl: [{ perms: 15, scheme: 'world', id: 'anyone' }], version: -1 })`,
  ],
])('ZOOKEEPER-1549 is named where the snapshot kept %s', { timeout: PATIENCE_MS }, async (_, write) => {
  const cwd = scratchFolder();
  const original = new URL('../../dist/scenarios/zookeeper-1549.js', import.meta.url);
  const run = `(stage) => keepInSnapshot(stage, (client) => ${write})`;
  const source = `import bug, { keepInSnapshot } from '${original}'; export default { ...bug, control: undefined, run: ${run} };`;
  writeFileSync(join(cwd, 'bug.ts'), source);
  const [{ anomalies }] = jsonLines((await zooquake(['reproduce', './bug.ts', '--json'], { cwd })).stdout);
  expect([...new Set(anomalies.map(({ known }) => known))]).toEqual(['ZOOKEEPER-1549']);
});

test.skipIf(lacksCommands('java', 'mvn', 'cc'))(
  'ZOOQUAKE-4 is named where a znode was made again during the snapshot',
  { timeout: PATIENCE_MS },
  async () => {
    const cwd = scratchFolder();
    const built = (name) => new URL(`../../dist/scenarios/${name}.js`, import.meta.url);
    const source = `
      import bug from '${built('zooquake-4')}';
      import { crashAfterOwnSnapshot } from '${built('support/staging')}';
      async function run(stage) {
        const [victim] = (await stage.form()).followers;
        const client = await stage.session(victim);
        await crashAfterOwnSnapshot(stage, { of: victim, client, padding: '/padding' }, async (path) => {
          await client.delete(path);
          await client.send('create', { path, data: '', mode: 'persistent', acl: [{ perms: 15, scheme: 'world', id: 'anyone' }] });
        });
      }
      export default { ...bug, control: undefined, run };`;
    writeFileSync(join(cwd, 'bug.ts'), source);
    const [{ anomalies }] = jsonLines((await zooquake(['reproduce', './bug.ts', '--json'], { cwd })).stdout);
    expect(anomalies).toMatchObject([{ type: 'failed-restart', known: 'ZOOQUAKE-4' }]);
  },
);
