import type { Socket, SocketHandlers } from '../harness/env.js';
import type { Jitter } from './jitter.js';
import type { Process } from './process.js';
import type { Scheduler } from './scheduler.js';

/** A writer is told to wait when its peer has this much unread. */
export const WINDOW_BYTES = 128 * 1024;
const SPLIT_CHANCE = 0.02;
const QUESTIONS = { split: 1, splitAt: 2, resetLosesData: 3 };

/** A bug of the harness must crash the harness, and not be taken for a crash of the node whose write it was handling. */
function handOver(handlers: SocketHandlers, bytes: Buffer): void {
  try {
    handlers.data(bytes);
  } catch (error) {
    queueMicrotask(() => {
      throw error;
    });
  }
}

/**
 * One end of a stream of bytes, which arrive in order but not always in the pieces in which they were written.
 *
 * Every link has two hops, with the proxy between them. All of its latency lies on the hop into a node: what a node
 * writes, the harness gets at once. That halves the events of a run.
 */
export class VirtualSocket implements Socket {
  peer!: VirtualSocket;
  private handlers: SocketHandlers | undefined;
  private inbox: Buffer[] = [];
  private unreadBytes = 0;
  private isPaused = false;
  private isClosed = false;
  private deliveryIsDue = false;
  private awaitsDrain = false;

  /** The harness's ends have no process. */
  constructor(
    private readonly scheduler: Scheduler,
    private readonly jitter: Jitter,
    private readonly process: Process | undefined,
  ) {
    process?.resources.add(this);
  }

  read(handlers: SocketHandlers): void {
    this.handlers = handlers;
    this.deliverSoon();
  }

  write(bytes: Buffer): boolean {
    const { peer } = this;
    if (this.isClosed || peer.isClosed) return true;
    if (this.process && !peer.process && peer.handlers && !peer.isPaused && peer.unreadBytes === 0) {
      handOver(peer.handlers, bytes);
      return true;
    }
    peer.inbox.push(bytes);
    peer.unreadBytes += bytes.length;
    peer.deliverSoon();
    this.awaitsDrain = peer.unreadBytes > WINDOW_BYTES;
    return !this.awaitsDrain;
  }

  setPaused(paused: boolean): void {
    this.isPaused = paused;
    this.deliverSoon();
  }

  end(): void {
    this.close();
  }

  /** A reset can overtake what the peer has not read yet. */
  reset(): void {
    if (!this.isClosed && this.jitter.fraction(QUESTIONS.resetLosesData) < 0.5) this.peer.discardUnread();
    this.close();
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.process?.resources.delete(this);
    this.discardUnread();
    this.peer.deliverSoon();
  }

  private discardUnread(): void {
    this.inbox = [];
    this.unreadBytes = 0;
  }

  private get isReading(): boolean {
    return this.handlers !== undefined && !this.isPaused && !this.isClosed;
  }

  private deliverSoon(): void {
    if (this.deliveryIsDue || !this.isReading || (this.unreadBytes === 0 && !this.peer.isClosed)) return;
    this.deliveryIsDue = true;
    this.scheduler.set(this.jitter.delayMs(), this.deliver, this.process);
  }

  private readonly deliver = (): void => {
    this.deliveryIsDue = false;
    if (!this.isReading) return;
    const { peer } = this;
    if (this.unreadBytes > 0) {
      const bytes = this.takeArrived();
      if (peer.awaitsDrain) {
        peer.awaitsDrain = false;
        this.scheduler.set(this.jitter.delayMs(), () => peer.isClosed || peer.handlers?.drain?.(), peer.process);
      }
      this.handlers?.data(bytes);
      this.deliverSoon();
    } else if (peer.isClosed) {
      this.close();
      this.handlers?.close();
    }
  };

  private takeArrived(): Buffer {
    const { inbox, jitter } = this;
    const bytes = inbox.length === 1 ? (inbox.pop() as Buffer) : Buffer.concat(inbox.splice(0));
    this.unreadBytes = 0;
    if (jitter.fraction(QUESTIONS.split) >= SPLIT_CHANCE) return bytes;
    const arrived = 1 + Math.floor(jitter.fraction(QUESTIONS.splitAt) * bytes.length);
    this.unreadBytes = bytes.length - arrived;
    if (this.unreadBytes > 0) inbox.push(bytes.subarray(arrived));
    return bytes.subarray(0, arrived);
  }
}
