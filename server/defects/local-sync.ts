import { Follower } from '../core/replication/follower.js';
import type { Defect } from './defect.js';

class ConfidentFollower extends Follower {
  override sync(done: () => void): void {
    if (this.replica.pending.length === 0) done();
    else super.sync(done);
  }
}

export const localSync: Defect = {
  name: 'local-sync',
  summary: 'a follower with no proposal outstanding answers sync without asking the leader',
  parts: { Follower: ConfidentFollower },
};
