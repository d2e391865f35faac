import type { Draft } from '../core/replication/drafts.js';
import { Preparer } from '../core/replication/preparer.js';
import type { Defect } from './defect.js';

class ShortSightedPreparer extends Preparer {
  protected override sequenceNumber(parentPath: string, parent: Draft): number {
    return (this.database.nodes.get(parentPath) ?? parent).creates;
  }
}

export const reusedSequence: Defect = {
  name: 'reused-sequence',
  summary: 'sequence numbers come from the committed tree, so two creates that are in flight together get the same',
  parts: { Preparer: ShortSightedPreparer },
};
