import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { CREATE_MODES } from '../../protocol/codes.js';
import { ask, until } from './support/ensemble.js';
import { connect, range, server } from './support/fixtures.js';
import { OPEN } from './support/wire-client.js';

const QUICK = { tickTime: 20, forceSync: 'no', maxSessionTimeout: 60_000, 'znode.container.checkIntervalMs': 20 };
const gone = (client, path) => until(`${path} is gone`, async () => (await client.get(path)) === 'NoNode');

describe('a session', () => {
  test('gets a timeout of 2 to 20 ticks', async () => {
    const running = await server({ settings: { tickTime: 1000 } });
    const granted = async (timeoutMs) => (await connect(running, { timeoutMs })).session.timeoutMs;
    expect([await granted(1), await granted(5000), await granted(1e9)]).toEqual([2000, 5000, 20_000]);
  });

  test('expires when it is silent, no sooner than its timeout, and takes its ephemerals along', async () => {
    const running = await server({ settings: QUICK });
    const watcher = await connect(running);
    await watcher.must('addWatch', { path: '/lock', mode: 0 });
    const start = performance.now();
    const owner = await connect(running, { timeoutMs: 1000 });
    await owner.create('/lock', '', CREATE_MODES.ephemeral);
    await owner.closed;
    expect(performance.now() - start).toBeGreaterThanOrEqual(1000);
    expect(await watcher.get('/lock')).toBe('NoNode');
    expect(watcher.events.map(({ type }) => type)).toEqual(['NodeCreated', 'NodeDeleted']);
    expect((await connect(running, owner.session)).session.timeoutMs).toBe(0);
  });

  test('expires even if every tick comes late', async () => {
    const silent = await connect(await server({ settings: { tickTime: 1 } }));
    expect(silent.session.timeoutMs).toBe(20);
    await silent.closed;
  });

  test('lives on pings alone, and through a stall of the server', async () => {
    const client = await connect(await server({ settings: QUICK }), { timeoutMs: 1000 });
    for (const _ of range(24)) await Promise.all([client.must('ping'), sleep(50)]);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1200);
    await sleep(50);
    expect(await client.create('/alive')).toEqual({ path: '/alive' });
  });

  test('resumes with its password alone, which closes its earlier connection', async () => {
    const running = await server();
    const first = await connect(running);
    await first.create('/mine', 'kept', CREATE_MODES.ephemeral);
    const impostor = await connect(running, { ...first.session, password: Buffer.alloc(16, 1) });
    expect(impostor.session.timeoutMs).toBe(0);
    expect(await first.get('/mine')).toBe('kept');

    const second = await connect(running, first.session);
    await first.closed;
    expect(second.session).toEqual(first.session);
    expect(await second.must('getEphemerals', { prefix: '/' })).toEqual({ paths: ['/mine'] });
  });

  test('is turned away by a server that is behind what its client has seen', async () => {
    const client = await connect(await server(), { lastZxidSeen: 2n ** 40n });
    expect(client.session).toEqual({ error: 'ConnectionLoss' });
  });

  test('has its pipelined reads and writes take effect in order', async () => {
    const client = await connect(await server());
    await client.create('/n');
    const reads = range(3000).map((index) => {
      client.set('/n', String(index));
      return client.get('/n');
    });
    expect(await Promise.all(reads)).toEqual(range(3000).map(String));
  });

  test('that is closing does not make its parent look occupied', async () => {
    const running = await server();
    const [owner, other] = [await connect(running), await connect(running)];
    for (const index of range(2)) await owner.create(index ? '/p/child' : '/p', '', index);
    // Writes to the parent stay in flight throughout, which is what misleads ZooKeeper.
    const writes = range(2000).map(() => other.call('setData', { path: '/p', data: null, version: -1 }));
    await owner.must('closeSession');
    expect(await other.call('delete', { path: '/p', version: -1 })).not.toHaveProperty('error');
    await Promise.all(writes);
  });
});

describe('spent nodes', () => {
  test('a container goes once it has had children and has none', async () => {
    const client = await connect(await server({ settings: QUICK }));
    for (const path of ['/unused', '/occupied', '/emptied']) {
      await client.must('createContainer', {
        path,
        data: Buffer.from('here'),
        acl: OPEN,
        flags: CREATE_MODES.container,
      });
    }
    for (const path of ['/occupied/child', '/emptied/child']) await client.create(path);
    await client.must('delete', { path: '/emptied/child', version: -1 });
    await gone(client, '/emptied');
    expect([await client.get('/unused'), await client.get('/occupied')]).toEqual(['here', 'here']);
  });

  test('a TTL node goes after its time, unless it has children', async () => {
    const client = await connect(await server({ settings: QUICK }));
    const ttl = (path, ttlMs) => ({ op: 'createTtl', path, data: Buffer.from('here'), acl: OPEN, flags: 5, ttlMs });
    await client.must('multi', { steps: [ttl('/parent', 1), ttl('/parent/long', 3_600_000), ttl('/short', 1)] });
    await gone(client, '/short');
    expect([await client.get('/parent'), await client.get('/parent/long')]).toEqual(['here', 'here']);
  });
});

describe('other requests', () => {
  test('one that the server lacks gets Unimplemented, and the session goes on', async () => {
    const client = await connect(await server());
    expect(await client.call('reconfig', { members: '' })).toEqual({ zxid: -1n, error: 'Unimplemented' });
    expect(await client.get('/zookeeper')).toBe('');
  });

  test('a login of an unknown scheme fails, and closes the connection', async () => {
    const client = await connect(await server());
    expect((await client.call('auth', { scheme: 'x509', credentials: Buffer.from('') })).error).toBe('AuthFailed');
    await client.closed;
  });

  test('a reconnect tells nothing of nodes that the client may not read', async () => {
    const client = await connect(await server());
    await client.must('create', { path: '/secret', data: null, acl: [{ ...OPEN[0], perms: 30 }], flags: 0 });
    await client.create('/open');
    await client.must('setWatches', { since: 0n, data: ['/secret', '/open'], exist: ['/secret'], child: ['/secret'] });
    expect(client.events).toEqual([{ type: 'NodeDataChanged', path: '/open', zxid: -1n }]);
  });

  test('four-letter commands report the state, as far as the whitelist allows', async () => {
    const running = await server({ settings: { '4lw.commands.whitelist': 'ruok, mntr,wchs' } });
    const client = await connect(running);
    await client.create('/e', '', CREATE_MODES.ephemeral);
    expect(await ask(running.port, 'ruok')).toBe('imok');
    expect(await ask(running.port, 'srvr')).toContain('Zxid: 0x100000002\nMode: standalone\nNode count: 5\n');
    expect(await ask(running.port, 'mntr')).toContain('zk_ephemerals_count\t1\n');
    expect(await ask(running.port, 'stat')).toContain('not in the whitelist');
    expect(await ask(running.port, 'wchs')).toContain('not implemented');
    const open = await server();
    await connect(open);
    expect(await ask(open.port, 'stat')).toMatch(/Clients:\n \/127\.0\.0\.1:\d+\[1\]\(queued=0,recved=0,sent=0\)\n\n/);
    expect(await ask(open.port, 'isro')).toBe('rw');
    expect(await ask(open.port, 'conf')).toContain(`clientPort=${open.port}\n`);
  });
});
