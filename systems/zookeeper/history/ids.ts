import type { Id } from '../../../history/ids.js';

/** The owner of a znode that is not ephemeral. */
export const NO_ID: Id = '0x0';

/** A zxid comes many times running: in a proposal, its ACKs, its commits, and the Stat and header of each reply. */
const last = { value: 0n, id: NO_ID };

export function formatId(value: bigint): Id {
  if (value === 0n) return NO_ID;
  if (value !== last.value) {
    last.value = value;
    last.id = `0x${BigInt.asUintN(64, value).toString(16)}`;
  }
  return last.id;
}

/** The signed value that goes on the wire. */
export function parseId(id: Id): bigint {
  return BigInt.asIntN(64, BigInt(id));
}

export function compareZxids(a: Id, b: Id): number {
  return a.length - b.length || (a < b ? -1 : a > b ? 1 : 0);
}

export function epochOf(zxid: Id): number {
  return zxid.length > 10 ? Number.parseInt(zxid.slice(2, -8), 16) : 0;
}
