import { decode, NO_BYTES, ProtocolError, Reader, Writer } from '../../../protocol/jute.js';
import {
  epochOf,
  firstZxidOf,
  followerInfoCodec,
  PACKET_TYPES,
  QUORUM_PROTOCOL_VERSION,
  type QuorumPacket,
} from '../../../protocol/quorum.js';
import type { Context } from '../context.js';
import { hex } from '../hex.js';
import type { Transaction } from '../state/transaction.js';
import type { FollowerLink } from './follower-link.js';
import type { Followers } from './followers.js';
import { unexpected } from './quorum-link.js';
import type { Replica } from './replica.js';
import { EPOCH_WAS_TAKEN } from './role.js';

const { ACK, ACKEPOCH, COMMIT, DIFF, FOLLOWERINFO, LEADERINFO, NEWLEADER, PROPOSAL, TRUNC, UPTODATE } = PACKET_TYPES;

/** Epochs are int32s, and there must be room for a next one. */
const MAX_EPOCH = 2 ** 31 - 2 ** 20;

/** In order. Each of the two that store waits for the disk, and each of the others for a majority. */
type Phase =
  'gathering' | 'storing promise' | 'inviting' | 'storing epoch' | 'synchronizing' | 'established' | 'stopped';

export interface RecruiterEvents {
  /** A majority holds our history under the new epoch, so all of it is committed. */
  established(epoch: number): void;
  giveUp(reason: string): void;
}

/** Zab's discovery and synchronization: wins a majority for a new epoch, and gives each follower our history. */
export class Recruiter {
  private phase: Phase = 'gathering';
  private epoch = 0;

  constructor(
    protected readonly context: Context,
    protected readonly replica: Replica,
    private readonly followers: Followers,
    private readonly events: RecruiterEvents,
  ) {}

  /** Whether too few followers are left for this epoch. */
  get lacksMajority(): boolean {
    const { phase } = this;
    return phase !== 'gathering' && !this.followers.haveMajority(phase === 'established' ? 'serving' : 'introduced');
  }

  start(): void {
    this.advance();
  }

  stop(): void {
    this.phase = 'stopped';
  }

  /** Takes a packet from a follower that does not serve yet. */
  handle(follower: FollowerLink, packet: QuorumPacket): void {
    const { stage } = follower;
    const { type, zxid } = packet;
    const data = packet.data ?? NO_BYTES;
    if (stage === 'connected' && type === FOLLOWERINFO) {
      this.introduce(follower, Number(decode(followerInfoCodec, data).serverId), epochOf(zxid));
    } else if (stage === 'invited' && type === ACKEPOCH) this.agree(follower, new Reader(data).int(), zxid);
    else if (stage === 'catching up' && type === ACK) {
      if (zxid !== firstZxidOf(this.epoch)) throw new ProtocolError(`an ACK of ${hex(zxid)} for NEWLEADER`);
      follower.stage = 'caught up';
      follower.acknowledged = follower.caughtUpTo;
    } else throw unexpected(packet, stage);
    this.advance();
  }

  /** Sends a follower the part of our history that it lacks. A COMMIT is only ever sent for what is committed. */
  protected sendHistory(follower: FollowerLink, transactions: Transaction[]): void {
    for (const { zxid, bytes } of transactions) {
      follower.send(PROPOSAL, zxid, bytes);
      if (zxid <= this.replica.database.zxid) follower.send(COMMIT, zxid);
    }
  }

  private introduce(follower: FollowerLink, id: number, acceptedEpoch: number): void {
    if (!this.context.config.peers.has(id)) throw new ProtocolError(`the id ${id}, which no server.N line has`);
    if (acceptedEpoch < 0 || acceptedEpoch > MAX_EPOCH) throw new ProtocolError(`the epoch ${acceptedEpoch}`);
    for (const earlier of this.followers) if (earlier.id === id) earlier.close('it has connected again');
    follower.id = id;
    follower.acceptedEpoch = acceptedEpoch;
    follower.stage = 'introduced';
  }

  private agree(follower: FollowerLink, currentEpoch: number, lastZxid: bigint): void {
    const { replica, events } = this;
    follower.lastZxid = lastZxid;
    follower.stage = 'agreed';
    if (this.phase !== 'inviting') return;
    const isAhead =
      currentEpoch === replica.currentEpoch ? lastZxid > replica.lastZxid : currentEpoch > replica.currentEpoch;
    // Only first promises count, or two leaders could share an epoch.
    if (currentEpoch === EPOCH_WAS_TAKEN)
      events.giveUp(`server ${follower.id} had accepted epoch ${this.epoch} before`);
    else if (isAhead) events.giveUp(`server ${follower.id} has a later history`);
  }

  /** Takes the ensemble and each follower as far as they can go now. */
  private advance(): void {
    const { followers, replica } = this;
    if (this.phase === 'gathering' && followers.haveMajority('introduced')) {
      const accepted = followers.at('introduced').map((follower) => follower.acceptedEpoch);
      this.epoch = Math.max(replica.acceptedEpoch, ...accepted) + 1;
      this.store('storing promise', replica.acceptEpoch(this.epoch), 'inviting');
    }
    if (this.phase === 'inviting' && followers.haveMajority('agreed')) {
      this.store('storing epoch', replica.enterEpoch(this.epoch), 'synchronizing');
    }
    if (this.phase === 'synchronizing' && followers.haveMajority('caught up')) {
      this.phase = 'established';
      this.events.established(this.epoch);
    }
    for (const follower of followers) {
      const { phase } = this;
      if (phase === 'gathering' || phase === 'storing promise') break;
      if (follower.stage === 'introduced') this.invite(follower);
      else if (follower.stage === 'agreed' && phase !== 'inviting') this.catchUp(follower);
      else if (follower.stage === 'caught up' && phase === 'established') {
        follower.stage = 'serving';
        follower.send(UPTODATE, -1n);
      }
    }
  }

  private store(during: Phase, stored: Promise<void>, next: Phase): void {
    this.phase = during;
    stored
      .then(() => {
        if (this.phase !== during) return;
        this.phase = next;
        this.advance();
      })
      .catch(this.context.fail);
  }

  private invite(follower: FollowerLink): void {
    if (follower.acceptedEpoch > this.epoch) {
      // It can never follow us in this epoch. Taking on its promise makes the next epoch high enough.
      this.replica.acceptEpoch(follower.acceptedEpoch);
      this.events.giveUp(`server ${follower.id} has accepted the later epoch ${follower.acceptedEpoch}`);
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
}
