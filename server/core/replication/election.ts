import type { PeerState, Vote } from '../../../protocol/election.js';
import { majorityOf } from '../config.js';
import type { Context } from '../context.js';
import type { Cancel } from '../host.js';
import { ElectionLinks } from './election-links.js';

/** How long a majority waits for a better candidate, and how often votes are sent again. */
const SETTLE_MS = 200;

export type Candidate = Pick<Vote, 'leader' | 'zxid' | 'epoch'>;

function isBetter(a: Candidate, b: Candidate): boolean {
  if (a.epoch !== b.epoch) return a.epoch > b.epoch;
  return a.zxid !== b.zxid ? a.zxid > b.zxid : a.leader > b.leader;
}

const isSame = (a: Candidate, b: Candidate): boolean => !isBetter(a, b) && !isBetter(b, a);

/**
 * Finds a server that is likely to succeed as the leader: the one with the latest history that a majority can see.
 * Safety does not rest on it, since the leader checks its claim before it acts.
 */
export class Election {
  readonly links: ElectionLinks;
  /** Undefined while we neither look for a leader nor have one. */
  private state: PeerState | undefined;
  private round = 0n;
  private ourselves: Candidate = { leader: 0n, zxid: 0n, epoch: 0n };
  private choice = this.ourselves;
  /** Each peer's last vote since we began to look. */
  private readonly votes = new Map<number, Vote>();
  private cancelResend: Cancel | undefined;
  private cancelDecision: Cancel | undefined;

  constructor(
    private readonly context: Context,
    private readonly elected: (leader: number) => void,
    private readonly abandoned: (reason: string) => void,
  ) {
    this.links = new ElectionLinks(context, {
      currentVote: () => this.state && { ...this.choice, state: this.state, round: this.round },
      received: (peer, vote) => this.receive(peer, vote),
    });
  }

  look(ourselves: Candidate): void {
    this.state = 'looking';
    this.round++;
    this.ourselves = this.choice = ourselves;
    this.votes.clear();
    this.resend();
    this.count();
  }

  /** Takes no part until the next `look`. */
  withdraw(): void {
    this.state = undefined;
    this.cancelResend?.();
    this.postponeDecision();
  }

  private resend(): void {
    this.broadcast();
    this.cancelResend = this.context.host.after(SETTLE_MS, () => this.resend());
  }

  private broadcast(): void {
    for (const peer of this.context.config.peers.keys()) this.links.send(peer);
  }

  private receive(peer: number, vote: Vote): void {
    const { config } = this.context;
    const leader = Number(vote.leader);
    if (!this.state || (leader !== config.id && !config.peers.has(leader))) return;
    if (this.state !== 'looking') {
      if (vote.state !== 'looking') return;
      // We may have joined it on a claim that it had just given up, and would wait a whole initLimit for it.
      const isOurLeader = this.state === 'following' && BigInt(peer) === this.choice.leader;
      if (isOurLeader && vote.round > this.round) this.abandoned('our leader is looking for one itself');
      else this.links.send(peer);
      return;
    }
    this.votes.set(peer, vote);
    if (vote.state === 'looking') {
      if (vote.round > this.round) {
        this.round = vote.round;
        this.choose(isBetter(vote, this.ourselves) ? vote : this.ourselves);
      } else if (vote.round === this.round && isBetter(vote, this.choice)) this.choose(vote);
      else if (vote.round < this.round || isBetter(this.choice, vote)) this.links.send(peer);
    }
    this.count();
  }

  private choose({ leader, zxid, epoch }: Candidate): void {
    this.choice = { leader, zxid, epoch };
    this.postponeDecision();
    this.broadcast();
  }

  private count(): void {
    const { host, config } = this.context;
    const majority = majorityOf(config);
    const votes = [...this.votes.values()];
    for (const [peer, claim] of this.votes) {
      if (claim.state !== 'leading' || claim.leader !== BigInt(peer)) continue;
      if (votes.filter(({ state, leader }) => state !== 'looking' && leader === claim.leader).length + 1 >= majority) {
        this.choice = claim;
        this.round = claim.round;
        this.decide();
        return;
      }
    }
    const supporters = votes.filter((vote) => vote.round === this.round && isSame(vote, this.choice)).length + 1;
    if (supporters > config.peers.size) this.decide();
    else if (supporters < majority) this.postponeDecision();
    else this.cancelDecision ??= host.after(SETTLE_MS, () => this.decide());
  }

  private postponeDecision(): void {
    this.cancelDecision?.();
    this.cancelDecision = undefined;
  }

  private decide(): void {
    const leader = Number(this.choice.leader);
    this.withdraw();
    this.state = leader === this.context.config.id ? 'leading' : 'following';
    this.elected(leader);
  }
}
