// Logs a connection in on its client's behalf, so that every client, ours or a user's, works on a secured ensemble.

import type { Socket, SocketHandlers } from '../../../harness/env.js';
import { errorName, OPCODES, XIDS } from '../../../protocol/codes.js';
import { ByteQueue } from '../../../protocol/frames.js';
import { ProtocolError, Reader, Writer } from '../../../protocol/jute.js';
import { encodeRequest } from '../../../protocol/operations.js';
import { connectResponseCodec, replyHeaderCodec } from '../../../protocol/records.js';
import { answerChallenge } from './digest-md5.js';

/** As for `addAuth`. The scheme `sasl` stands for DIGEST-MD5, and its credentials are `user:password`. */
export interface Identity {
  scheme: string;
  credentials: string;
}

/** No handshake is this long, and every four-letter word spells a greater length. */
const MAX_HANDSHAKE_LENGTH = 2 ** 20;
const SASL_XID = 1;

function saslRequest(token: string): Buffer {
  return new Writer().buffer(new Writer().int(SASL_XID).int(OPCODES.sasl).string(token).take()).take();
}

/** Gives each request, and is given the body of its reply. */
function* conversation(identities: readonly Identity[]): Generator<Buffer, void, Reader> {
  for (const { scheme, credentials } of identities) {
    if (scheme !== 'sasl') {
      yield encodeRequest(XIDS.auth, 'auth', { scheme, credentials: Buffer.from(credentials) });
      continue;
    }
    const [user = '', password = ''] = credentials.split(/:(.*)/s);
    const challenge = (yield saslRequest('')).string();
    if (!challenge.includes('nonce=')) throw new ProtocolError('it offers no DIGEST-MD5');
    const { response, proof } = answerChallenge(challenge, { user, password });
    // A server that lets failed logins through sends no proof.
    if ((yield saslRequest(response)).string() !== proof) throw new ProtocolError('it does not know that password');
  }
}

/** The client hears of its session only once the login is done, and sees nothing of that. */
class LoggingIn implements Socket {
  private readonly unsent = new ByteQueue();
  private readonly unread = new ByteQueue();
  private readonly steps;
  private handlers?: SocketHandlers;
  private hasSentHandshake = false;
  /** The server's answer to the handshake. */
  private connected?: Buffer;
  private isThrough = false;

  constructor(
    private readonly below: Socket,
    identities: readonly Identity[],
    private readonly onRefusal?: (reason: string) => void,
  ) {
    this.steps = conversation(identities);
  }

  read(handlers: SocketHandlers): void {
    this.handlers = handlers;
    this.below.read({ ...handlers, data: (bytes) => (this.isThrough ? handlers.data(bytes) : this.receive(bytes)) });
  }

  write(bytes: Buffer): boolean {
    if (this.isThrough) return this.below.write(bytes);
    this.unsent.push(bytes);
    const length = this.hasSentHandshake ? undefined : this.unsent.peekInt(0);
    if (length === undefined) return true;
    if (length < 0 || length > MAX_HANDSHAKE_LENGTH) this.letThrough();
    else if (this.unsent.length >= 4 + length) {
      this.hasSentHandshake = true;
      this.below.write(this.unsent.take(4 + length));
    }
    return true;
  }

  setPaused(paused: boolean): void {
    this.below.setPaused(paused);
  }

  end(): void {
    this.below.end();
  }

  reset(): void {
    this.below.reset();
  }

  private receive(bytes: Buffer): void {
    const { unread } = this;
    unread.push(bytes);
    try {
      for (let length = unread.peekInt(0); length !== undefined && !this.isThrough; length = unread.peekInt(0)) {
        if (length < 0 || length > MAX_HANDSHAKE_LENGTH) throw new ProtocolError(`it sent a frame of ${length} bytes`);
        if (unread.length < 4 + length) return;
        this.advance(unread.take(4 + length));
      }
    } catch (error) {
      if (!(error instanceof ProtocolError)) throw error;
      this.onRefusal?.(error.message);
      this.below.end();
      this.handlers?.close();
    }
  }

  private advance(frame: Buffer): void {
    const reader = new Reader(frame, 4);
    if (this.connected) {
      const { error } = replyHeaderCodec.read(reader);
      if (error !== 0) throw new ProtocolError(`it answered ${errorName(error)}`);
    } else {
      this.connected = frame;
      const hasExpired = connectResponseCodec.read(reader).timeoutMs <= 0;
      if (hasExpired) this.steps.return();
    }
    const request = this.steps.next(reader);
    if (request.done) this.letThrough();
    else this.below.write(request.value);
  }

  private letThrough(): void {
    const { unsent, unread, connected } = this;
    this.isThrough = true;
    if (unsent.length > 0) this.below.write(unsent.take(unsent.length));
    if (connected) this.handlers?.data(Buffer.concat([connected, unread.take(unread.length)]));
  }
}

export function withLogin(
  socket: Socket,
  identities: readonly Identity[],
  onRefusal?: (reason: string) => void,
): Socket {
  return identities.length === 0 ? socket : new LoggingIn(socket, identities, onRefusal);
}
