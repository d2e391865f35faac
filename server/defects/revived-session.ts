import { SessionTracker } from '../core/replication/session-tracker.js';
import type { Transaction } from '../core/state/transaction.js';
import type { Defect } from './defect.js';

class RevivingTracker extends SessionTracker {
  override committed(transaction: Transaction): void {
    super.committed(transaction);
    const [change] = transaction.changes;
    // The new entry has forgotten that a close may have been proposed meanwhile.
    if (change?.op === 'createSession') this.track(transaction.sessionId, change, transaction.origin);
  }
}

export const revivedSession: Defect = {
  name: 'revived-session',
  summary: 'a createSession that commits late revives a session that has expired (as ZOOKEEPER-1496)',
  parts: { SessionTracker: RevivingTracker },
};
