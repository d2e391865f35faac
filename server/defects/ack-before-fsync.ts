import type { BlockFile } from '../core/storage/blocks.js';
import { Storage } from '../core/storage/storage.js';
import type { Defect } from './defect.js';

class ThriftyStorage extends Storage {
  private lastSyncAt = -Infinity;

  protected override async syncLog(log: BlockFile): Promise<void> {
    const { host, config } = this.context;
    if (host.now() - this.lastSyncAt < config.tickMs) return;
    await super.syncLog(log);
    this.lastSyncAt = host.now();
  }
}

export const ackBeforeFsync: Defect = {
  name: 'ack-before-fsync',
  summary: 'the log is synced at most once a tick, and the writes in between are acknowledged all the same',
  parts: { Storage: ThriftyStorage },
};
