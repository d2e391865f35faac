import type { FollowerLink, Stage } from './follower-link.js';

/** A leader's followers, and what a majority of the ensemble has reached. The leader itself counts towards each. */
export class Followers extends Set<FollowerLink> {
  constructor(private readonly majority: number) {
    super();
  }

  /** Those that have come at least this far. */
  at(stage: Stage): FollowerLink[] {
    const followers: FollowerLink[] = [];
    for (const follower of this) if (follower.hasReached(stage)) followers.push(follower);
    return followers;
  }

  haveMajority(stage: Stage): boolean {
    return this.at(stage).length + 1 >= this.majority;
  }

  /** The highest value that a majority has reached, given the leader's own and each serving follower's. */
  reachedByMajority<T extends bigint | number>(own: T, progressOf: (follower: FollowerLink) => T): T | undefined {
    return [own, ...this.at('serving').map(progressOf)].sort((a, b) => (a > b ? -1 : 1))[this.majority - 1];
  }

  /** To all that have been sent the history before it. */
  broadcast(type: number, zxid: bigint, data: Buffer | null = null): void {
    for (const follower of this) if (follower.hasReached('catching up')) follower.send(type, zxid, data);
  }
}
