import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { realEnv } from '../../runtimes/real-env.js';
import { startServer } from '../../server/start-server.js';
import { parseConnectString } from '../../systems/zookeeper/connect/connect-string.js';
import { visit } from '../../systems/zookeeper/connect/visit.js';
import { NO_ID } from '../../systems/zookeeper/history/ids.js';
import { compare } from '../../tools/inspect/differences.js';
import { inspect } from '../../tools/inspect/index.js';
import { Inspection } from '../../tools/inspect/inspection.js';
import { liveSessionsIn } from '../../tools/inspect/sessions.js';
import { server } from '../server/support/fixtures.js';
import { jsonLines, scratchFolder, zooquake } from '../support/cli.js';

/** Each word is a look, and each character a replica: a digit is a version, `-` no node and `!` an error. */
function looksOf(text) {
  const sightOf = (mark) =>
    /\d/.test(mark)
      ? { stat: { version: Number(mark) }, data: '' }
      : { error: mark === '-' ? 'NoNode' : 'MarshallingError' };
  return text.split(' ').map((look) => [...look].map(sightOf));
}

test.each([
  ['21 22 22', 'same'],
  ['1- 1- 1-', 'different'],
  ['-1 -1 -1', 'different'],
  ['21 21 21', 'different'],
  ['1! 1! 1!', 'different'],
  ['21 43 65', 'changing'],
  // The second replica was asked before the create, and after the delete.
  ['1- 1- -2', 'changing'],
  ['-1 -2 -3', 'changing'],
])('the looks %s are %s', (looks, kind) => {
  expect(compare(looksOf(looks)).kind).toBe(kind);
});

test.each(['!!', '-!', '!-'])('a node that no replica shows, with the look %s, is no pass', async (look) => {
  const [root, hidden] = looksOf(`11 ${look}`);
  for (const { stat } of root) Object.assign(stat, { numChildren: 1, ephemeralOwner: NO_ID });
  const replicas = {
    all: [{}, {}],
    open: async () => [],
    mismatch: async () => undefined,
    barrier: async () => {},
    look: async (path) => (path === '/' ? root : hidden),
    children: async (path) => (path === '/' ? ['hidden'] : []),
  };
  const inspection = new Inspection(replicas, { chroot: '', time: { sleep: async () => {} } });
  await inspection.perform();
  expect(inspection.doubts).toMatchObject([{ cause: expect.stringContaining('(MarshallingError), such as /hidden') }]);
  expect(inspection.changing).toEqual([]);
});

test("a leader's list of sessions is read without the owners that follow it", () => {
  const tracked = 'SessionTracker dump:\nSession Sets (2)/(1):\n1 expire at Thu Jan 01:\n\t0x10a\n';
  expect(liveSessionsIn(`${tracked}ephemeral nodes dump:\nSessions with Ephemerals (1):\n0x20b:\n\t/a`)).toEqual(
    new Set(['0x10a']),
  );
  for (const answer of [tracked, '', 'dump is not executed because it is not in the whitelist.\n']) {
    expect(liveSessionsIn(answer)).toBeUndefined();
  }
});

async function serverWith(fill, options) {
  const server = await startServer(options);
  onTestFinished(() => server.stop());
  const withClient = (work) =>
    visit(realEnv(1), parseConnectString(server.connectString), async (clients) => {
      const client = clients.make('test');
      await client.connect(1);
      return work(client);
    });
  await withClient(fill);
  return { connect: server.connectString, withClient };
}

test('it says what it could not read, reads that with an identity, and changes no node', async () => {
  const { connect, withClient } = await serverWith(async (client) => {
    await client.send('addAuth', { scheme: 'digest', credentials: 'app:s3cret' });
    await client.send('create', {
      path: '/private',
      data: '',
      mode: 'persistent',
      acl: [{ perms: 31, scheme: 'auth', id: '' }],
    });
    await client.create('/private/child');
  });
  const root = () => withClient(async (client) => (await client.getChildren('/')).value);
  const before = await root();
  const blind = await zooquake(['inspect', '--connect', connect]);
  expect(blind).toMatchObject({
    exitCode: 2,
    stdout: expect.stringMatching(/could not be read \(NoAuth\), such as \/private/),
  });

  const file = join(scratchFolder(), 'auth');
  writeFileSync(file, '\uFEFF\r\ndigest:app:s3cret \r\n');
  const { exitCode, stdout } = await zooquake(['inspect', '--connect', connect, '--auth-file', file, '--json']);
  expect(jsonLines(stdout)).toMatchObject([{ verdict: 'valid', tested: expect.stringContaining('3 znodes') }]);
  expect(exitCode).toBe(0);
  expect(await root()).toEqual(before);
});

test('it keeps to its rate', async () => {
  const { connect } = await serverWith((client) =>
    Promise.all([1, 2, 3, 4, 5, 6, 7, 8, 9].map((n) => client.create(`/${n}`))),
  );
  const startedAt = performance.now();
  const { operations } = await inspect({ connect, rate: 20 });
  expect(performance.now() - startedAt).toBeGreaterThan((operations.ok - 2) * 50);
  expect(operations.ok).toBe(11);
});

test('two ensembles are not taken for one that has diverged', async () => {
  const one = await serverWith((client) => Promise.all([1, 2, 3, 4, 5, 6].map((n) => client.create(`/${n}`))));
  const other = await serverWith(() => {});
  expect(await inspect({ connect: [one.connect, other.connect] })).toMatchObject({
    verdict: 'unknown',
    doubts: [{ nextStep: expect.stringContaining('one ensemble') }],
  });
});

test('owners that cannot be checked make it unknown', async () => {
  const { connect, withClient } = await serverWith(() => {}, { settings: { '4lw.commands.whitelist': 'srvr' } });
  const result = await withClient(async (client) => {
    await client.create('/lock', '', 'ephemeral');
    return inspect({ connect });
  });
  expect(result).toMatchObject({ verdict: 'unknown', doubts: [{ cause: expect.stringContaining('owners of 1') }] });
});

test('one server under two names, and servers that are no ensemble, prove nothing', async () => {
  const [one, other, third] = [await server(), await server(), await server()];
  const doubtOf = async (...addresses) => (await inspect({ connect: addresses })).doubts.map(({ cause }) => cause);
  expect(await doubtOf(one.connectString, `localhost:${one.port}`)).toEqual([
    expect.stringMatching(/one server under two names/),
  ]);
  expect(await doubtOf(one.connectString, other.connectString, third.connectString)).toEqual([
    expect.stringMatching(/not of one ensemble/),
  ]);
});
