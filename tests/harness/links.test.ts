import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Recorder } from '../../harness/recorder.js';
import { encodeElectionHandshake } from '../../protocol/election.js';
import { encode } from '../../protocol/jute.js';
import { PACKET_TYPES, quorumPacketCodec } from '../../protocol/quorum.js';
import { ProxyNet } from '../../runtimes/proxy/proxy-net.js';
import { realEnv } from '../../runtimes/real-env.js';
import { decodersFor } from '../../systems/zookeeper/decoders.js';
import { zookeeperWire } from '../../systems/zookeeper/wire.js';

const packet = (name, zxid, data = null) =>
  encode(quorumPacketCodec, { type: PACKET_TYPES[name], zxid: BigInt(zxid), data });

function endOf(socket) {
  const end = { socket, bytes: Buffer.alloc(0), closed: false };
  socket.read({
    data: (bytes) => {
      end.bytes = Buffer.concat([end.bytes, bytes]);
    },
    close: () => {
      end.closed = true;
    },
  });
  onTestFinished(() => socket.reset());
  return end;
}

/** Node 2 is a bare listener, and node 1 dials it through the proxy. */
async function rig() {
  const env = realEnv(1);
  const events = [];
  const recorder = new Recorder(env.clock, (event) => events.push(event));
  const links = new ProxyNet({ env, recorder, wire: zookeeperWire({ readsPeerPackets: true }, recorder) });
  links.trace = 'all';
  const accepted = [];
  const listener = await env.network.listen('127.0.0.1', (socket) => accepted.push(endOf(socket)));
  onTestFinished(async () => {
    listener.close();
    await links.close();
  });
  links.route(2, { client: listener.address, quorum: listener.address, election: listener.address });

  const dial = async (port = 'quorum') => endOf(await env.network.dial(await links.address(1, 2, port)));
  const connect = async (port) => {
    const count = accepted.length;
    const near = await dial(port);
    await vi.waitUntil(() => accepted.length > count);
    return { near, far: accepted[count] };
  };
  const fates = () => events.filter(({ f }) => f === 'packet').map(({ value }) => `${value.packet} ${value.fate}`);
  return { env, links, accepted, dial, connect, fates };
}

const arrives = (end, ...packets) => vi.waitFor(() => expect(end.bytes).toEqual(Buffer.concat(packets)));

describe('packet rules', () => {
  test('a hold keeps what is behind it, and can release one packet', async () => {
    const { links, connect, fates } = await rig();
    const { near, far } = await connect();
    const sent = [packet('SYNC', 0), packet('ACK', 1), packet('ACK', 2), packet('SYNC', 3)];
    const watch = links.watch({ from: 1 });
    const hold = links.hold({ type: 'ACK' });
    near.socket.write(Buffer.concat(sent));
    await watch.first({ zxid: '0x3' });
    await arrives(far, sent[0]);

    far.socket.write(packet('COMMIT', 9));
    await arrives(near, packet('COMMIT', 9));
    hold.release({ zxid: '0x1' });
    await arrives(far, sent[0], sent[1]);
    hold.lift();
    await arrives(far, ...sent);
    expect(fates().filter((fate) => fate.startsWith('ACK'))).toEqual([
      'ACK held',
      'ACK released',
      'ACK held',
      'ACK released',
    ]);
  });

  test('a delay keeps the order, and a close comes after the data', async () => {
    const { env, links, connect } = await rig();
    const { near, far } = await connect();
    links.delay({ type: 'ACK' }, 150);
    const sentAt = env.clock.now();
    near.socket.write(Buffer.concat([packet('ACK', 1), packet('SYNC', 2)]));
    near.socket.end();
    await vi.waitUntil(() => far.closed);
    expect(env.clock.now() - sentAt).toBeGreaterThanOrEqual(150);
    expect(far.bytes).toEqual(Buffer.concat([packet('ACK', 1), packet('SYNC', 2)]));
  });

  test('a cut strikes just before its packet, and once', async () => {
    const { links, connect } = await rig();
    const rule = links.cutAt({ type: 'NEWLEADER' });
    const first = await connect();
    first.far.socket.write(packet('DIFF', 1));
    await arrives(first.near, packet('DIFF', 1));
    first.far.socket.write(packet('NEWLEADER', 1));
    await vi.waitUntil(() => first.near.closed && first.far.closed);
    expect(first.near.bytes).toEqual(packet('DIFF', 1));
    expect(await rule.struck).toMatchObject({ from: 2, to: 1, type: 'NEWLEADER' });

    const second = await connect();
    second.far.socket.write(packet('NEWLEADER', 1));
    await arrives(second.near, packet('NEWLEADER', 1));
  });

  test('a refusal can leave one end open until the links heal', async () => {
    const { links, connect, dial, accepted } = await rig();
    const { near, far } = await connect();
    links.refuse({ port: 'quorum', to: 2 }, { spare: 2 });
    await vi.waitUntil(() => near.closed);
    const again = await dial().catch(() => ({ closed: true }));
    await vi.waitUntil(() => again.closed);
    expect([far.closed, accepted.length]).toEqual([false, 1]);
    links.heal();
    await vi.waitUntil(() => far.closed);
  });

  test('a silent partition hides a close, and a dial that gave up never arrives', async () => {
    const { links, connect, dial, accepted } = await rig();
    const { near, far } = await connect();
    const closes = links.watch({ type: 'CLOSE' });
    const partition = links.hold({ from: 1, to: 2 });
    near.socket.end();
    await closes.first();
    const opens = links.watch({ type: 'OPEN' });
    const late = await dial();
    await opens.first();
    late.socket.end();
    await new Promise((resolve) => setTimeout(resolve, 100));
    expect(far.closed).toBe(false);
    partition.lift();
    await vi.waitUntil(() => far.closed);
    expect(accepted).toHaveLength(1);
  });

  test('a hold stops reading, so that the sender blocks, and loses nothing', async () => {
    const { links, connect } = await rig();
    const { near, far } = await connect();
    const watch = links.watch({ type: 'SYNC' });
    const hold = links.hold({ type: 'SYNC' });
    const large = packet('SYNC', 1, Buffer.alloc(100_000));
    for (let count = 0; count < 40; count++) near.socket.write(large);
    await hold.struck;
    await new Promise((resolve) => setTimeout(resolve, 100));
    expect(watch.seen.length).toBeLessThan(10);
    hold.lift();
    await vi.waitUntil(() => far.bytes.length === 40 * large.length, { timeout: 10_000 });
  });
});

test("an election handshake loses the sender's address", async () => {
  const { near, far } = await (await rig()).connect('election');
  near.socket.write(encodeElectionHandshake({ serverId: 1n, address: '127.0.0.1:3888' }));
  await arrives(far, encodeElectionHandshake({ serverId: 1n }));
});

test('whatever the bytes and however they are cut up, the decoders pass on a prefix of them, and never throw', () => {
  const plausible = fc.oneof(
    fc.uint8Array({ maxLength: 30 }).map(Buffer.from),
    fc.integer({ min: -2, max: 40 }).map((value) => Buffer.from(new Int32Array([value]).buffer).reverse()),
    fc
      .tuple(fc.constantFrom(...Object.keys(PACKET_TYPES)), fc.uint8Array({ maxLength: 40 }))
      .map(([name, data]) => packet(name, 1, Buffer.from(data))),
  );
  const sides = fc.constantFrom(['client', 0], ['client', 1], ['quorum', 0], ['election', 1]);
  const property = fc.property(sides, fc.array(plausible), ([port, side], chunks) => {
    const decode = decodersFor(port, true)[side];
    const passed = Buffer.concat(chunks.flatMap((chunk) => decode(chunk).map(({ bytes }) => bytes)));
    expect(passed).toEqual(Buffer.concat(chunks).subarray(0, passed.length));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
  const [fromClient] = decodersFor('client', true);
  expect(fromClient(Buffer.from('srvr'))).toEqual([{ content: { type: 'BYTES' }, bytes: Buffer.from('srvr') }]);
});
