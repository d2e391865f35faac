import type { FollowerLink } from '../core/replication/follower-link.js';
import { Recruiter } from '../core/replication/recruiter.js';
import type { Transaction } from '../core/state/transaction.js';
import type { Defect } from './defect.js';

class ForgetfulRecruiter extends Recruiter {
  protected override sendHistory(follower: FollowerLink, transactions: Transaction[]): void {
    const committed = transactions.filter(({ zxid }) => zxid <= this.replica.database.zxid);
    super.sendHistory(follower, committed);
  }
}

export const gapInDiff: Defect = {
  name: 'gap-in-diff',
  summary: 'a follower that joins is not sent the proposals that are in flight at that moment',
  parts: { Recruiter: ForgetfulRecruiter },
};
