import { Writer } from '../../protocol/jute.js';
import type { FollowerLink } from '../core/replication/follower-link.js';
import { Leader } from '../core/replication/leader.js';
import { makeTransaction, type Transaction } from '../core/state/transaction.js';
import type { Defect } from './defect.js';

class ReencodingLeader extends Leader {
  protected override sendHistory(follower: FollowerLink, transactions: Transaction[]): void {
    const writer = new Writer();
    const reencoded = transactions.map((each) => makeTransaction(writer, each, each.origin, each.changes.slice(0, 1)));
    super.sendHistory(follower, reencoded);
  }
}

export const halfMulti: Defect = {
  name: 'half-multi',
  summary: 'catching a follower up assumes one change to a transaction, so it gets only the first step of a multi',
  parts: { Leader: ReencodingLeader },
};
