import { PACKET_TYPES, type QuorumPacket } from '../../../protocol/quorum.js';
import { MAX_BACKLOG } from '../channel.js';
import type { Host, Socket } from '../host.js';
import type { View } from '../state/database.js';
import { snapshotChunks } from '../state/snapshot.js';
import { QuorumLink } from './quorum-link.js';

/** Roughly the memory that a waiting packet takes besides its data. */
const PACKET_OVERHEAD = 200;

/** How far a follower has come, in order. */
const STAGES = ['connected', 'introduced', 'invited', 'agreed', 'catching up', 'caught up', 'serving'] as const;
export type Stage = (typeof STAGES)[number];

export interface FollowerLinkHandlers {
  packet(follower: FollowerLink, packet: QuorumPacket): void;
  closed(follower: FollowerLink, reason: string): void;
}

/** What the leader knows of one follower, and the way to it. */
export class FollowerLink {
  stage: Stage = 'connected';
  id = -1;
  acceptedEpoch = 0;
  /** The end of its history when it joined. */
  lastZxid = 0n;
  /** The end of the history that its acknowledgement of NEWLEADER vouches for. */
  caughtUpTo = 0n;
  /** It has made everything up to here durable. */
  acknowledged = 0n;
  /** The leader's rounds of pings that it has yet to answer, and the last that it has. */
  readonly openRounds: number[] = [];
  answeredRound = 0;
  private readonly link: QuorumLink;
  /** A snapshot that is being sent, and the packets that wait behind it. */
  private transfer: { view: View; chunks: Iterator<Buffer, void>; waiting: QuorumPacket[]; bytes: number } | undefined;
  private continuationIsDue = false;

  constructor(
    private readonly host: Host,
    socket: Socket,
    handlers: FollowerLinkHandlers,
  ) {
    this.link = new QuorumLink(host, socket, {
      packet: (packet) => handlers.packet(this, packet),
      drained: () => this.continueLater(),
      closed: (reason) => {
        this.transfer?.view.close();
        this.transfer = undefined;
        handlers.closed(this, reason);
      },
    });
  }

  get silentMs(): number {
    return this.host.now() - this.link.lastHeard;
  }

  hasReached(stage: Stage): boolean {
    return STAGES.indexOf(this.stage) >= STAGES.indexOf(stage);
  }

  send(type: number, zxid: bigint, data: Buffer | null = null): void {
    const { transfer } = this;
    if (!transfer) this.link.send(type, zxid, data);
    else if (transfer.bytes <= MAX_BACKLOG) {
      transfer.waiting.push({ type, zxid, data });
      transfer.bytes += PACKET_OVERHEAD + (data?.length ?? 0);
      if (transfer.bytes > MAX_BACKLOG) this.host.defer(() => this.close('it takes its snapshot too slowly'));
    }
  }

  /** Sends it as fast as the follower takes it, and no faster. */
  sendSnapshot(view: View): void {
    this.link.send(PACKET_TYPES.SNAP, view.zxid);
    this.transfer = { view, chunks: snapshotChunks(view), waiting: [], bytes: 0 };
    this.continueTransfer();
  }

  close(reason: string): void {
    this.link.channel.reset(reason);
  }

  private continueTransfer(): void {
    const { transfer, link } = this;
    if (!transfer || transfer.bytes > MAX_BACKLOG || link.channel.isCongested) return;
    link.lastHeard = this.host.now();
    const { value: chunk } = transfer.chunks.next();
    if (chunk) {
      link.channel.output().raw(chunk);
      this.continueLater();
      return;
    }
    transfer.view.close();
    this.transfer = undefined;
    for (const { type, zxid, data } of transfer.waiting) link.send(type, zxid, data);
  }

  /** One chunk at a time, so that clients are served in between. */
  private continueLater(): void {
    if (this.continuationIsDue || !this.transfer) return;
    this.continuationIsDue = true;
    this.host.defer(() => {
      this.continuationIsDue = false;
      this.continueTransfer();
    });
  }
}
