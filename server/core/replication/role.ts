// What a leader and a follower have in common, and what they say to each other beyond ZooKeeper's layouts.
import type { Codec } from '../../../protocol/jute.js';
import type { Submission } from './writes.js';

/** A client's claim to a session. */
export interface Claim {
  sessionId: bigint;
  password: string;
}

/** The way to the leader, for those who serve clients. */
export interface Upstream {
  submit(submission: Submission): void;
  /** Calls back when this replica holds every write that was answered, anywhere, before the call. */
  sync(done: () => void): void;
  /** Moves a session here. Calls back when this replica holds all of the session's earlier writes. */
  resume(claim: Claim, done: (isValid: boolean) => void): void;
}

/** A server's part in one epoch. */
export interface Role extends Upstream {
  start(): void;
  /** Called twice a tick. */
  beat(): void;
  /** Lets go of its connections. It makes no more calls after this. */
  stop(): void;
  /** Lines for `mntr`. */
  metrics(): Record<string, number>;
}

/** How a role tells the server of its progress. */
export interface RoleEvents {
  serve(): void;
  /** The server stops the role, and looks for a leader again. */
  giveUp(reason: string): void;
  /** The sessions whose clients have been heard from since the last call. */
  takeHeardSessions(): bigint[];
}

/** A follower's REVALIDATE. `ticket` is the number by which it will know the answer. */
export const claimCodec: Codec<Claim & { ticket: number }> = {
  read: (reader) => ({ sessionId: reader.long(), ticket: reader.int(), password: reader.binary() ?? '' }),
  write: (writer, { sessionId, ticket, password }) => writer.long(sessionId).int(ticket).binary(password),
};

/** The leader's REVALIDATE or SYNC. */
export const answerCodec: Codec<{ sessionId: bigint; ticket: number; isValid: boolean }> = {
  read: (reader) => ({ sessionId: reader.long(), ticket: reader.int(), isValid: reader.bool() }),
  write: (writer, { sessionId, ticket, isValid }) => writer.long(sessionId).int(ticket).bool(isValid),
};

/** An ACKEPOCH holds the follower's current epoch, or this if it had accepted the leader's epoch before. */
export const EPOCH_WAS_TAKEN = -1;
