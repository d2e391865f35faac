// Many connections, and calls in both directions, over one stream of bytes. Both of its ends run this code.
import type { Socket, SocketHandlers } from '../../../harness/env.js';

/** A frame is the length of its body, one of these, the id of a connection or a call, and the body. */
const FRAME = { data: 0, taken: 1, end: 2, reset: 3, call: 4, reply: 5 } as const;
const HEADER_BYTES = 9;
/** A writer is asked to wait once this much of one connection has not been taken, so a stalled one stalls no other. */
const WINDOW_BYTES = 256 * 1024;
const NO_BYTES = Buffer.alloc(0);

/** What one end can be asked. Arguments and results travel as JSON. */
export type Calls = Record<string, (...args: never[]) => unknown>;

/** One connection through a tunnel. */
export class Channel implements Socket {
  /** Whether the other end broke it, and did not just close it. */
  wasReset = false;
  private handlers?: SocketHandlers;
  private readonly inbox: Buffer[] = [];
  private isPaused = false;
  private isClosed = false;
  private peerHasClosed = false;
  private bytesOnTheirWay = 0;
  private bytesTaken = 0;

  constructor(
    private readonly send: (type: number, body?: Buffer) => void,
    private readonly forget: () => void,
  ) {}

  read(handlers: SocketHandlers): void {
    this.handlers = handlers;
    queueMicrotask(() => this.deliver());
  }

  write(bytes: Buffer): boolean {
    if (this.isClosed || this.peerHasClosed) return true;
    this.send(FRAME.data, bytes);
    this.bytesOnTheirWay += bytes.length;
    return this.bytesOnTheirWay < WINDOW_BYTES;
  }

  setPaused(paused: boolean): void {
    this.isPaused = paused;
    if (!paused) queueMicrotask(() => this.deliver());
  }

  end(): void {
    this.close(FRAME.end);
  }

  reset(): void {
    this.close(FRAME.reset);
  }

  /** The reader gets these at the next `deliver`. */
  queue(bytes: Buffer): void {
    this.inbox.push(bytes);
  }

  receive(type: number, body: Buffer): void {
    if (type === FRAME.taken) {
      const wasFull = this.bytesOnTheirWay >= WINDOW_BYTES;
      this.bytesOnTheirWay -= Number(body.toString());
      if (wasFull && this.bytesOnTheirWay < WINDOW_BYTES) this.handlers?.drain?.();
    } else {
      this.peerHasClosed = true;
      this.wasReset = type === FRAME.reset;
      this.forget();
    }
    this.deliver();
  }

  private close(type: number): void {
    if (!this.isClosed && !this.peerHasClosed) this.send(type);
    this.isClosed = true;
    this.forget();
  }

  deliver(): void {
    const { handlers, inbox } = this;
    if (!handlers) return;
    if (inbox.length > 0 && !this.isPaused && !this.isClosed) {
      const bytes = inbox.length === 1 ? (inbox.pop() as Buffer) : Buffer.concat(inbox.splice(0));
      this.bytesTaken += bytes.length;
      handlers.data(bytes);
    }
    if (this.isClosed) return;
    if (this.bytesTaken >= WINDOW_BYTES / 4) {
      this.send(FRAME.taken, Buffer.from(`${this.bytesTaken}`));
      this.bytesTaken = 0;
    }
    // A reset must not wait for a reader that may never go on.
    if (!this.peerHasClosed || (inbox.length > 0 && !this.wasReset)) return;
    this.isClosed = true;
    handlers.close();
  }
}

/**
 * Frames are handled in the order in which they were sent, except that data which arrive together reach each reader in
 * one piece. They never pass a frame of another kind.
 */
export class Tunnel<Theirs extends Calls> {
  /** Called before anything leaves. What it gives goes ahead of all that waits. */
  urgentCalls: () => [name: string, ...args: unknown[]][] = () => [];
  private readonly channels = new Map<number, Channel>();
  private readonly pending = new Map<number, { resolve(value: unknown): void; reject(error: unknown): void }>();
  private lastCall = 0;
  private outbox: Buffer[] = [];
  private unread: Buffer = NO_BYTES;
  private failure?: Error;
  private readonly undelivered = new Set<Channel>();

  /** `soon` says when the frames that wait are written, all in one piece. */
  constructor(
    private readonly write: (bytes: Buffer) => void,
    private readonly ours: Calls,
    private readonly soon: (flush: () => void) => void = setImmediate,
  ) {}

  /** Both ends must open it by the same id before they use it. */
  open(id: number): Channel {
    const channel = new Channel(
      (type, body) => this.send(type, id, body),
      () => this.channels.delete(id),
    );
    this.channels.set(id, channel);
    if (this.failure) channel.receive(FRAME.reset, NO_BYTES);
    return channel;
  }

  call<Name extends keyof Theirs>(
    name: Name,
    ...args: Parameters<Theirs[Name]>
  ): Promise<Awaited<ReturnType<Theirs[Name]>>> {
    if (this.failure) return Promise.reject(this.failure);
    const id = ++this.lastCall;
    this.send(FRAME.call, id, jsonOf([name, ...args]));
    return new Promise((resolve, reject) => this.pending.set(id, { resolve, reject }));
  }

  /** A call with no reply. If it throws there, it throws out of that end's `receive`. */
  tell<Name extends keyof Theirs>(name: Name, ...args: Parameters<Theirs[Name]>): void {
    this.send(FRAME.call, 0, jsonOf([name, ...args]));
  }

  receive(bytes: Buffer): void {
    let rest = this.unread.length > 0 ? Buffer.concat([this.unread, bytes]) : bytes;
    while (rest.length >= HEADER_BYTES && rest.length >= HEADER_BYTES + rest.readUInt32BE(0)) {
      const end = HEADER_BYTES + rest.readUInt32BE(0);
      this.handle(rest.readUInt8(4), rest.readUInt32BE(5), rest.subarray(HEADER_BYTES, end));
      rest = rest.subarray(end);
    }
    this.unread = rest;
    this.deliver();
  }

  /** The stream has ended: every connection breaks, and every call fails. */
  fail(failure: Error): void {
    this.failure = failure;
    for (const channel of this.channels.values()) channel.receive(FRAME.reset, NO_BYTES);
    for (const { reject } of this.pending.values()) reject(failure);
    this.pending.clear();
  }

  flush(): void {
    const urgent = this.urgentCalls().flatMap((call) => frameOf(FRAME.call, 0, jsonOf(call)));
    const frames = urgent.concat(this.outbox);
    this.outbox = [];
    if (frames.length === 0 || this.failure) return;
    this.write(Buffer.concat(frames));
  }

  private send(type: number, id: number, body: Buffer = NO_BYTES): void {
    if (this.outbox.length === 0) this.soon(() => this.flush());
    this.outbox.push(...frameOf(type, id, body));
  }

  private deliver(): void {
    for (const channel of this.undelivered) {
      this.undelivered.delete(channel);
      channel.deliver();
    }
  }

  private handle(type: number, id: number, body: Buffer): void {
    if (type === FRAME.data) {
      const channel = this.channels.get(id);
      channel?.queue(body);
      if (channel) this.undelivered.add(channel);
      return;
    }
    this.deliver();
    if (type === FRAME.call) {
      const [name, ...args] = JSON.parse(body.toString()) as [string, ...never[]];
      const run = (): unknown => (this.ours[name] as Calls[string])(...args);
      if (id === 0) return void run();
      void new Promise((resolve) => resolve(run()))
        .then(
          (value) => ({ value }),
          ({ message, code }: NodeJS.ErrnoException) => ({ error: { message, code } }),
        )
        .then((reply) => this.send(FRAME.reply, id, jsonOf(reply)));
    } else if (type === FRAME.reply) {
      const { value, error } = JSON.parse(body.toString()) as { value?: unknown; error?: object };
      if (error) this.pending.get(id)?.reject(Object.assign(new Error(), error));
      else this.pending.get(id)?.resolve(value);
      this.pending.delete(id);
    } else this.channels.get(id)?.receive(type, body);
  }
}

function jsonOf(value: unknown): Buffer {
  return Buffer.from(JSON.stringify(value));
}

function frameOf(type: number, id: number, body: Buffer): Buffer[] {
  const header = Buffer.allocUnsafe(HEADER_BYTES);
  header.writeUInt32BE(body.length, 0);
  header.writeUInt8(type, 4);
  header.writeUInt32BE(id, 5);
  return [header, body];
}

/** Passes bytes, back pressure and the close between a connection of the tunnel and a real one. */
export function splice(channel: Channel, socket: Socket): void {
  channel.read({
    data: (bytes) => socket.write(bytes) || channel.setPaused(true),
    drain: () => socket.setPaused(false),
    close: () => (channel.wasReset ? socket.reset() : socket.end()),
  });
  socket.read({
    data: (bytes) => channel.write(bytes) || socket.setPaused(true),
    drain: () => channel.setPaused(false),
    close: () => channel.end(),
  });
}
