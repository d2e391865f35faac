import { PACKET_TYPES, type QuorumPacket } from '../../protocol/quorum.js';
import { Follower } from '../core/replication/follower.js';
import type { Defect } from './defect.js';

class HoardingFollower extends Follower {
  protected override handle(packet: QuorumPacket): void {
    super.handle(packet.type === PACKET_TYPES.TRUNC ? { ...packet, type: PACKET_TYPES.DIFF } : packet);
  }
}

export const skippedTruncation: Defect = {
  name: 'skipped-truncation',
  summary: 'a follower treats TRUNC as DIFF, and so keeps proposals that the new leader has discarded',
  parts: { Follower: HoardingFollower },
};
