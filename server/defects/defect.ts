import { Replica } from '../core/replication/replica.js';
import type { Parts } from '../core/server.js';

/** A mistake that a server could really have, made by overriding some of the correct server's parts. */
export interface Defect {
  name: string;
  summary: string;
  parts: Partial<Parts>;
}

/**
 * The correct server stops when a transaction does not fit its data, which would give many defects away at once. Like
 * ZooKeeper, one with a defect skips the change and goes on.
 */
export class LenientReplica extends Replica {
  protected override misfit(): void {}
}
