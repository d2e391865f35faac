import type { Address } from './host.js';

export interface Member {
  quorum: Address;
  election: Address;
}

export interface Config {
  id: number;
  /** The other members, by id. */
  peers: Map<number, Member>;
  /** It has no peers, and was not asked to be a quorum of one. */
  isStandalone: boolean;
  /** For `conf`. It is set again once the server listens, since 0 asks for any port. */
  clientPort: number;
  dataFolder: string;
  logFolder: string;
  tickMs: number;
  /** How long a leader and a follower may take to find each other and catch up. */
  initLimitMs: number;
  /** How long either may then be silent. */
  syncLimitMs: number;
  minSessionMs: number;
  maxSessionMs: number;
  /** 0 for no limit. */
  maxConnectionsPerAddress: number;
  /** At most this many transactions lie between two snapshots. */
  snapCount: number;
  snapshotsKept: number;
  forceSync: boolean;
  /** How often the leader removes spent container and TTL nodes. */
  reapIntervalMs: number;
  /** The four-letter commands that are answered; `*` stands for all. */
  allowedCommands: string[];
}

export function majorityOf({ peers }: Config): number {
  return Math.floor((peers.size + 1) / 2) + 1;
}
