import { PACKET_TYPES, type QuorumPacket } from '../../protocol/quorum.js';
import { Follower } from '../core/replication/follower.js';
import type { Defect } from './defect.js';

class HastyFollower extends Follower {
  /** The last commit of the catch-up. All are applied together at its end. */
  private committed: bigint | undefined;

  protected override handle(packet: QuorumPacket): void {
    const { replica, committed, stage } = this;
    if (stage === 'catching up' && packet.type === PACKET_TYPES.COMMIT) {
      this.committed = packet.zxid;
      return;
    }
    if (stage === 'catching up' && packet.type === PACKET_TYPES.NEWLEADER && committed !== undefined) {
      const uncommitted = replica.pending.filter(({ zxid }) => zxid > committed);
      replica.storage.snapshot({ ...replica.database.openView(), zxid: committed }, uncommitted);
      replica.commit(committed);
    }
    super.handle(packet);
  }
}

export const earlySnapshot: Defect = {
  name: 'early-snapshot',
  summary: 'a follower that catches up takes a snapshot before it applies what that claims to hold (as ZOOKEEPER-1118)',
  parts: { Follower: HastyFollower },
};
