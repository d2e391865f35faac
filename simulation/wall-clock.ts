import type { Clock } from '../harness/env.js';
import type { ClockSetting } from '../harness/runtime.js';

/** Every simulated run begins at this moment. */
const EPOCH_MS = Date.UTC(2025, 0, 1);

/** One node's time of day. */
export class WallClock {
  private setting: ClockSetting = { offsetMs: 0 };
  private setAt = 0;

  constructor(private readonly clock: Clock) {}

  set(setting: ClockSetting): void {
    this.setting = setting;
    this.setAt = this.clock.now();
  }

  /** Whole milliseconds since 1970. */
  read(): number {
    const { offsetMs, driftRate = 0, strobe } = this.setting;
    const now = this.clock.now();
    const elapsed = now - this.setAt;
    const strobed = strobe && Math.floor(elapsed / strobe.periodMs) % 2 === 0 ? strobe.amplitudeMs : 0;
    return Math.floor(EPOCH_MS + now + offsetMs + driftRate * elapsed + strobed);
  }
}
