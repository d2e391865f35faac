import type { Cancel, Clock, Socket } from '../../../harness/env.js';
import type { Recorder } from '../../../harness/recorder.js';
import type { Event, EventType } from '../../../history/event.js';
import type { Id, NodeId } from '../../../history/ids.js';
import type { Notes } from '../../../history/notes.js';
import { ERRORS, EVENT_TYPE_NAMES, EVENT_TYPES, errorName, SYNC_CONNECTED, XIDS } from '../../../protocol/codes.js';
import { FrameSplitter } from '../../../protocol/frames.js';
import { encodeFrame, ProtocolError, Reader } from '../../../protocol/jute.js';
import { encodeRequest } from '../../../protocol/operations.js';
import {
  connectRequestCodec,
  connectResponseCodec,
  PASSWORD_LENGTH,
  replyHeaderCodec,
  statCodec,
  watchEventCodec,
} from '../../../protocol/records.js';
import { formatId, parseId } from '../history/ids.js';
import type { WatchEventType } from '../history/notes.js';
import type { Arguments, Outcome, RequestName } from '../history/requests.js';
import { type CallName, type Dialect, Refusal, recorded } from './dialect.js';
import { classify, replyErrorName, type Silence } from './outcomes.js';

export type WatchEvent = Notes['watch'];

const REPLY_HEADER_LENGTH = 16;

export interface ConnectionParts {
  clock: Clock;
  recorder: Recorder;
  dialect: Dialect;
  process: number;
  node: NodeId;
  /** Undefined if the node is down. */
  socket: Socket | undefined;
  nextXid(): number;
  /** These hear of replies and events in their order of arrival, which promises would not keep. */
  onOutcome(f: RequestName, outcome: Outcome<RequestName>): void;
  onEvent(event: WatchEvent): void;
}

export interface CallOptions {
  /** With no reply by then, the connection is dropped. */
  patienceMs: number;
  /** Keeps a request out of the history, when the caller records its outcome in another form. */
  unrecorded?: boolean;
}

/** What a Client needs of a connection, whoever speaks the protocol on it. */
export type ClientConnection = Pick<Connection, 'node' | 'isOpen' | 'password' | 'handshake' | 'request' | 'drop'>;

interface Pending {
  f: RequestName;
  xid: number;
  args: Arguments<RequestName>;
  /** The index of its invocation, if it is recorded. */
  call: number | undefined;
  deadline: number;
  decode(reader: Reader): object;
  resolve(outcome: Outcome<RequestName>): void;
}

const MAX_REPLY_LENGTH = 256 * 2 ** 20;
const FIXED_XIDS: Partial<Record<CallName, number>> = { addAuth: XIDS.auth, setWatches: XIDS.setWatches };
const PING = encodeRequest(XIDS.ping, 'ping', {});

/** A leader looks up the session of a ping, too. */
const PING_ERRORS: number[] = [ERRORS.Ok, ERRORS.SessionExpired, ERRORS.SessionMoved];

function expectEnd({ remaining }: Reader): void {
  if (remaining > 0) throw new ProtocolError(`${remaining} bytes too many`);
}

/** A replica that cannot apply a committed write sends the error, and yet the usual record after it, with empty fields. */
function refusalIn(reader: Reader, code: number, { f }: Pending): Refusal {
  if (reader.remaining > 0) {
    if (f === 'create') reader.string();
    if (reader.remaining > 0 && (f === 'create' || f === 'setData' || f === 'setAcl')) statCodec.read(reader);
  }
  return new Refusal(replyErrorName(code));
}

/**
 * One connection to one node. It never retries, queues or reconnects, and settles each request exactly once. Like
 * ZooKeeper's own client it carries on after any error code, since hanging up could cure the server of a bug.
 */
export class Connection {
  session?: Id;
  /** In hexadecimal. Abandoned sessions are remembered for a whole run, and a Buffer costs several times as much. */
  password = '00'.repeat(PASSWORD_LENGTH);
  private socket: Socket | undefined;
  private readonly frames = new FrameSplitter(MAX_REPLY_LENGTH);
  private readonly pending: Pending[] = [];
  private isEstablished = false;
  private lastSentAt = 0;
  private unansweredPings = 0;
  /** The request whose reply is being read. */
  private answering?: Pending;
  private pingEveryMs = Infinity;
  private alarm?: { at: number; cancel: Cancel };

  /** Without the socket, which a client that is out of use must not hold on to. */
  private readonly parts: Omit<ConnectionParts, 'socket'>;

  constructor({ socket, ...parts }: ConnectionParts) {
    this.parts = parts;
    this.socket = socket;
    this.socket?.read({ data: (bytes) => this.receive(bytes), close: () => this.drop('server') });
  }

  get node(): NodeId {
    return this.parts.node;
  }

  get isOpen(): boolean {
    return this.isEstablished && this.socket !== undefined;
  }

  /** A forged one has a wrong password. It is not recorded, since its refusal says nothing of the session. */
  handshake(
    args: Arguments<'connect'>,
    password: string | undefined,
    patienceMs: number,
    isForged = false,
  ): Promise<Outcome<'connect'>> {
    this.session = args.resume;
    const bytes = encodeFrame(connectRequestCodec, {
      lastZxidSeen: parseId(args.lastZxid ?? '0x0'),
      timeoutMs: args.timeoutMs,
      sessionId: parseId(args.resume ?? '0x0'),
      password: Buffer.from(password ?? this.password, 'hex'),
    });
    return this.submit('connect', 0, args, bytes, (reader) => this.establish(reader, isForged), {
      patienceMs,
      unrecorded: isForged,
    });
  }

  request<F extends CallName>(f: F, args: Arguments<F>, options: CallOptions): Promise<Outcome<F>> {
    const xid = FIXED_XIDS[f] ?? this.parts.nextXid();
    const { encode, decode } = this.parts.dialect.translate(f, args);
    return this.submit(f, xid, recorded(args), encode(xid), decode, options);
  }

  /** Closes the socket, and not the session. What is unanswered stays unknown for ever. */
  drop(by: 'client' | 'server', silence: Silence = 'ConnectionLoss'): void {
    if (!this.socket) return;
    this.socket.end();
    this.socket = undefined;
    this.alarm?.cancel();
    for (const pending of this.pending.splice(0)) this.settleSilently(pending, silence);
    if (this.isEstablished && this.session) {
      this.parts.recorder.note('disconnect', { process: this.parts.process, session: this.session, by });
    }
  }

  private submit<F extends RequestName>(
    f: F,
    xid: number,
    args: Arguments<F>,
    bytes: Buffer,
    decode: Pending['decode'],
    { patienceMs, unrecorded }: CallOptions,
  ): Promise<Outcome<F>> {
    return new Promise((resolve) => {
      const call = unrecorded ? undefined : this.record(f, xid, { type: 'invoke', value: args });
      const deadline = this.parts.clock.now() + patienceMs;
      const pending: Pending = { f, xid, args, call, deadline, decode, resolve: resolve as Pending['resolve'] };
      if (!this.socket) return this.settleSilently(pending, 'NotSent');
      this.pending.push(pending);
      this.write(bytes);
      this.wakeBy(deadline);
    });
  }

  private write(bytes: Buffer): void {
    this.lastSentAt = this.parts.clock.now();
    this.socket?.write(bytes);
  }

  /** One timer serves all deadlines and the pings. */
  private wakeBy(at: number): void {
    if (at >= (this.alarm?.at ?? Infinity)) return;
    const { clock } = this.parts;
    this.alarm?.cancel();
    this.alarm = { at, cancel: clock.after(Math.ceil(at - clock.now()), () => this.wake()) };
  }

  private wake(): void {
    this.alarm = undefined;
    const now = this.parts.clock.now();
    const deadline = this.pending.reduce((earliest, pending) => Math.min(earliest, pending.deadline), Infinity);
    if (deadline <= now) this.drop('client', 'Timeout');
    else {
      if (this.lastSentAt + this.pingEveryMs <= now) {
        this.unansweredPings++;
        this.write(PING);
      }
      this.wakeBy(Math.min(deadline, this.lastSentAt + this.pingEveryMs));
    }
  }

  private establish(reader: Reader, isForged: boolean): object {
    if (reader.bytes.length === REPLY_HEADER_LENGTH)
      throw new ProtocolError(`a bare reply header with ${errorName(replyHeaderCodec.read(reader).error)}`);
    const version = new Reader(reader.bytes).int();
    const { timeoutMs, sessionId, password, readOnly } = connectResponseCodec.read(reader);
    expectEnd(reader);
    if (version !== 0) throw new ProtocolError(`protocol version ${version}`);
    if (timeoutMs <= 0) return new Refusal('SessionExpired');
    if (isForged) throw new ProtocolError('a session for a wrong password');
    if (sessionId === 0n) throw new ProtocolError('a session with the id 0');
    if (readOnly) throw new ProtocolError('a read-only session, which was not asked for');
    this.session = formatId(sessionId);
    this.password = password.toString('hex');
    this.isEstablished = true;
    this.pingEveryMs = timeoutMs / 3;
    this.wakeBy(this.lastSentAt + this.pingEveryMs);
    return { session: this.session, grantedMs: timeoutMs };
  }

  private receive(bytes: Buffer): void {
    this.frames.push(bytes);
    try {
      for (let frame = this.frames.next(); frame && this.socket; frame = this.frames.next()) {
        this.receiveFrame(new Reader(frame));
      }
    } catch (error) {
      if (!(error instanceof ProtocolError)) throw error;
      const { recorder, process, node } = this.parts;
      const { answering } = this;
      const detail = answering ? `${error.message}, in its reply to a ${answering.f}` : error.message;
      recorder.note('protocol-error', { process, node, detail, call: answering?.call });
      // Nothing after bytes that make no sense can be trusted.
      this.drop('client');
    }
  }

  private receiveFrame(reader: Reader): void {
    const header = this.isEstablished ? replyHeaderCodec.read(reader) : { xid: 0, zxid: 0n, error: 0 };
    const zxid = header.zxid > 0n ? formatId(header.zxid) : undefined;
    if (header.xid === XIDS.notification) this.receiveEvent(reader, header.error, zxid);
    if (header.xid === XIDS.ping) this.receivePing(reader, header.error);
    if (header.xid === XIDS.notification || header.xid === XIDS.ping) return;

    // A reply out of order is taken as it comes, for the checkers to see.
    const at = this.pending.findIndex(({ xid }) => xid === header.xid);
    const pending = this.pending[at];
    if (!pending) throw new ProtocolError(`a reply to xid ${header.xid}, which was never sent or is answered already`);
    this.answering = pending;
    const answer = header.error === 0 ? pending.decode(reader) : refusalIn(reader, header.error, pending);
    expectEnd(reader);
    this.answering = undefined;
    if (at === 0) this.pending.shift();
    else this.pending.splice(at, 1);

    if (!(answer instanceof Refusal)) {
      const value = Object.assign({}, pending.args, answer);
      this.settle(pending, { type: 'ok', value, zxid } as Outcome<RequestName>);
      if (pending.f === 'close') this.drop('client');
      return;
    }
    const { error, culprit } = answer;
    const type = classify(pending.f, { reply: error });
    this.settle(pending, { type, value: pending.args, error, culprit, zxid });
    if (!this.isEstablished) this.drop('client');
  }

  private receivePing(reader: Reader, error: number): void {
    if (this.unansweredPings-- === 0) throw new ProtocolError('a reply to a ping that was never sent');
    if (!PING_ERRORS.includes(error)) throw new ProtocolError(`${errorName(error)} in reply to a ping`);
    expectEnd(reader);
  }

  private receiveEvent(reader: Reader, error: number, zxid: Id | undefined): void {
    const { type, state, path } = watchEventCodec.read(reader);
    const { recorder, dialect, process, onEvent } = this.parts;
    const name = EVENT_TYPE_NAMES.get(type) as WatchEventType | undefined;
    expectEnd(reader);
    if (!name || type === EVENT_TYPES.None || state !== SYNC_CONNECTED || error !== 0) {
      throw new ProtocolError(`a watch event of type ${type}, in state ${state} and with error code ${error}`);
    }
    const event = { process, session: this.session as Id, event: name, path: dialect.fromWire(path), zxid };
    recorder.note('watch', event);
    onEvent(event);
  }

  private settleSilently(pending: Pending, silence: Silence): void {
    const type = classify(pending.f, { silence });
    this.settle(pending, { type, value: pending.args, error: silence });
  }

  private settle({ f, xid, call, resolve }: Pending, outcome: Outcome<RequestName>): void {
    if (call !== undefined) this.record(f, xid, outcome, call);
    this.parts.onOutcome(f, outcome);
    resolve(outcome);
  }

  private record(f: RequestName, xid: number, part: RequestPart, call?: number): number {
    return recordRequest(this.parts, this.session, xid, f, part, call);
  }
}

/** A request's invocation or its outcome. */
interface RequestPart {
  type: EventType;
  value: object;
  error?: string;
  culprit?: number;
  zxid?: Id;
}

/** Gives the event's index. */
export function recordRequest(
  { recorder, process, node }: Pick<ConnectionParts, 'recorder' | 'process' | 'node'>,
  session: Id | undefined,
  xid: number,
  f: RequestName,
  { type, value, error, culprit, zxid }: RequestPart,
  call?: number,
): number {
  const event = {
    index: 0,
    time: 0,
    kind: 'request',
    process,
    node,
    session,
    xid,
    f,
    type,
    value,
    error,
    culprit,
    zxid,
    call,
  };
  return recorder.stamp(event as Event);
}
