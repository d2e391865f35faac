import type { Call } from '../../systems/zookeeper/history/requests.js';

/**
 * When a lease runs out at the earliest, given the requests that renewed it in order of sending, and the renewal that
 * says so. One that was answered after the lease may have lapsed does not count, since the expiry may have been under way;
 * unless none was under way at the later time `heldAt`.
 */
export function earliestExpiry(
  granted: Call,
  renewals: Call[],
  length: number,
  heldAt = -Infinity,
): { time: number; renewal: Call } {
  let renewal = granted;
  for (const next of renewals) {
    const isInTime = next.completedAt < Math.max(renewal.invokedAt + length, heldAt);
    if (isInTime && next.invokedAt > renewal.invokedAt) renewal = next;
  }
  return { time: renewal.invokedAt + length * (1 - CLOCK_TOLERANCE) - CLOCK_GRAIN, renewal };
}

/** The servers' clocks count whole milliseconds, and on other machines they run at slightly other rates. */
const CLOCK_TOLERANCE = 0.01;
const CLOCK_GRAIN = 2e6;
