import type { AllWatches } from '../../protocol/operations.js';
import { type Watcher, Watches } from '../core/clients/watches.js';
import type { Database } from '../core/state/database.js';
import type { Defect } from './defect.js';

class AmnesicWatches extends Watches {
  override restore(watcher: Watcher, watches: AllWatches, database: Database): void {
    super.restore(watcher, { ...watches, since: database.zxid }, database);
  }
}

export const lostWatch: Defect = {
  name: 'lost-watch',
  summary: "after a reconnect, watches are compared with the server's last zxid and not with the client's",
  parts: { Watches: AmnesicWatches },
};
