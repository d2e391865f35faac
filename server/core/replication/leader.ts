import { OPCODES } from '../../../protocol/codes.js';
import { decode, encode, NO_BYTES, ProtocolError, Reader, Writer } from '../../../protocol/jute.js';
import {
  counterOf,
  epochOf,
  firstZxidOf,
  followerInfoCodec,
  forwardedRequestCodec,
  PACKET_TYPES,
  QUORUM_PROTOCOL_VERSION,
  type QuorumPacket,
  sessionTouchesCodec,
} from '../../../protocol/quorum.js';
import { majorityOf } from '../config.js';
import type { Context } from '../context.js';
import type { Socket } from '../host.js';
import type { Transaction } from '../state/transaction.js';
import { FollowerLink, type Stage } from './follower-link.js';
import { unexpected } from './quorum-link.js';
import { hex, type Replica } from './replica.js';
import { answerCodec, type Claim, claimCodec, EPOCH_WAS_TAKEN, type Role, type RoleEvents } from './role.js';
import { Sequencer } from './sequencer.js';
import { readWrite, type Submission } from './writes.js';

const { ACK, ACKEPOCH, COMMIT, DIFF, FOLLOWERINFO, LEADERINFO, NEWLEADER, PING } = PACKET_TYPES;
const { PROPOSAL, REQUEST, REVALIDATE, SYNC, TRUNC, UPTODATE } = PACKET_TYPES;

const EXPECTED: Record<Stage, number[]> = {
  connected: [FOLLOWERINFO],
  introduced: [],
  invited: [ACKEPOCH],
  agreed: [],
  'catching up': [ACK],
  'caught up': [],
  serving: [ACK, REQUEST, PING, REVALIDATE],
};

/** Epochs are int32s, and there must be room for a next one. */
const MAX_EPOCH = 2 ** 31 - 2 ** 20;

/** In order. Each of the two that store waits for the disk, and each of the others for a majority. */
type Phase =
  'gathering' | 'storing promise' | 'inviting' | 'storing epoch' | 'synchronizing' | 'broadcasting' | 'stopped';

/** An answer that waits for `zxid` to be committed, and for a majority to answer ping `round` or a later one. */
interface Barrier {
  zxid: bigint;
  round: number;
  done(): void;
}

/** Zab's leader: wins a majority for a new epoch, gives it our history, and then orders every write. */
export class Leader implements Role {
  protected readonly followers = new Set<FollowerLink>();
  /** Our own log is durable up to here. */
  protected durable = 0n;
  private phase: Phase = 'gathering';
  private epoch = 0;
  private readonly startedAt: number;
  private sequencer: Sequencer | undefined;
  private barriers: Barrier[] = [];
  private round = 0;
  private pingIsDue = false;
  private commitIsDue = false;

  constructor(
    protected readonly context: Context,
    protected readonly replica: Replica,
    private readonly events: RoleEvents,
  ) {
    this.startedAt = context.host.now();
  }

  start(): void {
    this.advance();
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
      this.ping();
    }
  }

  stop(): void {
    this.phase = 'stopped';
    this.sequencer = undefined;
    this.barriers = [];
    for (const follower of this.followers) follower.close('we stopped leading');
  }

  metrics(): Record<string, number> {
    return {
      followers: this.at('introduced').length,
      synced_followers: this.at('serving').length,
      pending_syncs: this.barriers.length,
    };
  }

  submit(submission: Submission): void {
    this.sequencer?.submit(submission, this.context.config.id);
  }

  /** A majority that answers a later ping had joined no newer leader, so no write was committed without us. */
  sync(done: () => void): void {
    this.barriers.push({ zxid: this.replica.lastZxid, round: this.round + 1, done });
    if (this.pingIsDue) return;
    this.pingIsDue = true;
    this.context.host.defer(() => {
      this.pingIsDue = false;
      this.ping();
    });
  }

  resume(claim: Claim, done: (isValid: boolean) => void, server: number = this.context.config.id): void {
    const session = this.sequencer?.sessions.move(claim, server);
    // "Expired" is final for the client, so a leader that may have been deposed must not say it.
    if (!session) this.sync(() => done(false));
    else if (session.lastProposed <= this.replica.database.zxid) done(true);
    else this.barriers.push({ zxid: session.lastProposed, round: 0, done: () => done(true) });
  }

  /** The last zxid that a majority has made durable. */
  protected commitPoint(): bigint {
    const acknowledged = this.at('serving').map((follower) => follower.acknowledged);
    const point = this.reachedByMajority([this.durable, ...acknowledged]) ?? 0n;
    // Followers may run ahead of our own disk, but only so far.
    return this.replica.storage.isOverloaded && point > this.durable ? this.durable : point;
  }

  /** Sends a follower the part of our history that it lacks. A COMMIT is only ever sent for what is committed. */
  protected sendHistory(follower: FollowerLink, transactions: Transaction[]): void {
    for (const { zxid, bytes } of transactions) {
      follower.send(PROPOSAL, zxid, bytes);
      if (zxid <= this.replica.database.zxid) follower.send(COMMIT, zxid);
    }
  }

  private handle(follower: FollowerLink, packet: QuorumPacket): void {
    const { type, zxid } = packet;
    const data = packet.data ?? NO_BYTES;
    if (!EXPECTED[follower.stage].includes(type)) throw unexpected(packet, follower.stage);
    switch (type) {
      case FOLLOWERINFO:
        this.introduce(follower, Number(decode(followerInfoCodec, data).serverId), epochOf(zxid));
        break;
      case ACKEPOCH:
        this.agree(follower, new Reader(data).int(), zxid);
        break;
      case ACK:
        this.acknowledge(follower, zxid);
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
        follower.answeredRound = follower.openRounds.shift() ?? follower.answeredRound;
        this.releaseBarriers();
    }
  }

  private introduce(follower: FollowerLink, id: number, acceptedEpoch: number): void {
    if (!this.context.config.peers.has(id)) throw new ProtocolError(`the id ${id}, which no server.N line has`);
    if (acceptedEpoch < 0 || acceptedEpoch > MAX_EPOCH) throw new ProtocolError(`the epoch ${acceptedEpoch}`);
    for (const earlier of this.followers) if (earlier.id === id) earlier.close('it has connected again');
    follower.id = id;
    follower.acceptedEpoch = acceptedEpoch;
    follower.stage = 'introduced';
    this.advance();
  }

  private agree(follower: FollowerLink, currentEpoch: number, lastZxid: bigint): void {
    follower.lastZxid = lastZxid;
    follower.stage = 'agreed';
    if (this.phase === 'inviting') {
      const { replica } = this;
      // Only first promises count, or two leaders could share an epoch.
      if (currentEpoch === EPOCH_WAS_TAKEN)
        this.giveUp(`server ${follower.id} had accepted epoch ${this.epoch} before`);
      else if (
        currentEpoch > replica.currentEpoch ||
        (currentEpoch === replica.currentEpoch && lastZxid > replica.lastZxid)
      ) {
        this.giveUp(`server ${follower.id} has a later history`);
      }
    }
    this.advance();
  }

  private acknowledge(follower: FollowerLink, zxid: bigint): void {
    if (follower.stage === 'catching up') {
      if (zxid !== firstZxidOf(this.epoch)) throw new ProtocolError(`an ACK of ${hex(zxid)} for NEWLEADER`);
      follower.stage = 'caught up';
      follower.acknowledged = follower.caughtUpTo;
      this.advance();
    } else if (counterOf(zxid) !== 0) follower.acknowledged = zxid;
    if (this.commitIsDue) return;
    this.commitIsDue = true;
    this.context.host.defer(() => {
      this.commitIsDue = false;
      this.commitWhatWeCan();
    });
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

  /** Takes the ensemble and each follower as far as they can go now. */
  private advance(): void {
    if (this.phase === 'gathering' && this.hasMajority('introduced')) {
      const accepted = this.at('introduced').map((follower) => follower.acceptedEpoch);
      this.epoch = Math.max(this.replica.acceptedEpoch, ...accepted) + 1;
      this.store('storing promise', this.replica.acceptEpoch(this.epoch), 'inviting');
    }
    if (this.phase === 'inviting' && this.hasMajority('agreed')) {
      this.store('storing epoch', this.replica.enterEpoch(this.epoch), 'synchronizing');
    }
    if (this.phase === 'synchronizing' && this.hasMajority('caught up')) this.establish();
    for (const follower of this.followers) {
      const { phase } = this;
      if (phase === 'gathering' || phase === 'storing promise') break;
      if (follower.stage === 'introduced') this.invite(follower);
      else if (follower.stage === 'agreed' && phase !== 'inviting') this.catchUp(follower);
      else if (follower.stage === 'caught up' && phase === 'broadcasting') {
        follower.stage = 'serving';
        follower.send(UPTODATE, -1n);
      }
    }
  }

  private store(during: Phase, stored: Promise<void>, next: Phase): void {
    this.phase = during;
    stored.then(() => {
      if (this.phase !== during) return;
      this.phase = next;
      this.advance();
    });
  }

  private invite(follower: FollowerLink): void {
    if (follower.acceptedEpoch > this.epoch) {
      // It can never follow us in this epoch. Taking on its promise makes the next epoch high enough.
      this.replica.acceptEpoch(follower.acceptedEpoch);
      this.giveUp(`server ${follower.id} has accepted the later epoch ${follower.acceptedEpoch}`);
      return;
    }
    follower.stage = 'invited';
    follower.send(LEADERINFO, firstZxidOf(this.epoch), new Writer().int(QUORUM_PROTOCOL_VERSION).take());
  }

  private catchUp(follower: FollowerLink): void {
    const { database, recent, recentBase, pending, lastZxid } = this.replica;
    let how = 'SNAP';
    if (follower.lastZxid < recentBase) {
      follower.sendSnapshot(database.openView());
      this.sendHistory(follower, pending);
    } else {
      const history = [...recent, ...pending];
      const sharedCount = history.findLastIndex(({ zxid }) => zxid <= follower.lastZxid) + 1;
      const lastShared = history[sharedCount - 1]?.zxid ?? recentBase;
      how = lastShared === follower.lastZxid ? 'DIFF' : 'TRUNC';
      if (how === 'DIFF') follower.send(DIFF, lastZxid);
      else follower.send(TRUNC, lastShared);
      this.sendHistory(follower, history.slice(sharedCount));
      // It may hold transactions without knowing that they are committed.
      if (lastShared >= database.zxid && database.zxid > 0n) follower.send(COMMIT, database.zxid);
    }
    this.context.host.log(
      `Catching server ${follower.id} up from ${hex(follower.lastZxid)} to ${hex(lastZxid)} by ${how}.`,
    );
    follower.stage = 'catching up';
    follower.caughtUpTo = lastZxid;
    follower.send(NEWLEADER, firstZxidOf(this.epoch));
  }

  /** A majority holds our history under the new epoch, so all of it is committed. */
  private establish(): void {
    const { context, replica } = this;
    this.phase = 'broadcasting';
    this.durable = replica.lastZxid;
    this.commit(replica.lastZxid);
    this.sequencer = new Sequencer(context, replica.database, this.epoch, (transaction) => {
      this.broadcast(PROPOSAL, transaction.zxid, transaction.bytes);
      replica.append(transaction);
    });
    replica.storage.onDurable = (zxid) => {
      this.durable = zxid;
      this.commitWhatWeCan();
    };
    this.events.serve();
  }

  private commitWhatWeCan(): void {
    if (this.phase === 'broadcasting') this.commit(this.commitPoint());
  }

  private commit(point: bigint): void {
    for (const transaction of this.replica.pending) {
      if (transaction.zxid > point) break;
      this.broadcast(COMMIT, transaction.zxid, null);
      this.sequencer?.sessions.committed(transaction);
    }
    this.replica.commit(point);
    this.sequencer?.applied(point);
    this.releaseBarriers();
  }

  private broadcast(type: number, zxid: bigint, data: Buffer | null): void {
    for (const follower of this.followers) if (follower.hasReached('catching up')) follower.send(type, zxid, data);
  }

  private ping(): void {
    this.round++;
    for (const follower of this.at('serving')) {
      follower.openRounds.push(this.round);
      follower.send(PING, this.replica.lastZxid);
    }
    this.releaseBarriers();
  }

  private releaseBarriers(): void {
    if (this.barriers.length === 0) return;
    const confirmed =
      this.reachedByMajority([this.round, ...this.at('serving').map((each) => each.answeredRound)]) ?? 0;
    const committed = this.replica.database.zxid;
    const { barriers } = this;
    this.barriers = [];
    for (const barrier of barriers) {
      if (barrier.zxid <= committed && barrier.round <= confirmed) barrier.done();
      else this.barriers.push(barrier);
    }
  }

  private lose(follower: FollowerLink, reason: string): void {
    this.followers.delete(follower);
    if (this.phase === 'stopped' || follower.stage === 'connected') return;
    this.context.host.log(`Lost server ${follower.id}: ${reason}.`);
    if (this.phase !== 'gathering' && !this.hasMajority(this.sequencer ? 'serving' : 'introduced')) {
      this.giveUp('we lost our majority');
    }
  }

  /** The followers that have come at least this far. */
  private at(stage: Stage): FollowerLink[] {
    return [...this.followers].filter((follower) => follower.hasReached(stage));
  }

  private hasMajority(stage: Stage): boolean {
    return this.at(stage).length + 1 >= majorityOf(this.context.config);
  }

  /** The highest value that a majority of servers has reached, given one for each server that we know of. */
  private reachedByMajority<T extends bigint | number>(values: T[]): T | undefined {
    return values.sort((a, b) => (a > b ? -1 : 1))[majorityOf(this.context.config) - 1];
  }

  private giveUp(reason: string): void {
    if (this.phase !== 'stopped') this.events.giveUp(reason);
  }
}
