import { ERRORS } from '../../../protocol/codes.js';
import type { Context } from '../context.js';
import type { Session } from '../state/database.js';
import type { Transaction } from '../state/transaction.js';
import type { Claim } from './role.js';

export interface TrackedSession extends Session {
  deadline: number;
  /** The server that its client last connected to in this epoch. */
  server: number | undefined;
  /** Its close has been proposed, so nothing more of its own may be. */
  isClosing: boolean;
  lastProposed: bigint;
}

/** The leader's view of sessions, which runs ahead of the database: it changes when a transaction is proposed. */
export class SessionTracker {
  protected readonly sessions = new Map<bigint, TrackedSession>();

  /** A new leader gives every session its whole timeout. */
  constructor(
    protected readonly context: Context,
    committed: Map<bigint, Session>,
  ) {
    for (const [id, session] of committed) this.track(id, session, undefined);
  }

  has(id: bigint): boolean {
    return this.sessions.has(id);
  }

  /** Why a session may not write through this server, as an error code; 0 if it may. */
  refusal(id: bigint, server: number): number {
    const session = this.sessions.get(id);
    if (!session || session.isClosing) return ERRORS.SessionExpired;
    return session.server === server ? ERRORS.Ok : ERRORS.SessionMoved;
  }

  proposed({ sessionId, changes: [change], origin, zxid }: Transaction): void {
    if (change?.op === 'createSession') this.track(sessionId, change, origin);
    const session = this.sessions.get(sessionId);
    if (!session) return;
    session.lastProposed = zxid;
    if (change?.op === 'closeSession') session.isClosing = true;
  }

  committed({ sessionId, changes }: Transaction): void {
    if (changes[0]?.op === 'closeSession') this.sessions.delete(sessionId);
  }

  /** Gives the session if the claim is good. */
  move({ sessionId, password }: Claim, server: number): TrackedSession | undefined {
    const session = this.sessions.get(sessionId);
    if (!session || session.isClosing || session.password !== password) return undefined;
    session.server = server;
    this.touch(sessionId);
    return session;
  }

  touch(id: bigint): void {
    const session = this.sessions.get(id);
    if (session) session.deadline = this.now() + session.timeoutMs;
  }

  /** Time in which the leader did not run is not held against clients, since it could not hear them. */
  excuse(ms: number): void {
    const now = this.now();
    for (const session of this.sessions.values()) {
      session.deadline = Math.min(session.deadline + ms, now + session.timeoutMs);
    }
  }

  overdue(): bigint[] {
    const now = this.now();
    const ids: bigint[] = [];
    for (const [id, { isClosing, deadline }] of this.sessions) if (!isClosing && deadline < now) ids.push(id);
    return ids;
  }

  protected now(): number {
    return this.context.host.now();
  }

  protected track(id: bigint, { timeoutMs, password }: Session, server: number | undefined): void {
    const deadline = this.now() + timeoutMs;
    this.sessions.set(id, { timeoutMs, password, deadline, server, isClosing: false, lastProposed: 0n });
  }
}
