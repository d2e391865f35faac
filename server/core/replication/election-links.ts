import {
  encodeElectionHandshake,
  MAX_VOTE_LENGTH,
  takeElectionHandshake,
  type Vote,
  voteCodec,
} from '../../../protocol/election.js';
import { FrameSplitter } from '../../../protocol/frames.js';
import { decode, encodeFrame, ProtocolError } from '../../../protocol/jute.js';
import { Channel } from '../channel.js';
import type { Context } from '../context.js';
import type { Socket } from '../host.js';

interface Link {
  /** Undefined until the handshake of a link that we accepted. */
  peer: number | undefined;
  /** Undefined while we dial. */
  channel: Channel | undefined;
  /** Since when we have waited to hear from it. */
  waitingSince: number | undefined;
}

export interface VoteHandlers {
  /** What to tell a peer now. */
  currentVote(): Vote | undefined;
  received(peer: number, vote: Vote): void;
}

/** One connection to each peer. As in ZooKeeper it is the one dialled by the higher id: a lower id dials only to be dialled back. */
export class ElectionLinks {
  private readonly all = new Set<Link>();
  private readonly byPeer = new Map<number, Link>();

  constructor(
    private readonly context: Context,
    private readonly handlers: VoteHandlers,
  ) {}

  accept(socket: Socket): void {
    this.attach(this.add(undefined), socket);
  }

  /** Sends our current vote now, or when there is a link. */
  send(peer: number): void {
    const link = this.byPeer.get(peer);
    const vote = this.handlers.currentVote();
    if (!link) this.dial(peer);
    else if (vote && link.channel && !link.channel.isCongested) {
      link.channel.output().raw(encodeFrame(voteCodec, vote));
      if (vote.state === 'looking') link.waitingSince ??= this.context.host.now();
    }
  }

  /** Every live peer answers a server that is looking, so a link that stays silent is dead and must make way. */
  dropSilent(): void {
    const { host, config } = this.context;
    for (const link of this.all) {
      if (link.waitingSince !== undefined && host.now() - link.waitingSince > config.initLimitMs) this.drop(link);
    }
  }

  close(): void {
    for (const link of this.all) this.drop(link);
  }

  private add(peer: number | undefined): Link {
    const link: Link = { peer: undefined, channel: undefined, waitingSince: this.context.host.now() };
    this.all.add(link);
    if (peer !== undefined) this.assign(link, peer);
    return link;
  }

  private assign(link: Link, peer: number): void {
    const earlier = this.byPeer.get(peer);
    if (earlier) this.drop(earlier);
    link.peer = peer;
    this.byPeer.set(peer, link);
  }

  private drop(link: Link): void {
    if (!this.all.delete(link)) return;
    if (link.peer !== undefined) this.byPeer.delete(link.peer);
    link.channel?.reset('it is no longer needed');
  }

  private dial(peer: number): void {
    const { host, config } = this.context;
    const member = config.peers.get(peer);
    if (!member) return;
    const link = this.add(peer);
    host
      .dial(member.election)
      .then(
        (socket) => {
          if (!this.all.has(link)) return socket.reset();
          this.attach(link, socket)
            .output()
            .raw(encodeElectionHandshake({ serverId: BigInt(config.id) }));
          if (peer < config.id) this.send(peer);
        },
        () => this.drop(link),
      )
      .catch(this.context.fail);
  }

  private attach(link: Link, socket: Socket): Channel {
    const frames = new FrameSplitter(MAX_VOTE_LENGTH);
    link.channel = new Channel(this.context.host, socket, {
      data: (bytes) => {
        frames.push(bytes);
        if (link.peer === undefined) this.identify(link, takeElectionHandshake(frames.queue)?.serverId);
        while (link.peer !== undefined && this.all.has(link)) {
          const frame = frames.next();
          if (!frame) break;
          link.waitingSince = undefined;
          this.handlers.received(link.peer, decode(voteCodec, frame));
        }
      },
      closed: () => this.drop(link),
    });
    return link.channel;
  }

  private identify(link: Link, serverId: bigint | undefined): void {
    if (serverId === undefined) return;
    const { config } = this.context;
    const peer = Number(serverId);
    if (!config.peers.has(peer)) throw new ProtocolError(`the id ${serverId}, which no server.N line has`);
    if (peer > config.id) {
      this.assign(link, peer);
      this.send(peer);
    } else {
      this.drop(link);
      this.dial(peer);
    }
  }
}
