import type { Socket, SocketHandlers } from '../../harness/env.js';

/** One end of a connection in memory. Like a real socket, it never calls a handler from inside `write`. */
class MemorySocket implements Socket {
  peer!: MemorySocket;
  private handlers?: SocketHandlers;
  private inbox: Buffer[] = [];
  private isPaused = false;
  private isScheduled = false;
  private isClosed = false;

  read(handlers: SocketHandlers): void {
    this.handlers = handlers;
    this.schedule();
  }

  write(bytes: Buffer): boolean {
    if (this.isClosed || this.peer.isClosed) return true;
    this.peer.inbox.push(bytes);
    this.peer.schedule();
    return true;
  }

  setPaused(paused: boolean): void {
    this.isPaused = paused;
    this.schedule();
  }

  end(): void {
    this.isClosed = true;
    this.peer.schedule();
  }

  reset(): void {
    this.end();
  }

  private schedule(): void {
    if (this.isScheduled) return;
    this.isScheduled = true;
    void Promise.resolve().then(() => this.deliver());
  }

  private deliver(): void {
    this.isScheduled = false;
    if (!this.handlers || this.isPaused || this.isClosed) return;
    const { inbox } = this;
    this.inbox = [];
    if (inbox.length > 0) this.handlers.data(inbox.length === 1 ? (inbox[0] as Buffer) : Buffer.concat(inbox));
    if (this.peer.isClosed && !this.isClosed) {
      this.isClosed = true;
      this.handlers.close();
    }
  }
}

/** Joins our own clients to the proxy without a trip through the kernel. */
export function socketPair(): [Socket, Socket] {
  const [one, other] = [new MemorySocket(), new MemorySocket()];
  one.peer = other;
  other.peer = one;
  return [one, other];
}
