import { ERRORS, OPCODES, PERMISSIONS, SYNC_CONNECTED, XIDS } from '../../../protocol/codes.js';
import type { FrameSplitter } from '../../../protocol/frames.js';
import { ProtocolError, Reader } from '../../../protocol/jute.js';
import {
  OPERATIONS,
  type OperationName,
  operationName,
  type Reply,
  type Request,
  type StepResult,
  writeReply,
} from '../../../protocol/operations.js';
import { type Identity, watchEventCodec } from '../../../protocol/records.js';
import type { Channel } from '../channel.js';
import type { Context } from '../context.js';
import type { Result } from '../replication/replica.js';
import type { Upstream } from '../replication/role.js';
import type { Submission } from '../replication/writes.js';
import { isWrite, readWrite, type WriteName } from '../replication/writes.js';
import { digestIdentity, permits } from '../state/acl.js';
import type { Database } from '../state/database.js';
import type { Transaction } from '../state/transaction.js';
import type { Znode } from '../state/znode.js';

import { type Asker, isRead, READS, type ReadName } from './reads.js';
import { Traffic } from './traffic.js';
import type { Watches } from './watches.js';

/** Past any of these, a connection's further requests wait in its socket. */
const MAX_QUEUED = { count: 1000, bytes: 8 * 2 ** 20 };
const MAX_UNPARSED_BYTES = 2 * 2 ** 20;
/** Logins travel with every forwarded write. */
const MAX_LOGINS = 64;
const MAX_CREDENTIALS_LENGTH = 4096;

/** A request that waits for its turn to be answered. */
type Queued = { xid: number; bytes: number; takenAt: number } & (
  | { write: WriteName }
  | { write?: undefined; answer(): void }
);

const TYPICAL_NAME_BYTES = 32;
const bulkOf = (node?: Znode): number => (node?.data?.length ?? 0) + TYPICAL_NAME_BYTES * (node?.children?.size ?? 0);

/** What a connection is made of before it has a session. */
export interface Line {
  channel: Channel;
  frames: FrameSplitter;
  address: string;
  /** The client's own port. */
  port: number;
}

/**
 * One client's connection, from its handshake on. Writes go to the leader as they arrive, and a read is answered right
 * after the write before it is applied, so that requests take effect in order without waiting for each other.
 */
export class Connection implements Asker {
  identities: Identity[];
  readonly database: Database;
  readonly watches: Watches;
  readonly traffic = new Traffic();
  readonly establishedAt: number;
  /** The last reply, for `cons`. Its time is on the monotonic clock. */
  readonly last = { op: 'NA', xid: -1, zxid: -1n, at: 0, latencyMs: 0 };
  /** When the request that is being answered was taken from the socket. */
  private takenAt = 0;
  /** Until its session is open, or while a sync is out, no further request is looked at. */
  private isHeld = true;
  private readonly queue: Queued[] = [];
  private queuedBytes = 0;
  private writesInFlight = 0;
  private parseIsDue = false;

  constructor(
    private readonly gateway: ConnectionOwner,
    readonly line: Line,
    readonly sessionId: bigint,
  ) {
    this.identities = [{ scheme: 'ip', id: line.address }];
    this.database = gateway.database;
    this.watches = gateway.watches;
    this.establishedAt = gateway.context.host.now();
    this.last.at = this.establishedAt;
  }

  get queued(): number {
    return this.queue.length;
  }

  /** Lets requests through. */
  release(): void {
    this.isHeld = false;
    this.parseSoon();
  }

  /** Takes as many requests as there is room for. */
  parse(): void {
    const { channel, frames } = this.line;
    this.answerReads();
    while (!this.isHeld && !channel.isCongested && !channel.isClosed && this.hasRoom()) {
      const frame = frames.next();
      if (!frame) break;
      this.take(frame);
    }
    channel.setPaused(frames.queue.length > MAX_UNPARSED_BYTES);
  }

  /** Defers `parse`, for callers in the middle of something else, such as applying transactions. */
  parseSoon(): void {
    if (this.parseIsDue || this.line.frames.queue.length === 0) return;
    this.parseIsDue = true;
    this.gateway.context.host.defer(() => {
      this.parseIsDue = false;
      this.line.channel.guard(() => this.parse());
    });
  }

  /** Answers our oldest write, if this is its transaction. */
  written({ xid, type, zxid }: Transaction, results: Result[]): void {
    const [head] = this.queue;
    if (!head?.write || head.xid !== xid) return;
    this.dequeue();
    this.writesInFlight--;
    const [result] = results;
    if (type === OPCODES.error && result?.op === 'error') {
      if (result.error === ERRORS.SessionMoved) this.line.channel.end('its session has moved');
      else this.reply(xid, zxid, head.write, result.error);
    } else if (head.write === 'multi') this.reply(xid, zxid, 'multi', { results: results as StepResult[] });
    else this.reply(xid, zxid, head.write, result as Reply<WriteName>);
    if (head.write === 'closeSession') this.line.channel.end('its session was closed');
    this.answerReads();
    this.parseSoon();
  }

  mayRead(node: Znode): boolean {
    return permits(node.acl, PERMISSIONS.read, this.identities);
  }

  sendEvent(type: number, path: string, zxid: bigint): void {
    const output = this.line.channel.output();
    const frame = output.beginFrame();
    watchEventCodec.write(output.int(XIDS.notification).long(zxid).int(ERRORS.Ok), {
      type,
      state: SYNC_CONNECTED,
      path,
    });
    output.endFrame(frame);
    this.gateway.traffic.sent++;
    this.traffic.sent++;
  }

  /** One request is always let in, so that clients that pipeline cannot starve the others. */
  private hasRoom(): boolean {
    if (this.queue.length === 0) return true;
    return this.queue.length < MAX_QUEUED.count && this.queuedBytes < MAX_QUEUED.bytes && this.gateway.hasRoomFor(this);
  }

  private take(frame: Buffer): void {
    const reader = new Reader(frame);
    const xid = reader.int();
    const opcode = reader.int();
    const op = operationName(opcode);
    const takenAt = this.gateway.context.host.now();
    this.takenAt = takenAt;
    this.gateway.traffic.received++;
    this.traffic.received++;
    if (isRead(op)) {
      const request = OPERATIONS[op].request.read(reader);
      if (this.queue.length === 0) this.read(xid, op, request);
      else {
        // Counting its likely reply keeps later writes back, which would force it out to a client that is behind.
        const replyBytes = 'path' in request ? bulkOf(this.database.nodes.get(String(request.path))) : 0;
        this.enqueue({ xid, takenAt, bytes: frame.length + replyBytes, answer: () => this.read(xid, op, request) });
      }
    } else if (isWrite(op)) {
      const body = frame.subarray(reader.offset);
      const write = readWrite(opcode, reader);
      this.enqueue({ xid, takenAt, bytes: frame.length, write: op });
      this.writesInFlight++;
      if (op === 'closeSession') this.isHeld = true;
      this.gateway.submit({ sessionId: this.sessionId, xid, write, body, identities: this.identities });
    } else if (op === 'sync') this.sync(xid, OPERATIONS.sync.request.read(reader));
    else if (op === 'auth') this.authenticate(xid, OPERATIONS.auth.request.read(reader));
    else this.inTurn(xid, takenAt, () => this.reply(xid, -1n, 'ping', ERRORS.Unimplemented));
  }

  private read<Op extends ReadName>(xid: number, op: Op, request: Request<Op>): void {
    this.reply(xid, this.database.zxid, op, READS[op](this, request));
  }

  private sync(xid: number, request: Request<'sync'>): void {
    const { takenAt } = this;
    this.isHeld = true;
    this.gateway.upstream.sync(() => {
      this.inTurn(xid, takenAt, () => this.reply(xid, this.database.zxid, 'sync', request));
      this.release();
    });
  }

  private authenticate(xid: number, { scheme, credentials }: Request<'auth'>): void {
    if (scheme === 'digest') {
      if (credentials.length > MAX_CREDENTIALS_LENGTH)
        throw new ProtocolError(`credentials of ${credentials.length} bytes`);
      const login = digestIdentity(credentials);
      if (!this.identities.some(({ id }) => id === login.id)) this.identities = [...this.identities, login];
      if (this.identities.length > 1 + MAX_LOGINS) throw new ProtocolError(`more than ${MAX_LOGINS} logins`);
    }
    const isKnown = scheme === 'digest' || scheme === 'ip';
    this.reply(xid, 0n, 'auth', isKnown ? {} : ERRORS.AuthFailed);
    if (!isKnown) this.line.channel.end('it failed to authenticate');
  }

  private inTurn(xid: number, takenAt: number, answer: () => void): void {
    this.enqueue({ xid, takenAt, bytes: 0, answer });
    this.answerReads();
  }

  /** A read can wait for a slow client, unless a later write is in flight: it must not see that. */
  private answerReads(): void {
    const { channel } = this.line;
    for (let [head] = this.queue; head && !head.write && !channel.isClosed; [head] = this.queue) {
      if (channel.isCongested && this.writesInFlight === 0) break;
      this.dequeue();
      head.answer();
    }
  }

  private enqueue(request: Queued): void {
    this.queue.push(request);
    this.queuedBytes += request.bytes;
  }

  private dequeue(): void {
    const { bytes, takenAt } = this.queue.shift() as Queued;
    this.queuedBytes -= bytes;
    this.takenAt = takenAt;
  }

  private reply<Op extends OperationName>(xid: number, zxid: bigint, op: Op, reply: Reply<Op> | number): void {
    const output = this.line.channel.output();
    const frame = output.beginFrame();
    output.int(xid).long(zxid);
    if (typeof reply === 'number') output.int(reply);
    else writeReply(output.int(ERRORS.Ok), op, reply);
    output.endFrame(frame);
    const { last } = this;
    last.op = op;
    last.at = this.gateway.context.host.now();
    last.latencyMs = last.at - this.takenAt;
    // Pings and logins have xids of their own, below zero.
    if (xid >= 0) last.xid = xid;
    if (zxid > 0n) last.zxid = zxid;
    this.gateway.traffic.replied(last.latencyMs);
    this.traffic.replied(last.latencyMs);
  }
}

/** What a connection needs of the gateway that accepted it. */
export interface ConnectionOwner {
  context: Context;
  database: Database;
  watches: Watches;
  traffic: Traffic;
  upstream: Upstream;
  hasRoomFor(connection: Connection): boolean;
  submit(submission: Submission): void;
}
