import { createRequire } from 'node:module';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { encodeElectionHandshake, takeElectionHandshake, voteCodec } from '../../protocol/election.js';
import { ByteQueue, FrameSplitter } from '../../protocol/frames.js';
import { decode, encode, ProtocolError, Reader, Writer } from '../../protocol/jute.js';
import { OPERATIONS } from '../../protocol/operations.js';
import { followerInfoCodec, PACKET_TYPES, quorumPacketCodec, sessionTouchesCodec } from '../../protocol/quorum.js';
import { QuorumSplitter } from '../../protocol/quorum-splitter.js';
import { connectRequestCodec, connectResponseCodec, statCodec, watchEventCodec } from '../../protocol/records.js';
import { OPEN_ACL } from '../../server/core/state/acl.js';
import { Database } from '../../server/core/state/database.js';
import { SnapshotLoader, snapshotChunks } from '../../server/core/state/snapshot.js';
import { newZnode } from '../../server/core/state/znode.js';
import { mutated } from '../server/support/mutations.js';
import { request } from '../server/support/requests.js';

const check = (...parts) => fc.assert(fc.property(...parts), { seed: 6, numRuns: 300 });
const long = fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n });
const bytes = fc.uint8Array({ maxLength: 300 }).map((array) => Buffer.from(array));
const text = fc.string({ unit: 'grapheme' });
const cuts = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
const hex = (digits) => Buffer.from(digits.replaceAll(' ', ''), 'hex');

/** Feeds a splitter a stream in pieces of these sizes, and gives all that comes out. */
function split(splitter, stream, sizes) {
  const pieces = [];
  for (let at = 0, turn = 0; at < stream.length; turn++) {
    const size = sizes[turn % sizes.length];
    splitter.push(stream.subarray(at, at + size));
    at += size;
    for (let piece = splitter.next(); piece; piece = splitter.next()) pieces.push(piece);
  }
  return pieces;
}

function refusesOnlyWithProtocolError(work) {
  try {
    work();
  } catch (error) {
    expect(error).toBeInstanceOf(ProtocolError);
  }
}

describe('jute', () => {
  test('reads back each kind of field, and never overwrites what was taken', () => {
    const fields = fc.tuple(fc.integer(), long, fc.maxSafeInteger(), text, fc.option(bytes), fc.boolean());
    check(fc.array(fields), (records) => {
      const writer = new Writer(16);
      const taken = records.map(([a, b, c, d, e, f]) =>
        writer.int(a).long(b).millis(c).string(d).buffer(e).bool(f).take(),
      );
      const read = taken
        .map((each) => new Reader(each))
        .map((r) => [r.int(), r.long(), r.millis(), r.string(), r.buffer(), r.bool()]);
      expect(read).toEqual(records);
    });
  });

  test('refuses a length that its record cannot hold, before it allocates anything', () => {
    expect(() => new Reader(hex('7fffffff 00')).buffer()).toThrow('a length of 2147483647');
    expect(() => new Reader(hex('fffffffe')).string()).toThrow('a length of -2');
    expect(() => new Reader(hex('000000')).int()).toThrow(ProtocolError);
  });
});

describe('the client protocol', () => {
  test('reads back every request', () => {
    check(request, ({ op, ...fields }) => {
      expect(decode(OPERATIONS[op].request, encode(OPERATIONS[op].request, fields))).toEqual(fields);
    });
  });

  test("writes a Stat as node-zookeeper-client's own codec reads it", () => {
    const { data } = createRequire(import.meta.url)('node-zookeeper-client/lib/jute');
    const stat = {
      ...{ czxid: 2n ** 62n + 1n, mzxid: 2n, ctime: 1_700_000_000_123, mtime: 4, version: 5, cversion: 6 },
      ...{ aversion: -1, ephemeralOwner: -8n, dataLength: 9, numChildren: 10, pzxid: 11n },
    };
    const theirs = new data.Stat();
    theirs.deserialize(encode(statCodec, stat), 0);
    for (const [field, value] of Object.entries(stat)) {
      expect(String(theirs[field].readBigInt64BE?.() ?? theirs[field]), field).toBe(String(value));
    }
  });

  test('takes a handshake with or without the read-only byte', () => {
    const old = '00000000 0000000100000002 00000fa0 ff00000000000003 00000002 abcd';
    const fields = { lastZxidSeen: 0x100000002n, timeoutMs: 4000, sessionId: -(2n ** 56n) + 3n, password: hex('abcd') };
    expect(decode(connectRequestCodec, hex(old))).toEqual(fields);
    expect(decode(connectRequestCodec, hex(`${old} 01`))).toEqual({ ...fields, readOnly: true });
    expect(encode(connectRequestCodec, fields)).toEqual(hex(old));
  });

  test('frames come out whole, however the stream is cut', () => {
    check(fc.array(bytes), cuts, (frames, sizes) => {
      const stream = Buffer.concat(frames.map((frame) => new Writer().buffer(frame).take()));
      expect(split(new FrameSplitter(300), stream, sizes)).toEqual(frames);
    });
  });

  test('an oversized frame is refused by its length alone', () => {
    expect(() => split(new FrameSplitter(300), hex('0000012d'), [4])).toThrow('a frame of 301 bytes');
  });
});

describe('the election protocol', () => {
  test.each([
    ['0000000000000003', { serverId: 3n }],
    ['ffffffffffff0000 0000000000000003 00000003 613a31', { serverId: 3n, address: 'a:1' }],
  ])('takes the handshake %s once all of it is there', (digits, handshake) => {
    const queue = new ByteQueue();
    const taken = [...hex(digits)].map((byte) => {
      queue.push(Buffer.of(byte));
      return takeElectionHandshake(queue);
    });
    expect(taken.pop()).toEqual(handshake);
    expect(taken.filter(Boolean)).toEqual([]);
    expect(encodeElectionHandshake(handshake)).toEqual(hex(digits));
  });

  test('reads the votes of 3.3, which name no epoch, and of later releases', () => {
    const old = '00000002 0000000000000003 0000000500000009 0000000000000007';
    const vote = { state: 'leading', leader: 3n, zxid: 0x500000009n, round: 7n };
    expect(decode(voteCodec, hex(old))).toEqual({ ...vote, epoch: 5n });
    expect(encode(voteCodec, { ...vote, epoch: 6n })).toEqual(hex(`${old} 0000000000000006 00000001`));
  });
});

const packet = fc.record({
  type: fc.constantFrom(...Object.values(PACKET_TYPES).filter((type) => type !== PACKET_TYPES.SNAP)),
  zxid: long,
  data: fc.option(bytes),
  identities: fc.array(fc.record({ scheme: text, id: text }), { maxLength: 2 }),
});
const encodePackets = (packets) => packets.map((each) => encode(quorumPacketCodec, each));

/** Its data holds what a careless reader would take for a snapshot's end. */
const database = fc.array(fc.constantFrom(null, '', '\0\0\0\x01/\0\0\0\nBenWasHere', '\xff')).map((values) => {
  const made = Database.initial();
  for (const [index, value] of values.entries()) {
    const owner = BigInt(index % 2 && index);
    const acl = index % 3 ? OPEN_ACL : [{ perms: index, scheme: 'digest', id: 'é:x' }];
    if (owner) made.sessions.set(owner, { timeoutMs: index, password: String(index).repeat(16).slice(0, 16) });
    made.insert({
      ...newZnode(`/é${index}`, value, acl, owner, 7n, 1e12),
      mzxid: 8n,
      pzxid: 9n,
      mtime: 2e12,
      version: 3,
    });
  }
  return made;
});
const snapshotOf = (made) => Buffer.concat([...snapshotChunks(made.openView())]);
const snapOf = (made) => [...encodePackets([{ type: PACKET_TYPES.SNAP, zxid: 0n, data: null }]), snapshotOf(made)];

describe('the quorum protocol', () => {
  test('an empty packet is the 20 bytes that ZooKeeper sends', () => {
    const [ack] = encodePackets([{ type: PACKET_TYPES.ACK, zxid: 0x100000002n, data: null }]);
    expect(ack).toEqual(hex('00000003 0000000100000002 ffffffff ffffffff'));
  });

  test('packets and the snapshot between them come out whole, however the stream is cut', () => {
    const packets = fc.array(packet, { maxLength: 3 });
    check(packets, database, packets, cuts, (before, made, after, sizes) => {
      const stream = Buffer.concat([...encodePackets(before), ...snapOf(made), ...encodePackets(after)]);
      const pieces = split(new QuorumSplitter(), stream, sizes);
      expect(Buffer.concat(pieces.map(({ raw }) => raw)).equals(stream)).toBe(true);
      const others = pieces.flatMap((piece) => (piece.packet?.type === PACKET_TYPES.SNAP ? [] : (piece.packet ?? [])));
      expect(others).toEqual([...before, ...after]);

      const loader = new SnapshotLoader(0n);
      const chunks = pieces.filter(({ kind }) => kind === 'snapshot');
      const loaded = chunks.map(({ raw }) => loader.push(raw));
      expect(loaded.map(Boolean)).toEqual(chunks.map(({ last }) => last));
      for (const part of ['nodes', 'sessions', 'ephemerals']) expect([...loaded.at(-1)[part]]).toEqual([...made[part]]);
    });
  });
});

describe('damaged input gives a ProtocolError and no other', () => {
  test('in any record', () => {
    const codecs = [
      ...Object.values(OPERATIONS).flatMap(({ request, reply }) => [request, reply]),
      ...[
        connectRequestCodec,
        connectResponseCodec,
        watchEventCodec,
        voteCodec,
        followerInfoCodec,
        sessionTouchesCodec,
      ],
    ];
    check(mutated(request.map((each) => encode(OPERATIONS[each.op].request, each))), (damaged) => {
      for (const codec of codecs) refusesOnlyWithProtocolError(() => decode(codec, damaged));
    });
  });

  test('in a quorum link', () => {
    const stream = fc
      .tuple(packet, database)
      .map(([one, made]) => Buffer.concat([...encodePackets([one]), ...snapOf(made)]));
    check(mutated(stream), cuts, (damaged, sizes) => {
      refusesOnlyWithProtocolError(() => split(new QuorumSplitter(), damaged, sizes));
    });
  });

  test('in a snapshot', () => {
    check(mutated(database.map(snapshotOf)), (damaged) => {
      refusesOnlyWithProtocolError(() => new SnapshotLoader(0n).push(damaged));
    });
  });
});
