import type { Decoder, PacketContent, Piece } from '../../harness/packets.js';
import type { Id } from '../../history/ids.js';
import type { Port } from '../../history/notes.js';
import { errorName, OPCODE_NAMES, type OpcodeName, XIDS } from '../../protocol/codes.js';
import { encodeElectionHandshake, MAX_VOTE_LENGTH, takeElectionHandshake, voteCodec } from '../../protocol/election.js';
import { ByteQueue } from '../../protocol/frames.js';
import { decode, ProtocolError, Reader } from '../../protocol/jute.js';
import type { PacketName } from '../../protocol/quorum.js';
import { forwardedRequestCodec, PACKET_NAMES, transactionHeaderCodec } from '../../protocol/quorum.js';
import { QuorumSplitter } from '../../protocol/quorum-splitter.js';
import {
  connectRequestCodec,
  connectResponseCodec,
  replyHeaderCodec,
  requestHeaderCodec,
  watchEventCodec,
} from '../../protocol/records.js';
import { formatId } from './history/ids.js';

declare module '../../harness/packets.js' {
  interface PacketTypes {
    /** SNAPSHOT is a piece of the data that follows SNAP. */
    quorum: PacketName | 'SNAPSHOT';
    /** On both of the peers' ports, under quorum SASL. */
    login: 'SASL';
    election: 'HELLO' | 'VOTE';
    client: 'CONNECT' | 'CONNECTED' | 'CALL' | 'REPLY' | 'EVENT';
  }

  interface PacketContent {
    zxid?: Id;
    session?: Id;
    /** What a PROPOSAL, REQUEST, CALL or REPLY is about. */
    operation?: OpcodeName;
  }
}

/** Takes one piece off its queue, if all of it has arrived. It throws a ProtocolError only before it takes. */
type Taker = () => Piece | undefined;

// Below the length that any four-letter word spells, so that those pass as they are.
const MAX_CLIENT_FRAME = 256 * 2 ** 20;
const SASL_MAGIC_HIGH_BITS = 0x5f243501;

/** The proxy must never be the reason why a link fails: from the first byte that it cannot read, it passes bytes. */
function decoderOf(makeTaker?: (queue: ByteQueue) => Taker): Decoder {
  const queue = new ByteQueue();
  let take = makeTaker?.(queue);
  return (chunk) => {
    queue.push(chunk);
    const pieces: Piece[] = [];
    try {
      for (let piece = take?.(); piece; piece = take?.()) pieces.push(piece);
    } catch (error) {
      if (!(error instanceof ProtocolError)) throw error;
      take = undefined;
    }
    if (!take && queue.length > 0) pieces.push({ content: { type: 'BYTES' }, bytes: queue.take(queue.length) });
    return pieces;
  };
}

function pieceOf(bytes: Buffer, describe: () => PacketContent): Piece {
  try {
    return { content: describe(), bytes };
  } catch (error) {
    if (!(error instanceof ProtocolError)) throw error;
    return { content: { type: 'BYTES' }, bytes };
  }
}

function frames(maxLength: number, describe: (reader: Reader, isFirst: boolean) => PacketContent) {
  return (queue: ByteQueue): Taker => {
    let count = 0;
    return () => {
      const length = queue.peekInt(0);
      if (length === undefined) return undefined;
      if (length < 0 || length > maxLength) throw new ProtocolError(`a frame of ${length} bytes`);
      if (queue.length < 4 + length) return undefined;
      const bytes = queue.take(4 + length);
      return pieceOf(bytes, () => describe(new Reader(bytes, 4), count++ === 0));
    };
  };
}

/** Under quorum SASL a link opens with some of these: a magic long, a status and a token. */
function afterLogin(makeTaker: (queue: ByteQueue) => Taker) {
  return (queue: ByteQueue): Taker => {
    let take: Taker | undefined;
    return () => {
      const first = take ? undefined : queue.peekInt(0);
      if (first !== undefined && first !== SASL_MAGIC_HIGH_BITS) take = makeTaker(queue);
      if (take) return take();
      const length = queue.peekInt(12);
      if (length === undefined || queue.length < 16 + length) return undefined;
      return { content: { type: 'SASL' }, bytes: queue.take(16 + Math.max(0, length)) };
    };
  };
}

function quorumPackets(queue: ByteQueue): Taker {
  const splitter = new QuorumSplitter(undefined, queue);
  return () => {
    const piece = splitter.next();
    if (!piece) return undefined;
    if (piece.kind === 'snapshot') return { content: { type: 'SNAPSHOT' }, bytes: piece.raw };
    const { data, zxid } = piece.packet;
    const type = PACKET_NAMES.get(piece.packet.type) ?? 'BYTES';
    return pieceOf(piece.raw, () => {
      if (type === 'REQUEST' && data) {
        const { sessionId, opcode } = decode(forwardedRequestCodec, data);
        return { type, session: formatId(sessionId), operation: OPCODE_NAMES.get(opcode) };
      }
      if ((type === 'PROPOSAL' || type === 'INFORM') && data) {
        const header = decode(transactionHeaderCodec, data);
        const session = formatId(header.sessionId);
        return { type, zxid: formatId(zxid), session, operation: OPCODE_NAMES.get(header.type) };
      }
      return { type, zxid: zxid < 0n ? undefined : formatId(zxid) };
    });
  };
}

const votes = afterLogin(
  frames(MAX_VOTE_LENGTH, (reader) => {
    const { state, leader, zxid, round } = voteCodec.read(reader);
    return { type: 'VOTE', zxid: formatId(zxid), detail: `for node ${leader} in round ${round}, while ${state}` };
  }),
);

function helloThenVotes(queue: ByteQueue, keepsAddress: boolean): Taker {
  let takeVote: Taker | undefined;
  return () => {
    if (takeVote) return takeVote();
    const hello = takeElectionHandshake(queue);
    if (!hello) return undefined;
    takeVote = votes(queue);
    // From 3.5 the handshake holds the sender's real address, which the peer would dial back around the proxy.
    return {
      content: { type: 'HELLO' },
      bytes: encodeElectionHandshake(keepsAddress ? hello : { serverId: hello.serverId }),
    };
  };
}

function clientDecoders(): [Decoder, Decoder] {
  const unanswered = new Map<number, OpcodeName | undefined>();
  let session: PacketContent['session'];
  const calls = frames(MAX_CLIENT_FRAME, (reader, isFirst) => {
    if (isFirst) {
      const { sessionId } = connectRequestCodec.read(reader);
      if (sessionId !== 0n) session = formatId(sessionId);
      return { type: 'CONNECT', session };
    }
    const { xid, opcode } = requestHeaderCodec.read(reader);
    const operation = OPCODE_NAMES.get(opcode);
    unanswered.set(xid, operation);
    return { type: 'CALL', session, operation };
  });
  const replies = frames(MAX_CLIENT_FRAME, (reader, isFirst) => {
    if (isFirst) {
      const { sessionId, timeoutMs } = connectResponseCodec.read(reader);
      if (timeoutMs > 0) session = formatId(sessionId);
      return { type: 'CONNECTED', session, detail: timeoutMs > 0 ? undefined : 'expired' };
    }
    const { xid, zxid, error } = replyHeaderCodec.read(reader);
    if (xid === XIDS.notification) return { type: 'EVENT', session, detail: watchEventCodec.read(reader).path };
    const operation = unanswered.get(xid);
    unanswered.delete(xid);
    const detail = error === 0 ? undefined : errorName(error);
    return { type: 'REPLY', session, operation, zxid: zxid > 0n ? formatId(zxid) : undefined, detail };
  });
  return [decoderOf(calls), decoderOf(replies)];
}

export interface DecoderOptions {
  readsPeerPackets: boolean;
  /** The addresses that nodes know are stand-ins, which lead through the proxy. A joiner must be able to tell its own. */
  hasStandInAddresses?: boolean;
}

/** For a new connection: the decoder of what the dialling side sends, and that of what it gets. */
export function decodersFor(
  port: Port,
  { readsPeerPackets, hasStandInAddresses = false }: DecoderOptions,
): [Decoder, Decoder] {
  if (port === 'client') return clientDecoders();
  if (!readsPeerPackets) return [decoderOf(), decoderOf()];
  if (port === 'quorum') return [decoderOf(afterLogin(quorumPackets)), decoderOf(afterLogin(quorumPackets))];
  return [decoderOf((queue) => helloThenVotes(queue, hasStandInAddresses)), decoderOf(votes)];
}
