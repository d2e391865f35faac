import { PACKET_TYPES } from '../../../protocol/quorum.js';
import type { Host } from '../host.js';
import type { FollowerLink } from './follower-link.js';
import type { Followers } from './followers.js';
import type { Replica } from './replica.js';

/** An answer that waits for `zxid` to be committed, and for a majority to answer ping `round` or a later one. */
interface Barrier {
  zxid: bigint;
  round: number;
  done(): void;
}

/** The leader's pings, and the answers that it may give only once they prove that it still leads. */
export class Barriers {
  private waiting: Barrier[] = [];
  private round = 0;
  private pingIsDue = false;

  constructor(
    private readonly host: Host,
    private readonly replica: Replica,
    private readonly followers: Followers,
  ) {}

  get count(): number {
    return this.waiting.length;
  }

  afterCommit(zxid: bigint, done: () => void): void {
    if (zxid <= this.replica.database.zxid) done();
    else this.waiting.push({ zxid, round: 0, done });
  }

  /** A majority that answers a later ping had joined no newer leader, so no write was committed without us. */
  afterProof(done: () => void): void {
    this.waiting.push({ zxid: this.replica.lastZxid, round: this.round + 1, done });
    if (this.pingIsDue) return;
    this.pingIsDue = true;
    this.host.defer(() => {
      this.pingIsDue = false;
      this.ping();
    });
  }

  ping(): void {
    this.round++;
    for (const follower of this.followers.at('serving')) {
      follower.openRounds.push(this.round);
      follower.send(PACKET_TYPES.PING, this.replica.lastZxid);
    }
    this.release();
  }

  answered(follower: FollowerLink): void {
    follower.answeredRound = follower.openRounds.shift() ?? follower.answeredRound;
    this.release();
  }

  /** Gives the answers whose time has come. */
  release(): void {
    const { waiting } = this;
    if (waiting.length === 0) return;
    const proved = this.followers.reachedByMajority(this.round, (follower) => follower.answeredRound) ?? 0;
    this.waiting = [];
    for (const barrier of waiting) {
      if (barrier.zxid <= this.replica.database.zxid && barrier.round <= proved) barrier.done();
      else this.waiting.push(barrier);
    }
  }

  clear(): void {
    this.waiting = [];
  }
}
