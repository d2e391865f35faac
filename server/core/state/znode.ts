import type { Acl, Stat } from '../../../protocol/records.js';
import type { Data } from './transaction.js';

export interface Znode {
  path: string;
  data: Data;
  acl: Acl[];
  /** 0 for a persistent znode, a session's id for an ephemeral one; `CONTAINER` or `ttlOwner`, below 0, for the rest. */
  owner: bigint;
  czxid: bigint;
  mzxid: bigint;
  pzxid: bigint;
  ctime: number;
  mtime: number;
  version: number;
  aversion: number;
  /** How many children it has ever had, which is also the next sequence number. */
  creates: number;
  /** Names. Most znodes never have any, and are spared the set. */
  children: Set<string> | undefined;
}

export const CONTAINER = -(2n ** 63n);
export const MAX_TTL_MS = 2 ** 40 - 1;
const TTL_BASE = -(2n ** 56n);

export const ttlOwner = (ttlMs: number): bigint => TTL_BASE + BigInt(ttlMs);
export const ttlOf = (owner: bigint): number => Number(owner - TTL_BASE);

export function newZnode(path: string, data: Data, acl: Acl[], owner: bigint, zxid: bigint, time: number): Znode {
  return {
    path,
    data,
    acl,
    owner: owner === 0n ? 0n : owner, // Saves memory: all znodes share the literal, while each decoded zero is an object.
    czxid: zxid,
    mzxid: zxid,
    pzxid: zxid,
    ctime: time,
    mtime: time,
    version: 0,
    aversion: 0,
    creates: 0,
    children: undefined,
  };
}

export function statOf(node: Znode): Stat {
  const numChildren = node.children?.size ?? 0;
  return {
    czxid: node.czxid,
    mzxid: node.mzxid,
    ctime: node.ctime,
    mtime: node.mtime,
    version: node.version,
    cversion: 2 * node.creates - numChildren,
    aversion: node.aversion,
    ephemeralOwner: node.owner > 0n ? node.owner : 0n,
    dataLength: node.data?.length ?? 0,
    numChildren,
    pzxid: node.pzxid,
  };
}
