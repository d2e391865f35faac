import { Writer } from '../../protocol/jute.js';
import type { FollowerLink } from '../core/replication/follower-link.js';
import { Recruiter } from '../core/replication/recruiter.js';
import { makeTransaction, type Transaction } from '../core/state/transaction.js';
import type { Defect } from './defect.js';

class ReencodingRecruiter extends Recruiter {
  protected override sendHistory(follower: FollowerLink, transactions: Transaction[]): void {
    const writer = new Writer();
    const reencoded = transactions.map((each) => makeTransaction(writer, each, each.origin, each.changes.slice(0, 1)));
    super.sendHistory(follower, reencoded);
  }
}

export const halfMulti: Defect = {
  name: 'half-multi',
  summary: 'catching a follower up assumes one change to a transaction, so it gets only the first step of a multi',
  parts: { Recruiter: ReencodingRecruiter },
};
