import { ProtocolError } from '../../../protocol/jute.js';
import { PACKET_NAMES, type QuorumPacket, quorumPacketCodec } from '../../../protocol/quorum.js';
import { QuorumSplitter } from '../../../protocol/quorum-splitter.js';
import type { Identity } from '../../../protocol/records.js';
import { Channel } from '../channel.js';
import type { Host, Socket } from '../host.js';

/** Far more than the largest transaction, or the passwords of a million sessions. */
const MAX_PACKET_LENGTH = 64 * 2 ** 20;

export interface QuorumLinkHandlers {
  packet(packet: QuorumPacket): void;
  snapshot?(chunk: Buffer): void;
  closed(reason: string): void;
  drained?(): void;
}

export function unexpected({ type }: QuorumPacket, stage: string): ProtocolError {
  return new ProtocolError(`a ${PACKET_NAMES.get(type)} packet while it was ${stage}`);
}

/** Either end of the connection between a leader and a follower. */
export class QuorumLink {
  readonly channel: Channel;
  lastHeard: number;

  constructor(host: Host, socket: Socket, handlers: QuorumLinkHandlers) {
    const splitter = new QuorumSplitter(MAX_PACKET_LENGTH);
    this.lastHeard = host.now();
    this.channel = new Channel(host, socket, {
      data: (bytes) => {
        this.lastHeard = host.now();
        splitter.push(bytes);
        for (let piece = splitter.next(); piece && !this.channel.isClosed; piece = splitter.next()) {
          if (piece.kind === 'packet') handlers.packet(piece.packet);
          else handlers.snapshot?.(piece.raw);
        }
      },
      closed: (reason) => handlers.closed(reason),
      drained: () => handlers.drained?.(),
    });
  }

  send(type: number, zxid: bigint, data: Buffer | null = null, identities?: Identity[]): void {
    quorumPacketCodec.write(this.channel.output(), { type, zxid, data, identities });
  }
}
