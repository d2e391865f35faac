import { UnfitCall } from './call.js';

/**
 * Checks a file's order against its `:time`. A recorder stamps an event a moment before it writes it, so stamps
 * may go back a little. But no call can complete before one that had completed when it was invoked.
 */
export class TimeOrder {
  private latest = -Infinity;
  /** By process: the latest completion before its open call. */
  private readonly floors = new Map<unknown, number>();

  invoke(process: unknown): void {
    if (this.latest > -Infinity) this.floors.set(process, this.latest);
  }

  complete(process: unknown, stamp: unknown, position: number): void {
    const value = typeof stamp === 'number' || typeof stamp === 'bigint' ? Number(stamp) : Number.NaN;
    if (Number.isNaN(value)) return;
    const floor = this.floors.get(process) ?? -Infinity;
    if (value > this.latest) this.latest = value;
    if (value >= floor) return;
    throw new UnfitCall(
      position,
      `its :time goes back from ${floor} to ${value}, so the events are not in the order in which they happened. Were the logs of several clients joined?`,
      'Sort the events by :time; or, if their order is right, remove that field.',
    );
  }
}
