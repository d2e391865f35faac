// The election port: the dialling side says who it is, and then votes go both ways, each in a frame.
import type { ByteQueue } from './frames.js';
import { type Codec, ProtocolError, Reader, Writer } from './jute.js';

/** From 3.5 a handshake opens with one of these, and carries the sender's address after its id. */
const HANDSHAKE_VERSIONS = [-65536n, -65535n] as const;
const MAX_ADDRESS_LENGTH = 2048;

export const MAX_VOTE_LENGTH = 512 * 1024;

export interface ElectionHandshake {
  serverId: bigint;
  /** Left out in the old form, which is the 8-byte id alone and which every release accepts. */
  address?: string;
}

export function encodeElectionHandshake({ serverId, address }: ElectionHandshake): Buffer {
  const writer = new Writer();
  if (address === undefined) return writer.long(serverId).take();
  return writer.long(HANDSHAKE_VERSIONS[0]).long(serverId).string(address).take();
}

/** Takes a handshake of either form off the queue, if all of it has arrived. */
export function takeElectionHandshake(queue: ByteQueue): ElectionHandshake | undefined {
  const highBits = queue.peekInt(0);
  if (highBits === undefined || queue.length < 8) return undefined;
  if (highBits >= 0) return { serverId: new Reader(queue.take(8)).long() };
  const version = BigInt(queue.peekInt(4) ?? 0);
  if (highBits !== -1 || !HANDSHAKE_VERSIONS.some((known) => known === version)) {
    throw new ProtocolError('an election handshake of unknown version');
  }
  const addressLength = queue.peekInt(16);
  if (addressLength === undefined) return undefined;
  if (addressLength < 0 || addressLength > MAX_ADDRESS_LENGTH) {
    throw new ProtocolError(`an election handshake with an address of ${addressLength} bytes`);
  }
  if (queue.length < 20 + addressLength) return undefined;
  const reader = new Reader(queue.take(20 + addressLength), 8);
  return { serverId: reader.long(), address: reader.string() };
}

/** By their codes on the wire. */
const PEER_STATES = ['looking', 'following', 'leading', 'observing'] as const;
export type PeerState = (typeof PEER_STATES)[number];

export interface Vote {
  /** The sender's. */
  state: PeerState;
  leader: bigint;
  /** The last zxid of the leader voted for. */
  zxid: bigint;
  /** Counts the sender's elections. */
  round: bigint;
  /** The current epoch of the leader voted for. 3.3 sends none, and its zxid's epoch stands in. */
  epoch: bigint;
}

/** The form of 3.4.6, which has no membership list after it. */
const VOTE_VERSION = 1;

export const voteCodec: Codec<Vote> = {
  read(reader) {
    const code = reader.int();
    const state = PEER_STATES[code];
    if (state === undefined) throw new ProtocolError(`a vote from a server in unknown state ${code}`);
    const [leader, zxid, round] = [reader.long(), reader.long(), reader.long()];
    return { state, leader, zxid, round, epoch: reader.remaining > 0 ? reader.long() : zxid >> 32n };
  },
  write: (writer, { state, leader, zxid, round, epoch }) =>
    writer.int(PEER_STATES.indexOf(state)).long(leader).long(zxid).long(round).long(epoch).int(VOTE_VERSION),
};
