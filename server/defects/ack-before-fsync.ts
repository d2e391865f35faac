import type { BlockFile } from '../core/storage/blocks.js';
import { Storage } from '../core/storage/storage.js';
import type { Defect } from './defect.js';

class PipelinedStorage extends Storage {
  private syncing: Promise<void> | undefined;

  /** Waits for the sync of the group before, and not for this group's own. */
  protected override async syncLog(log: BlockFile): Promise<void> {
    await this.syncing;
    this.syncing = super.syncLog(log).catch(this.context.fail);
  }
}

export const ackBeforeFsync: Defect = {
  name: 'ack-before-fsync',
  summary: 'a write is acknowledged once its fsync has begun, and not once that has ended',
  parts: { Storage: PipelinedStorage },
};
