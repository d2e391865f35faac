import { ProtocolError, Writer } from '../../protocol/jute.js';
import type { Host, Socket } from './host.js';

/** A peer that leaves this much unread is dropped. */
export const MAX_BACKLOG = 64 * 2 ** 20;
/** Output is sent at once when it reaches this size, and otherwise when the waiting input has been handled. */
const BATCH_SIZE = 64 * 1024;

export interface ChannelHandlers {
  /** A ProtocolError from here closes the channel. */
  data(bytes: Buffer): void;
  /** Called once, whoever closed it. */
  closed(reason: string): void;
  /** It is no longer congested. */
  drained?(): void;
}

/** A socket whose output is batched and bounded. */
export class Channel {
  isClosed = false;
  /** The peer is not keeping up, so whoever can wait with more output should. */
  isCongested = false;
  private readonly writer = new Writer(8192);
  private readonly backlog: Buffer[] = [];
  private backlogSize = 0;
  private flushIsDue = false;
  private isPaused = false;

  constructor(
    private readonly host: Host,
    private readonly socket: Socket,
    private readonly handlers: ChannelHandlers,
  ) {
    socket.read({
      data: (bytes) => this.guard(() => handlers.data(bytes)),
      close: () => this.finish('the connection was closed'),
      drain: () => this.drain(),
    });
  }

  /** Where to write the next message. Ask again for each one. */
  output(): Writer {
    if (this.writer.length >= BATCH_SIZE) this.flush();
    if (!this.flushIsDue) {
      this.flushIsDue = true;
      this.host.defer(this.flushWhenDue);
    }
    return this.writer;
  }

  /** Runs work on this channel's input, so that malformed input costs this channel alone. */
  guard(work: () => void): void {
    if (this.isClosed) return;
    try {
      work();
    } catch (error) {
      if (!(error instanceof ProtocolError)) throw error;
      this.host.log(`Closing a connection that sent ${error.message}.`);
      this.reset(`it sent ${error.message}`);
    }
  }

  setPaused(paused: boolean): void {
    if (paused === this.isPaused || this.isClosed) return;
    this.isPaused = paused;
    this.socket.setPaused(paused);
  }

  /** Closes after what was written. */
  end(reason: string): void {
    if (this.isClosed) return;
    this.flush();
    for (const bytes of this.backlog) this.socket.write(bytes);
    this.socket.end();
    this.finish(reason);
  }

  reset(reason: string): void {
    if (this.isClosed) return;
    this.socket.reset();
    this.finish(reason);
  }

  private readonly flushWhenDue = (): void => {
    this.flushIsDue = false;
    this.flush();
    if (this.backlogSize > MAX_BACKLOG) this.reset('it does not read what it is sent');
  };

  private flush(): void {
    if (this.writer.length === 0) return;
    const bytes = this.writer.take();
    // Past the limit the channel is as good as closed; closing it here would surprise whoever is writing.
    if (this.isClosed || this.backlogSize > MAX_BACKLOG) return;
    if (this.isCongested) {
      this.backlog.push(bytes);
      this.backlogSize += bytes.length;
    } else {
      this.isCongested = !this.socket.write(bytes);
    }
  }

  private drain(): void {
    if (this.isClosed || this.backlogSize > MAX_BACKLOG) return;
    for (let bytes = this.backlog.shift(); bytes; bytes = this.backlog.shift()) {
      this.backlogSize -= bytes.length;
      if (!this.socket.write(bytes)) return;
    }
    this.isCongested = false;
    this.handlers.drained?.();
  }

  private finish(reason: string): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.backlog.length = 0;
    this.handlers.closed(reason);
  }
}
