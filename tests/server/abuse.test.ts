import net from 'node:net';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { MAX_REQUEST_LENGTH, OPCODES } from '../../protocol/codes.js';
import { encodeElectionHandshake, voteCodec } from '../../protocol/election.js';
import { encode, encodeFrame, Writer } from '../../protocol/jute.js';
import { encodeRequest } from '../../protocol/operations.js';
import { followerInfoCodec, forwardedRequestCodec, PACKET_TYPES, quorumPacketCodec } from '../../protocol/quorum.js';
import { connectRequestCodec } from '../../protocol/records.js';
import { builtinTarget } from '../../systems/zookeeper/targets/builtin.js';
import { scratchFolder } from '../support/cli.js';
import { until } from './support/ensemble.js';
import { byRole, connect, ensemble, logged, metric, range, server, treeOf } from './support/fixtures.js';
import { mutated } from './support/mutations.js';
import { request } from './support/requests.js';
import { OPEN } from './support/wire-client.js';

const MEGABYTE = Buffer.alloc(1_000_000, 'x');
const handshake = encodeFrame(connectRequestCodec, {
  lastZxidSeen: 0n,
  timeoutMs: 30_000,
  sessionId: 0n,
  password: Buffer.alloc(16),
});
const sample = (arbitrary, numRuns) => fc.sample(arbitrary, { seed: Number(process.env.FUZZ_SEED ?? 6), numRuns });

/** Sends the bytes, and waits for the connection to close. */
const hurl = (port, bytes) => buffer(net.connect(port, '127.0.0.1').end(bytes)).catch(() => {});

describe('a bad frame closes its own connection and no other', () => {
  const frames = {
    'too long': new Writer().int(MAX_REQUEST_LENGTH + 1).take(),
    'of negative length': new Writer().int(-5).take(),
    empty: new Writer().int(0).take(),
    'cut short': new Writer().int(10).int(1).int(OPCODES.create).raw(Buffer.alloc(2)).take(),
    'with a huge list': new Writer()
      .int(20)
      .int(1)
      .int(OPCODES.setWatches)
      .long(0n)
      .int(2 ** 31 - 1)
      .take(),
  };
  test.each(Object.keys(frames))('%s', async (name) => {
    const running = await server();
    const [bystander, culprit] = [await connect(running), await connect(running)];
    culprit.socket.write(frames[name]);
    await culprit.closed;
    await bystander.create('/fine');
    expect(await (await connect(running, culprit.session)).get('/fine')).toBe('');
  });

  test('and the longest frame that ZooKeeper takes is taken', async () => {
    const client = await connect(await server());
    const create = { path: '/big', data: Buffer.alloc(0), acl: OPEN, flags: 0 };
    const room = MAX_REQUEST_LENGTH + 4 - encodeRequest(1, 'create', create).length;
    await client.create('/big', 'x'.repeat(room));
    expect((await client.get('/big')).length).toBe(room);
  });
});

test('maxClientCnxns counts the connections that are open', async () => {
  const running = await server({ settings: { maxClientCnxns: 2 } });
  const [first] = [await connect(running), await connect(running)];
  expect((await connect(running)).session).toEqual({ error: 'ConnectionLoss' });
  await first.must('closeSession');
  await first.closed;
  expect((await connect(running)).session.timeoutMs).toBe(30_000);
});

describe('a client that does not read', () => {
  test('is sent little, and gets every answer once it reads', async () => {
    const running = await server();
    const [slow, other] = [await connect(running), await connect(running)];
    await other.create('/big', MEGABYTE);
    slow.socket.pause();
    // A read before a write in flight cannot wait, so this is the order that could pile replies up.
    const calls = range(100).flatMap(() => [
      slow.call('setData', { path: '/', data: null, version: -1 }),
      slow.call('getData', { path: '/big', watch: false }).then(({ error }) => ({ error })),
    ]);
    for (const _ of range(30)) await other.set('/zookeeper', '');
    expect(await metric(running, 'packets_sent')).toBeLessThan(31 + 100);
    slow.socket.resume();
    expect((await Promise.all(calls)).filter(({ error }) => error)).toEqual([]);
  });

  test('is dropped when its events pile up', async () => {
    const running = await server({ settings: { forceSync: 'no', maxSessionTimeout: 600_000 } });
    const [deaf, other] = [await connect(running, { timeoutMs: 600_000 }), await connect(running)];
    const path = `/${'p'.repeat(500_000)}`;
    await deaf.must('addWatch', { path, mode: 0 });
    deaf.socket.pause();
    await other.create(path);
    let events = 0;
    for (; (await metric(running, 'num_alive_connections')) === 2 && events < 400; events++) await other.set(path, '');
    expect(events).toBeGreaterThan(100);
    expect(events).toBeLessThan(400);
  });
});

test('clients that flood the server with writes do not starve another', async () => {
  const running = await server({ settings: { forceSync: 'no' } });
  const [modest, ...greedy] = await Promise.all(range(7).map(() => connect(running)));
  const floods = greedy.flatMap((client) => range(5000).map(() => client.set('/', '')));
  await floods[0];
  const { stat } = await modest.set('/', '');
  expect(stat.version).toBeLessThan(20_000);
  await Promise.all(floods);
});

describe('fuzzing', () => {
  test('damaged requests leave a server that serves, and whose data survives a restart', async () => {
    const options = { dataDir: scratchFolder(), settings: { forceSync: 'no', snapCount: 300 } };
    const running = await server(options);
    const bystander = await connect(running);
    const frames = request.map((each) => encodeRequest(1, each.op, each));
    // With a true length before it, a damaged body reaches its codec and what lies behind that.
    const bodies = mutated(frames.map((frame) => frame.subarray(4))).map((body) => new Writer().buffer(body).take());
    const goodbye = encodeRequest(2, 'closeSession', {});
    for (const sent of sample(fc.array(fc.oneof(frames, frames, bodies), { minLength: 8 }), 400)) {
      const socket = net.connect(running.port, '127.0.0.1');
      socket.write(Buffer.concat([handshake, ...sent, goodbye]));
      await buffer(socket).catch(() => {});
    }
    for (const bytes of sample(mutated(frames.map((frame) => Buffer.concat([handshake, frame]))), 200)) {
      await hurl(running.port, bytes);
    }

    await bystander.must('sync', { path: '/' });
    expect(bystander.lastZxid & 0xffffffffn).toBeGreaterThan(1000n);
    const figures = (of) =>
      Promise.all(['znode_count', 'ephemerals_count', 'approximate_data_size'].map((name) => metric(of, name)));
    const before = await figures(running);
    await running.stop();
    expect(await figures(await server(options))).toEqual(before);
  });

  test('damaged votes and quorum packets leave an ensemble that serves, with equal replicas', async () => {
    const running = await ensemble(3, { forceSync: 'no' });
    const [leader, follower, absent] = await byRole(running);
    await absent.kill();
    const serverId = BigInt(absent.id);
    const packet = (type, zxid, data = null) => encode(quorumPacketCodec, { type: PACKET_TYPES[type], zxid, data });
    const hello = packet('FOLLOWERINFO', 0n, encode(followerInfoCodec, { serverId }));
    const vote = encodeFrame(voteCodec, { state: 'looking', leader: serverId, zxid: 0n, round: 1n, epoch: 0n });
    for (const bytes of sample(
      mutated(fc.constant(Buffer.concat([encodeElectionHandshake({ serverId }), vote]))),
      100,
    )) {
      for (const node of [leader, follower]) await hurl(node.layout.listen.election.port, bytes);
    }
    for (const bytes of sample(mutated(fc.constant(hello.subarray(12))), 30)) {
      await hurl(follower.layout.listen.quorum.port, bytes);
    }

    // In the absent member's place, go through the handshake and then misbehave.
    const { session, lastZxid } = await connect(leader).then(async (client) => (await client.must('ping')) && client);
    const joined = [hello, packet('ACKEPOCH', 0n, Buffer.alloc(4)), packet('ACK', (lastZxid >> 32n) << 32n)];
    const forwarded = request.map(({ op, ...fields }) => {
      const body = encodeRequest(0, op, fields).subarray(12);
      return packet(
        'REQUEST',
        -1n,
        encode(forwardedRequestCodec, { sessionId: session.sessionId, xid: 1, opcode: OPCODES[op], body }),
      );
    });
    const any = fc
      .tuple(fc.constantFrom(...Object.keys(PACKET_TYPES)), fc.bigInt(-1n, 2n ** 34n), fc.uint8Array({ maxLength: 40 }))
      .map((parts) => packet(...parts));
    for (const bytes of sample(fc.oneof(any, mutated(forwarded), mutated(any)), 200)) {
      await hurl(leader.layout.listen.quorum.port, Buffer.concat([...joined, bytes]));
    }
    await logged(leader, /a REQUEST|a write of type/);

    absent.start();
    await absent.serving();
    await (await connect(absent)).create('/after');
    const trees = await Promise.all(running.nodes.map(async (node) => treeOf(await connect(node))));
    expect(Object.keys(trees[0])).toContain('/after');
    expect(trees).toEqual([trees[0], trees[0], trees[0]]);
  });
});

test.skipIf(process.platform !== 'linux')(
  'with few descriptors, idle sockets are refused and snapshots go on',
  async () => {
    const target = builtinTarget();
    const launch = (layout) => {
      const { command, args, ...rest } = target.launch(layout);
      return { ...rest, command: 'sh', args: ['-c', 'ulimit -n 200; exec "$@"', 'sh', command, ...args] };
    };
    const [node] = (await ensemble(1, { snapCount: '10' }, { ...target, launch })).nodes;
    const client = await connect(node);
    let refused = 0;
    const idle = range(250).map(() =>
      net
        .connect(node.port, '127.0.0.1')
        .on('error', () => {})
        .on('close', () => refused++)
        .resume(),
    );
    await until('some are refused', () => refused >= 50);
    for (const count of range(40)) await client.create(`/n${count}`);
    await logged(node, /Wrote snapshot/);
    for (const socket of idle) socket.destroy();
  },
);
