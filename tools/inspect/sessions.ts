import type { Id } from '../../history/ids.js';

/** The sessions that a leader's answer to `dump` says it keeps alive, or undefined for any other answer. */
export function liveSessionsIn(dump: string): Set<Id> | undefined {
  // What follows lists the owners of ephemerals, dead or alive. An answer without it was cut short.
  const tracked = /Session Sets.*?(?=^ephemeral nodes dump:)/ms.exec(dump)?.[0];
  return tracked === undefined ? undefined : new Set(tracked.match(/\b0x[\da-f]+\b/g));
}
