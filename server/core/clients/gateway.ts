import { OPCODES } from '../../../protocol/codes.js';
import { encode, encodeFrame } from '../../../protocol/jute.js';
import { type ConnectRequest, connectResponseCodec, PASSWORD_LENGTH } from '../../../protocol/records.js';
import type { Context } from '../context.js';
import type { ReplicaObserver, Result } from '../replication/replica.js';
import type { Upstream } from '../replication/role.js';
import { type Submission, sessionCodec } from '../replication/writes.js';
import type { Database, Notify } from '../state/database.js';
import type { Transaction } from '../state/transaction.js';
import { Connection, type Line } from './connection.js';
import { Traffic } from './traffic.js';
import type { Watches } from './watches.js';

/** Past either of these, this server's clients wait. That bounds what the leader holds uncommitted. */
const MAX_IN_FLIGHT = { count: 4000, bytes: 16 * 2 ** 20 };

/** Serves clients for as long as this server has one leader: opens their sessions and hands them their results. */
export class Gateway implements ReplicaObserver {
  readonly watches: Watches;
  readonly traffic = new Traffic();
  readonly connections = new Map<bigint, Connection>();
  /** The handshakes that wait for their session's transaction. */
  private readonly opening = new Map<Connection, ConnectRequest>();
  private readonly heard = new Set<Connection>();
  /** The size of each write that we have submitted and not yet seen committed. */
  private readonly inFlight: number[] = [];
  private inFlightBytes = 0;
  private readonly waitingForRoom = new Set<Connection>();

  constructor(
    readonly context: Context<{ Watches: typeof Watches }>,
    readonly database: Database,
    readonly upstream: Upstream,
  ) {
    this.watches = new context.parts.Watches();
  }

  /** Gives nothing if the client is turned away, and should try another server. */
  connect(line: Line, request: ConnectRequest): Connection | undefined {
    if (this.isBehind(request) || this.inFlight.length >= 2 * MAX_IN_FLIGHT.count) return undefined;
    return request.sessionId === 0n ? this.openSession(line, request) : this.resumeSession(line, request);
  }

  hear(connection: Connection): void {
    if (this.connections.get(connection.sessionId) === connection) this.heard.add(connection);
  }

  takeHeardSessions(): bigint[] {
    const ids = [...this.heard].map(({ sessionId }) => sessionId);
    this.heard.clear();
    return ids;
  }

  disconnected(connection: Connection): void {
    if (this.connections.get(connection.sessionId) === connection) this.connections.delete(connection.sessionId);
    this.opening.delete(connection);
    this.waitingForRoom.delete(connection);
    this.watches.removeAll(connection);
  }

  /** Whether another write may be submitted. If not, the connection is woken once one may. */
  hasRoomFor(connection: Connection): boolean {
    if (this.hasRoom()) return true;
    this.waitingForRoom.add(connection);
    return false;
  }

  submit(submission: Submission): void {
    this.inFlight.push(submission.body.length);
    this.inFlightBytes += submission.body.length;
    this.upstream.submit(submission);
  }

  readonly notify: Notify = (eventType, node, zxid) => this.watches.fire(eventType, node, zxid);

  applied(transaction: Transaction, results: Result[]): void {
    const isOurs = transaction.origin === this.context.config.id;
    if (!isOurs && transaction.type !== OPCODES.closeSession) return;
    const connection = this.connections.get(transaction.sessionId);
    if (isOurs) {
      this.inFlightBytes -= this.inFlight.shift() ?? 0;
      const handshake = connection && this.opening.get(connection);
      if (!handshake) connection?.written(transaction, results);
      else if (transaction.type === OPCODES.createSession) this.answerHandshake(connection, handshake, true);
      else connection.line.channel.reset('its session was refused');
      this.wakeWaiting();
    }
    if (transaction.type === OPCODES.closeSession) connection?.line.channel.end('its session has ended');
  }

  /** A client must never see an older state than it has seen. */
  protected isBehind({ lastZxidSeen }: ConnectRequest): boolean {
    return lastZxidSeen > this.database.zxid;
  }

  private hasRoom(): boolean {
    return this.inFlight.length < MAX_IN_FLIGHT.count && this.inFlightBytes < MAX_IN_FLIGHT.bytes;
  }

  private wakeWaiting(): void {
    if (this.waitingForRoom.size === 0 || !this.hasRoom()) return;
    for (const connection of this.waitingForRoom) connection.parseSoon();
    this.waitingForRoom.clear();
  }

  private openSession(line: Line, request: ConnectRequest): Connection {
    const { host, config } = this.context;
    // Random ids cannot repeat after a restart or a step of the clock. The top byte tells where one was made.
    const sessionId = (BigInt(config.id % 128) << 56n) | (host.randomBytes(8).readBigUInt64BE() >> 8n) | 1n;
    const session = {
      timeoutMs: Math.min(Math.max(request.timeoutMs, config.minSessionMs), config.maxSessionMs),
      password: host.randomBytes(PASSWORD_LENGTH).toString('latin1'),
    };
    const connection = new Connection(this, line, sessionId);
    this.connections.set(sessionId, connection);
    this.opening.set(connection, request);
    const body = encode(sessionCodec, session);
    this.submit({ sessionId, xid: 0, write: { op: 'createSession', request: session }, body, identities: [] });
    return connection;
  }

  private resumeSession(line: Line, request: ConnectRequest): Connection {
    const { sessionId } = request;
    const password = request.password.toString('latin1');
    const connection = new Connection(this, line, sessionId);
    const known = this.database.sessions.get(sessionId);
    if (password.length !== PASSWORD_LENGTH || (known && known.password !== password)) {
      this.answerHandshake(connection, request, false);
      return connection;
    }
    // The old connection goes first, so that none of its writes can follow the claim to the leader.
    this.connections.get(sessionId)?.line.channel.end('its session was resumed on another connection');
    this.connections.set(sessionId, connection);
    this.upstream.resume({ sessionId, password }, (isValid) => this.answerHandshake(connection, request, isValid));
    return connection;
  }

  private answerHandshake(connection: Connection, request: ConnectRequest, isValid: boolean): void {
    const { sessionId, line } = connection;
    const session = isValid ? this.database.sessions.get(sessionId) : undefined;
    this.opening.delete(connection);
    const response = {
      timeoutMs: session?.timeoutMs ?? 0,
      sessionId: session ? sessionId : 0n,
      password: session ? Buffer.from(session.password, 'latin1') : Buffer.alloc(PASSWORD_LENGTH),
      readOnly: request.readOnly === undefined ? undefined : false,
    };
    line.channel.output().raw(encodeFrame(connectResponseCodec, response));
    if (session) connection.release();
    else line.channel.end('its session has expired');
  }
}
