// The packets between a leader and its followers. The layout is the same from 3.3 to 3.9.
import { type Codec, namesByCode } from './jute.js';
import { type Identity, identityCodec } from './records.js';

export const PACKET_TYPES = {
  REQUEST: 1,
  PROPOSAL: 2,
  ACK: 3,
  COMMIT: 4,
  PING: 5,
  REVALIDATE: 6,
  SYNC: 7,
  INFORM: 8,
  COMMITANDACTIVATE: 9,
  NEWLEADER: 10,
  FOLLOWERINFO: 11,
  UPTODATE: 12,
  DIFF: 13,
  TRUNC: 14,
  SNAP: 15,
  OBSERVERINFO: 16,
  LEADERINFO: 17,
  ACKEPOCH: 18,
  INFORMANDACTIVATE: 19,
} as const;
export type PacketName = keyof typeof PACKET_TYPES;
export const PACKET_NAMES = namesByCode(PACKET_TYPES);

export interface QuorumPacket {
  type: number;
  zxid: bigint;
  data: Buffer | null;
  /** Who sent a forwarded request. Left out, it is written as null. */
  identities?: Identity[];
}

export const quorumPacketCodec: Codec<QuorumPacket> = {
  read: (reader) => ({
    type: reader.int(),
    zxid: reader.long(),
    data: reader.buffer(),
    identities: reader.list(identityCodec),
  }),
  write(writer, { type, zxid, data, identities }) {
    writer.int(type).long(zxid).buffer(data);
    if (identities?.length) writer.list(identityCodec, identities);
    else writer.int(-1);
  },
};

/** The string that ends the snapshot after a SNAP packet. */
export const SNAPSHOT_SIGNATURE = 'BenWasHere';
/** What follows the path and the data of each znode in a snapshot. */
export const ACL_NUMBER_AND_STAT_LENGTH = 8 + 60;

export const epochOf = (zxid: bigint): number => Number(zxid >> 32n);
/** It is 0 in the ACKs of the handshake, and in no proposal's. */
export const counterOf = (zxid: bigint): number => Number(zxid & 0xffffffffn);
export const firstZxidOf = (epoch: number): bigint => BigInt(epoch) << 32n;

/** How a PROPOSAL's data begins. `type` is one of `OPCODES`. */
export interface TransactionHeader {
  sessionId: bigint;
  xid: number;
  zxid: bigint;
  time: number;
  type: number;
}

export const transactionHeaderCodec: Codec<TransactionHeader> = {
  read: (reader) => ({
    sessionId: reader.long(),
    xid: reader.int(),
    zxid: reader.long(),
    time: reader.millis(),
    type: reader.int(),
  }),
  write: (writer, { sessionId, xid, zxid, time, type }) =>
    writer.long(sessionId).int(xid).long(zxid).millis(time).int(type),
};

/** A REQUEST's data: a client's request, which a follower passes on. */
export interface ForwardedRequest {
  sessionId: bigint;
  xid: number;
  opcode: number;
  body: Buffer;
}

export const forwardedRequestCodec: Codec<ForwardedRequest> = {
  read: (reader) => ({ sessionId: reader.long(), xid: reader.int(), opcode: reader.int(), body: reader.raw() }),
  write: (writer, { sessionId, xid, opcode, body }) => writer.long(sessionId).int(xid).int(opcode).raw(body),
};

/** The version of the handshake from 3.4 on, sent in FOLLOWERINFO and LEADERINFO. */
export const QUORUM_PROTOCOL_VERSION = 0x10000;

/** A FOLLOWERINFO's data. Only the id is in every release's. */
export const followerInfoCodec: Codec<{ serverId: bigint }> = {
  read: (reader) => ({ serverId: reader.long() }),
  write: (writer, { serverId }) => writer.long(serverId).int(QUORUM_PROTOCOL_VERSION).long(0n),
};

export interface SessionTouch {
  sessionId: bigint;
  timeoutMs: number;
}

/** A follower's PING data: the sessions that it has heard from since its last one. */
export const sessionTouchesCodec: Codec<SessionTouch[]> = {
  read(reader) {
    const touches: SessionTouch[] = [];
    while (reader.remaining > 0) touches.push({ sessionId: reader.long(), timeoutMs: reader.int() });
    return touches;
  },
  write(writer, touches) {
    for (const { sessionId, timeoutMs } of touches) writer.long(sessionId).int(timeoutMs);
  },
};
