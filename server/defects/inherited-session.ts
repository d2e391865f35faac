import { SessionTracker } from '../core/replication/session-tracker.js';
import type { Defect } from './defect.js';

class LazyTracker extends SessionTracker {
  override overdue(): bigint[] {
    return super.overdue().filter((id) => this.sessions.get(id)?.server !== undefined);
  }
}

export const inheritedSession: Defect = {
  name: 'inherited-session',
  summary: "a new leader starts a session's timer only when its client comes back",
  parts: { SessionTracker: LazyTracker },
};
