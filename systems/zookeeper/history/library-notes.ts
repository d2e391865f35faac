// What a run records of a client library. A contender is one process of our program, with one client of that library.

import type { Id } from '../../../history/ids.js';

export type LockKind = 'mutex' | 'read' | 'write';

export interface Claim {
  path: string;
  kind: LockKind | 'leader';
}

/** The number of a znode's children, and a hash of their names and data. */
export interface Listing {
  size: number;
  sha256: string;
}

/** What a contender believed at some moment between `askedAt` and the time of the note. */
export interface ContenderStatus {
  copy: number;
  askedAt: number;
  /** The session on which it had just passed a request through the quorum. Without one, it was not connected. */
  session?: Id;
  holds: Claim[];
  /** The elections that it stands in, and the locks whose acquire or release has not returned. */
  wants: Claim[];
  cache?: Listing;
  /** How often the library has said that a session had expired, when it had never had one. */
  phantomExpiries?: number;
}

/** How long a connected contender has to learn that it no longer holds something. */
export const LEARNING_MS = 2000;

/** How long connected contenders may take to make progress. A dead holder's session must expire first. */
export const progressPatienceMs = (sessionMs: number): number => 2 * sessionMs + LEARNING_MS;

/** How long a contender may take to reach an ensemble that serves. */
export const reconnectPatienceMs = (sessionMs: number): number => 2 * progressPatienceMs(sessionMs);

declare module '../../../history/notes.js' {
  interface Notes {
    contender: ContenderStatus;
    /** It got the read lock while it held the write lock. Statuses are samples, and can miss so short a state. */
    downgrade: { copy: number; path: string };
    /** A write that was guarded by a lock's znode, whose `czxid` is the token. It gave the guarded znode this version. */
    'fenced-write': { copy: number; path: string; token: Id; version: number };
    /**
     * All is healed, and from now on each lock is released as soon as it is held. `successes` says how often each
     * command has worked, by its verb and path. With `resign`, the contenders leave the elections too.
     */
    contest: { stage: 'settle'; sessionMs: number; successes: Record<string, number> } | { stage: 'resign' };
    /** What the caches should hold, as our own client read it. */
    'cached-tree': Listing;
    /** The znodes under the paths of the locks and elections. */
    'lock-znodes': { znodes: { path: string; owner: Id }[] };
  }
}
