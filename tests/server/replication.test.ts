import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CREATE_MODES } from '../../protocol/codes.js';
import { until } from './support/ensemble.js';
import { byRole, connect, ensemble, logged, metric, range, treeOf } from './support/fixtures.js';
import { OPEN } from './support/wire-client.js';

async function restart(...nodes) {
  await Promise.all(nodes.map((node) => node.kill()));
  for (const node of nodes) node.start();
  for (const node of nodes) await node.serving();
}

/** Gives the tree that all of them have. */
async function commonTree(nodes) {
  const [first, ...others] = await Promise.all(nodes.map(async (node) => treeOf(await connect(node))));
  for (const other of others) expect(other).toEqual(first);
  return first;
}

const hasLogged = ({ dataFolder }, text) =>
  readdirSync(dataFolder).some(
    (name) => name.startsWith('log.') && readFileSync(join(dataFolder, name)).includes(text),
  );

test('a follower catches up by DIFF, by SNAP beyond 500 transactions, and from nothing', async () => {
  const running = await ensemble(3);
  const [leader, follower] = await byRole(running);
  const client = await connect(leader);
  const rejoin = async (writes) => {
    await client.set('/', `mark ${writes}`);
    await until('it has logged all', () => hasLogged(follower, `mark ${writes}`));
    await follower.kill();
    await Promise.all(range(writes).map((index) => client.create('/n', 'data', 2 + (index % 2))));
    leader.log = '';
    await restart(follower);
    await logged(leader, /Catching server/);
    return /by (\w+)\./.exec(leader.log)[1];
  };
  expect(await rejoin(500)).toBe('DIFF');
  expect(await rejoin(501)).toBe('SNAP');
  await restart(follower);
  expect(Object.keys(await commonTree(running.nodes))).toHaveLength(4 + 1001);

  await follower.kill();
  rmSync(follower.dataFolder, { recursive: true });
  await restart(follower);
  // The session's password and its ephemerals came in the snapshot.
  await (await connect(follower, client.session)).must('closeSession');
  expect(Object.keys(await commonTree(running.nodes))).toHaveLength(4 + 501);
});

test('a write that only the leader logged is never shown, and is truncated for good', async () => {
  const running = await ensemble(3);
  const [leader, ...followers] = await byRole(running);
  const [writer, reader] = [await connect(leader), await connect(leader)];
  await writer.create('/kept');
  for (const follower of followers) await follower.pause();
  const lost = writer.call('create', { path: '/lost', data: null, acl: OPEN, flags: 0 });
  await until('the leader has logged it', () => hasLogged(leader, '/lost'));
  expect(await reader.get('/lost')).toBe('NoNode');
  await leader.kill();
  expect(await lost).toEqual({ error: 'ConnectionLoss' });

  await restart(...followers);
  await restart(leader);
  await logged(await running.leader(), /by TRUNC/);
  await restart(...running.nodes);
  const paths = Object.keys(await commonTree(running.nodes));
  expect(paths).toContain('/kept');
  expect(paths).not.toContain('/lost');
});

test('the latest history wins an election over the highest id', async () => {
  const running = await ensemble(3);
  const [one, two, three] = running.nodes;
  await three.kill();
  await restart(one, two);
  await (await connect(one)).create('/late', 'kept');
  await two.kill();
  await restart(one, three);
  expect(await running.leader()).toBe(one);
  expect(await (await connect(three)).get('/late')).toBe('kept');
});

test('five nodes serve without two, keep sessions, and stop without three', async () => {
  const running = await ensemble(5);
  const [leader, first, second, third] = await byRole(running);
  const owner = await connect(first);
  await owner.create('/lock', 'held', CREATE_MODES.ephemeral);
  await Promise.all([leader.kill(), first.kill()]);
  const resumed = await until('the session resumes', async () => {
    const client = await connect(second, { ...owner.session, lastZxidSeen: owner.lastZxid });
    return !(await client.call('setData', { path: '/', data: null, version: -1 })).error && client;
  });
  expect(await resumed.get('/lock')).toBe('held');
  await third.kill();
  await resumed.closed;
  expect((await connect(second)).session).toEqual({ error: 'ConnectionLoss' });
});

test('a session that has moved cannot write through its old server', async () => {
  const [leader, follower] = await byRole(await ensemble(3));
  const old = await connect(follower);
  const moved = await connect(leader, old.session);
  expect(await old.call('create', { path: '/stale', data: null, acl: OPEN, flags: 0 })).toEqual({
    error: 'ConnectionLoss',
  });
  expect(await moved.get('/stale')).toBe('NoNode');
});

test('a leader answers neither sync nor "expired" until a majority shows that it still leads', async () => {
  const [leader, ...followers] = await byRole(await ensemble(3));
  const client = await connect(leader);
  for (const follower of followers) await follower.pause();
  const synced = client.call('sync', { path: '/' });
  const stranger = connect(leader, { sessionId: 1n });
  await until('both wait', async () => (await metric(leader, 'pending_syncs')) === 2);
  for (const follower of followers) await follower.kill();
  expect(await synced).toEqual({ error: 'ConnectionLoss' });
  expect((await stranger).session).toEqual({ error: 'ConnectionLoss' });
});

test('a stalled follower is dropped before its backlog grows large, and catches up later', async () => {
  const [leader, stalled] = await byRole(await ensemble(3, { forceSync: 'no', syncLimit: '6000' }));
  const client = await connect(leader);
  await stalled.pause();
  let megabytes = 0;
  for (; !/does not read/.test(leader.log) && megabytes < 150; megabytes++) await client.set('/', Buffer.alloc(1e6));
  expect(megabytes).toBeLessThan(150);
  await client.set('/', 'last');
  stalled.process.kill('SIGCONT');
  await logged(leader, /by SNAP/);
  await stalled.serving();
  expect(await (await connect(stalled)).get('/')).toBe('last');
});
