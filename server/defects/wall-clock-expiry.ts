import { SessionTracker } from '../core/replication/session-tracker.js';
import type { Defect } from './defect.js';

class WallClockTracker extends SessionTracker {
  protected override now(): number {
    return this.context.host.wallTime();
  }
}

export const wallClockExpiry: Defect = {
  name: 'wall-clock-expiry',
  summary: "sessions expire by the leader's wall clock (as ZOOKEEPER-1366)",
  parts: { SessionTracker: WallClockTracker },
};
