import { ERRORS, OPCODES } from '../../../protocol/codes.js';
import { Writer } from '../../../protocol/jute.js';
import { firstZxidOf } from '../../../protocol/quorum.js';
import type { Context } from '../context.js';
import { hex } from '../hex.js';
import type { Database } from '../state/database.js';
import { type Change, makeTransaction, NO_ORIGIN, type Transaction } from '../state/transaction.js';
import { type Preparer, refuse } from './preparer.js';
import type { SessionTracker } from './session-tracker.js';
import type { Submission } from './writes.js';

/** An epoch has 2^32 zxids. The margin is for what is proposed before the leader next looks. */
const ZXIDS_TO_USE = 2n ** 32n - 2n ** 28n;
/** So that a mass of spent znodes does not crowd out clients. */
const MAX_REAPED_AT_ONCE = 10_000;

/** Makes the transactions of one epoch: from clients' writes, and from the passing of time. */
export class Sequencer {
  readonly sessions: SessionTracker;
  private readonly preparer: Preparer;
  private readonly writer = new Writer(64 * 1024);
  private lastZxid: bigint;
  private lastBeatAt: number;
  private lastReapAt: number;

  constructor(
    private readonly context: Context<SequencerParts>,
    database: Database,
    private readonly epoch: number,
    private readonly propose: (transaction: Transaction) => void,
  ) {
    this.sessions = new context.parts.SessionTracker(context, database.sessions);
    this.preparer = new context.parts.Preparer(database);
    this.lastZxid = firstZxidOf(epoch);
    this.lastBeatAt = this.lastReapAt = context.host.now();
  }

  get isExhausted(): boolean {
    return this.lastZxid - firstZxidOf(this.epoch) > ZXIDS_TO_USE;
  }

  submit(submission: Submission, origin: number): void {
    const { sessionId, xid, write } = submission;
    const refusal = this.refusal(submission, origin);
    const changes = refusal === ERRORS.Ok ? this.preparer.prepare(submission) : [refuse(refusal)];
    const isRefused = refusal !== ERRORS.Ok || (write.op !== 'multi' && changes[0]?.op === 'error');
    this.issue(isRefused ? OPCODES.error : OPCODES[write.op], changes, origin, sessionId, xid);
  }

  /** Expires sessions and removes spent znodes. */
  beat(): void {
    const { host, config } = this.context;
    const now = host.now();
    if (now - this.lastBeatAt > config.tickMs) this.sessions.excuse(now - this.lastBeatAt - config.tickMs / 2);
    this.lastBeatAt = now;
    for (const sessionId of this.sessions.overdue()) {
      host.log(`Session ${hex(sessionId)} has expired.`);
      this.issue(OPCODES.closeSession, [this.preparer.closeSession(sessionId)], NO_ORIGIN, sessionId);
    }
    if (now - this.lastReapAt < config.reapIntervalMs) return;
    this.lastReapAt = now;
    for (const path of this.preparer.spentPaths(host.wallTime()).slice(0, MAX_REAPED_AT_ONCE)) {
      this.issue(OPCODES.deleteContainer, [this.preparer.remove(path)], NO_ORIGIN);
    }
  }

  /** Everything up to `zxid` is in the database now. */
  applied(zxid: bigint): void {
    this.preparer.drafts.retire(zxid);
  }

  private refusal({ sessionId, write }: Submission, origin: number): number {
    if (write.op === 'createSession') return this.sessions.has(sessionId) ? ERRORS.SessionMoved : ERRORS.Ok;
    const refusal = this.sessions.refusal(sessionId, origin);
    // As in ZooKeeper, a close counts from any of a session's connections.
    return refusal === ERRORS.SessionMoved && write.op === 'closeSession' ? ERRORS.Ok : refusal;
  }

  private issue(type: number, changes: Change[], origin: number, sessionId = 0n, xid = 0): void {
    const header = { sessionId, xid, zxid: ++this.lastZxid, time: this.context.host.wallTime(), type };
    const transaction = makeTransaction(this.writer, header, origin, changes);
    this.preparer.drafts.proposeStaged(header.zxid);
    this.sessions.proposed(transaction);
    this.propose(transaction);
  }
}

export interface SequencerParts {
  SessionTracker: typeof SessionTracker;
  Preparer: typeof Preparer;
}
