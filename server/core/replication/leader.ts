import { OPCODES } from '../../../protocol/codes.js';
import { decode, encode, NO_BYTES, ProtocolError, Reader } from '../../../protocol/jute.js';
import {
  counterOf,
  forwardedRequestCodec,
  PACKET_TYPES,
  type QuorumPacket,
  sessionTouchesCodec,
} from '../../../protocol/quorum.js';
import { majorityOf } from '../config.js';
import type { Context } from '../context.js';
import { hex } from '../hex.js';
import type { Socket } from '../host.js';
import { Barriers } from './barriers.js';
import { FollowerLink } from './follower-link.js';
import { Followers } from './followers.js';
import { unexpected } from './quorum-link.js';
import type { Recruiter } from './recruiter.js';
import type { Replica } from './replica.js';
import { answerCodec, type Claim, claimCodec, type Role, type RoleEvents } from './role.js';
import { Sequencer, type SequencerParts } from './sequencer.js';
import { readWrite, type Submission } from './writes.js';

const { ACK, COMMIT, PING, PROPOSAL, REQUEST, REVALIDATE, SYNC } = PACKET_TYPES;

/** Zab's broadcast: once its recruiter has won a majority, the leader proposes every write and commits it. */
export class Leader implements Role {
  protected readonly followers: Followers;
  /** Our own log is durable up to here. */
  protected durable = 0n;
  private readonly recruiter: Recruiter;
  private readonly barriers: Barriers;
  private readonly startedAt: number;
  /** There is one while our epoch is established. */
  private sequencer: Sequencer | undefined;
  private commitIsDue = false;
  private isStopped = false;

  constructor(
    protected readonly context: Context<{ Recruiter: typeof Recruiter } & SequencerParts>,
    protected readonly replica: Replica,
    private readonly events: RoleEvents,
  ) {
    this.followers = new Followers(majorityOf(context.config));
    this.barriers = new Barriers(context.host, replica, this.followers);
    this.recruiter = new context.parts.Recruiter(context, replica, this.followers, {
      established: (epoch) => this.establish(epoch),
      giveUp: (reason) => this.giveUp(reason),
    });
    this.startedAt = context.host.now();
  }

  start(): void {
    this.recruiter.start();
  }

  accept(socket: Socket): void {
    const handlers = {
      packet: (follower: FollowerLink, packet: QuorumPacket) => this.handle(follower, packet),
      closed: (follower: FollowerLink, reason: string) => this.lose(follower, reason),
    };
    this.followers.add(new FollowerLink(this.context.host, socket, handlers));
  }

  beat(): void {
    const { host, config } = this.context;
    for (const follower of this.followers) {
      const limit = follower.stage === 'serving' ? config.syncLimitMs : config.initLimitMs;
      if (follower.silentMs > limit) follower.close(`it was silent for ${limit} ms`);
    }
    const { sequencer } = this;
    if (!sequencer) {
      if (host.now() - this.startedAt > config.initLimitMs)
        this.giveUp(`no majority joined in ${config.initLimitMs} ms`);
    } else if (sequencer.isExhausted) this.giveUp('the epoch has run out of zxids');
    else {
      for (const sessionId of this.events.takeHeardSessions()) sequencer.sessions.touch(sessionId);
      sequencer.beat();
      this.barriers.ping();
    }
  }

  stop(): void {
    this.isStopped = true;
    this.sequencer = undefined;
    this.recruiter.stop();
    this.barriers.clear();
    for (const follower of this.followers) follower.close('we stopped leading');
  }

  metrics(): Record<string, number> {
    return {
      followers: this.followers.at('introduced').length,
      synced_followers: this.followers.at('serving').length,
      pending_syncs: this.barriers.count,
    };
  }

  submit(submission: Submission): void {
    this.sequencer?.submit(submission, this.context.config.id);
  }

  sync(done: () => void): void {
    this.barriers.afterProof(done);
  }

  resume(claim: Claim, done: (isValid: boolean) => void, server: number = this.context.config.id): void {
    const session = this.sequencer?.sessions.move(claim, server);
    if (session) this.barriers.afterCommit(session.lastProposed, () => done(true));
    // "Expired" is final for the client, so a leader that may have been deposed must not say it.
    else this.barriers.afterProof(() => done(false));
  }

  /** The last zxid that a majority has made durable. */
  protected commitPoint(): bigint {
    const point = this.followers.reachedByMajority(this.durable, (follower) => follower.acknowledged) ?? 0n;
    // Followers may run ahead of our own disk, but only so far.
    return this.replica.storage.isOverloaded && point > this.durable ? this.durable : point;
  }

  private handle(follower: FollowerLink, packet: QuorumPacket): void {
    if (follower.stage !== 'serving') {
      this.recruiter.handle(follower, packet);
      // Catching up vouches for the proposals that came with the history.
      this.commitSoon();
      return;
    }
    const data = packet.data ?? NO_BYTES;
    switch (packet.type) {
      case ACK:
        this.acknowledge(follower, packet.zxid);
        break;
      case REQUEST:
        this.takeRequest(follower, packet);
        break;
      case REVALIDATE: {
        const claim = decode(claimCodec, data);
        const answer = (isValid: boolean): void =>
          follower.send(REVALIDATE, -1n, encode(answerCodec, { ...claim, isValid }));
        this.resume(claim, answer, follower.id);
        break;
      }
      case PING:
        for (const { sessionId } of decode(sessionTouchesCodec, data)) this.sequencer?.sessions.touch(sessionId);
        this.barriers.answered(follower);
        break;
      default:
        throw unexpected(packet, follower.stage);
    }
  }

  private acknowledge(follower: FollowerLink, zxid: bigint): void {
    // An ACK with a counter of 0 answers UPTODATE, and no proposal.
    if (counterOf(zxid) === 0) return;
    if (zxid > this.replica.lastZxid) throw new ProtocolError(`an ACK of ${hex(zxid)}, which was never proposed`);
    follower.acknowledged = zxid;
    this.commitSoon();
  }

  private takeRequest(follower: FollowerLink, { data, identities = [] }: QuorumPacket): void {
    const { sessionId, xid, opcode, body } = decode(forwardedRequestCodec, data ?? NO_BYTES);
    if (opcode === OPCODES.sync) {
      this.sync(() => follower.send(SYNC, 0n, encode(answerCodec, { sessionId, ticket: xid, isValid: true })));
    } else {
      const write = readWrite(opcode, new Reader(body));
      this.sequencer?.submit({ sessionId, xid, write, body, identities }, follower.id);
    }
  }

  private establish(epoch: number): void {
    const { context, replica } = this;
    this.durable = replica.lastZxid;
    this.commit(replica.lastZxid);
    // Applying the history can fail, and stop the server.
    if (this.isStopped) return;
    this.sequencer = new Sequencer(context, replica.database, epoch, (transaction) => {
      this.followers.broadcast(PROPOSAL, transaction.zxid, transaction.bytes);
      replica.append(transaction);
    });
    replica.storage.onDurable = (zxid) => {
      this.durable = zxid;
      this.commitWhatWeCan();
    };
    this.events.serve();
  }

  private commitSoon(): void {
    if (this.commitIsDue) return;
    this.commitIsDue = true;
    this.context.host.defer(() => {
      this.commitIsDue = false;
      this.commitWhatWeCan();
    });
  }

  private commitWhatWeCan(): void {
    if (this.sequencer) this.commit(this.commitPoint());
  }

  private commit(point: bigint): void {
    for (const transaction of this.replica.pending) {
      if (transaction.zxid > point) break;
      this.followers.broadcast(COMMIT, transaction.zxid);
      this.sequencer?.sessions.committed(transaction);
    }
    this.replica.commit(point);
    this.sequencer?.applied(point);
    this.barriers.release();
  }

  private lose(follower: FollowerLink, reason: string): void {
    this.followers.delete(follower);
    if (this.isStopped || follower.stage === 'connected') return;
    this.context.host.log(`Lost server ${follower.id}: ${reason}.`);
    if (this.recruiter.lacksMajority) this.giveUp('we lost our majority');
  }

  private giveUp(reason: string): void {
    if (!this.isStopped) this.events.giveUp(reason);
  }
}
