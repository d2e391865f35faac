import { ERRORS, OPCODES } from '../../protocol/codes.js';
import { refuse } from '../core/replication/preparer.js';
import type { Transaction } from '../core/state/transaction.js';
import { type Defect, LenientReplica } from './defect.js';

/** OpenSAF allowed 6, and had longer timeouts all round. */
const MOST_SECONDS_BEHIND = 1;
const TRY_AGAIN = refuse(ERRORS.OperationTimeout);

class SelfPacingReplica extends LenientReplica {
  /** For each transaction that is not durable yet, the second in which it was handed to the disk. */
  private readonly waitingSince: number[] = [];

  override append(transaction: Transaction): void {
    super.append(transaction);
    this.waitingSince.push(this.second());
    this.storage.flushed().then(() => this.waitingSince.shift());
  }

  protected override apply(transaction: Transaction): void {
    const isBehind = this.second() - (this.waitingSince[0] ?? Infinity) > MOST_SECONDS_BEHIND;
    const refuses = isBehind && transaction.type === OPCODES.multi;
    super.apply(refuses ? { ...transaction, type: OPCODES.error, changes: [TRY_AGAIN] } : transaction);
  }

  private second(): number {
    return Math.floor(this.context.host.wallTime() / 1000);
  }
}

export const localClockCommit: Defect = {
  name: 'local-clock-commit',
  summary: 'a replica whose disk is behind decides by its own clock whether to apply a multi (as OpenSAF ticket 535)',
  parts: { Replica: SelfPacingReplica },
};
