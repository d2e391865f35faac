// TLS over our own sockets, which may be ends of a tunnel and not of this machine's network.
import { Duplex } from 'node:stream';
import { type ConnectionOptions, connect, createSecureContext, type SecureContextOptions, TLSSocket } from 'node:tls';
import type { Socket, SocketHandlers } from '../harness/env.js';
import type { Entry, Interception } from '../harness/net.js';

/** A TLS record of the handshake opens with this byte. */
const HANDSHAKE = 0x16;

/** A connection on which a stream is laid, now or later. Until then it keeps what is written. */
class LayeredSocket implements Socket {
  /** The connection's own bytes. */
  readonly below: Duplex;
  private above?: Duplex;
  private handlers?: SocketHandlers;
  private readonly unsent: Buffer[] = [];
  private onDrain?: () => void;
  private isPaused = false;
  private isEnding = false;
  private isClosed = false;

  constructor(
    private readonly raw: Socket,
    onBytes?: (bytes: Buffer) => void,
  ) {
    const drained = (): void => {
      const { onDrain } = this;
      this.onDrain = undefined;
      onDrain?.();
    };
    this.below = new Duplex({
      read: () => raw.setPaused(false),
      write: (bytes, _, done) => {
        if (raw.write(bytes)) done();
        else this.onDrain = done;
      },
      final: (done) => done(void raw.end()),
      destroy: (_, done) => done(void raw.end()),
    });
    raw.read({
      data: (bytes) => {
        if (!this.below.push(bytes)) raw.setPaused(true);
        onBytes?.(bytes);
      },
      drain: drained,
      close: () => {
        this.below.push(null);
        drained();
        if (!this.above) this.closed();
      },
    });
  }

  /** From now on its bytes are those of this stream: `below` itself, or TLS over that. */
  use(above: Duplex): void {
    this.above = above;
    // Every error is followed by a close, which is all that a reader needs to know.
    above.on('error', () => {});
    for (const event of ['end', 'close']) above.on(event, () => this.closed());
    above.on('drain', () => this.handlers?.drain?.());
    above.pause().on('data', (bytes) => this.isEnding || this.handlers?.data(bytes));
    for (const bytes of this.unsent.splice(0)) above.write(bytes);
    if (this.isEnding) above.end();
    this.flow();
  }

  read(handlers: SocketHandlers): void {
    this.handlers = handlers;
    if (this.isClosed) queueMicrotask(() => this.isEnding || handlers.close());
    this.flow();
  }

  write(bytes: Buffer): boolean {
    if (!this.above) this.unsent.push(bytes);
    return !this.above?.writable || this.above.write(bytes);
  }

  setPaused(paused: boolean): void {
    this.isPaused = paused;
    this.flow();
  }

  end(): void {
    this.isEnding = true;
    this.flow();
    if (this.above) this.above.end();
    else if (this.unsent.length === 0) this.raw.end();
  }

  reset(): void {
    this.isEnding = true;
    this.raw.reset();
    this.above?.destroy();
  }

  private flow(): void {
    if (this.isEnding || (this.handlers && !this.isPaused)) this.above?.resume();
    else this.above?.pause();
  }

  private closed(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.raw.end();
    this.above?.destroy();
    if (!this.isEnding) this.handlers?.close();
  }
}

/**
 * Makes a client's handshakes with one server. Nothing is sent if its certificate does not pass. Sessions are resumed,
 * since workloads and probes connect far more often than real clients do, and would spend the server's time on that.
 */
export function tlsEntry(options: ConnectionOptions, onError: (error: Error) => void = () => {}): Entry {
  let session: Buffer | undefined;
  return (raw) => {
    const socket = new LayeredSocket(raw);
    const stream = connect({ ...options, session, socket: socket.below, rejectUnauthorized: true });
    stream.on('error', onError).on('session', (ticket) => {
      session = ticket;
    });
    socket.use(stream);
    return socket;
  };
}

/**
 * Goes on to the other node in the way that the dialler chose, with TLS or without, so that two nodes which disagree on
 * that fail as they would with no proxy. The dialler's handshake waits for the other's, as a silent peer makes it wait.
 */
export function tlsInterception(keys: SecureContextOptions): Interception {
  // Without this context, OpenSSL fails the handshake of a dialler that resumes a session.
  const secureContext = createSecureContext({ ...keys, sessionIdContext: 'zooquake' });
  return (raw) => {
    let onward: LayeredSocket | undefined;
    let isTls: boolean | undefined;
    const join = (): void => {
      if (!onward || isTls === undefined) return;
      if (!isTls) {
        onward.use(onward.below);
        return;
      }
      // Its certificate is checked against the run's authority, but it is known by its port and not by a name.
      const stream = connect({ socket: onward.below, secureContext, checkServerIdentity: () => undefined });
      onward.use(stream);
      const options = { isServer: true, secureContext, requestCert: true };
      stream.once('secureConnect', () => dialler.use(new TLSSocket(dialler.below, options)));
    };
    const dialler: LayeredSocket = new LayeredSocket(raw, (bytes) => {
      if (isTls !== undefined) return;
      isTls = bytes[0] === HANDSHAKE;
      if (!isTls) dialler.use(dialler.below);
      join();
    });
    return {
      dialler,
      enter(reached) {
        onward = new LayeredSocket(reached);
        join();
        return onward;
      },
    };
  };
}
