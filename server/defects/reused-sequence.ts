import type { Step } from '../../protocol/operations.js';
import type { Draft } from '../core/replication/drafts.js';
import { Preparer } from '../core/replication/preparer.js';
import type { Submission } from '../core/replication/writes.js';
import type { Change } from '../core/state/transaction.js';
import type { Defect } from './defect.js';

class ShortSightedPreparer extends Preparer {
  /** A multi keeps the right numbers: with two sequential creates in one, any test would give the defect away. */
  private isInMulti = false;

  protected override multi(steps: Step[], submission: Submission): Change[] {
    this.isInMulti = true;
    const changes = super.multi(steps, submission);
    this.isInMulti = false;
    return changes;
  }

  protected override sequenceNumber(parentPath: string, parent: Draft): number {
    return (this.isInMulti ? parent : (this.database.nodes.get(parentPath) ?? parent)).creates;
  }
}

export const reusedSequence: Defect = {
  name: 'reused-sequence',
  summary: 'sequence numbers come from the committed tree, so two creates that are in flight together get the same',
  parts: { Preparer: ShortSightedPreparer },
};
