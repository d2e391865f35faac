import { epochOf } from '../../protocol/quorum.js';
import type { ConnectRequest } from '../../protocol/records.js';
import { Gateway } from '../core/clients/gateway.js';
import { Follower } from '../core/replication/follower.js';
import type { Claim } from '../core/replication/role.js';
import type { Defect } from './defect.js';

class WelcomingGateway extends Gateway {
  protected override isBehind({ lastZxidSeen }: ConnectRequest): boolean {
    return epochOf(lastZxidSeen) > epochOf(this.database.zxid);
  }
}

class TrustingFollower extends Follower {
  /** The leader's answer would have come after the commits that this replica lacks. */
  override resume(claim: Claim, done: (isValid: boolean) => void): void {
    const isKnown = this.replica.database.sessions.has(claim.sessionId);
    super.resume(claim, isKnown ? () => {} : done);
    if (isKnown) done(true);
  }
}

export const backwardSession: Defect = {
  name: 'backward-session',
  summary: 'a follower takes over a session that it knows at once, even if it lags behind what the client has seen',
  parts: { Gateway: WelcomingGateway, Follower: TrustingFollower },
};
