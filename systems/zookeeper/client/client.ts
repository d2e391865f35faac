import type { Random } from '../../../harness/random.js';
import type { Time } from '../../../harness/time.js';
import { Trouble } from '../../../harness/trouble.js';
import { SESSION_TICKS } from '../../../harness/workload.js';
import type { Id, NodeId } from '../../../history/ids.js';
import type { Capability, Timing } from '../../../history/notes.js';
import { compareZxids, NO_ID } from '../history/ids.js';
import type { Login } from '../history/notes.js';
import {
  type Answer,
  type Arguments,
  type CreateMode,
  NO_SUCH_VERSION,
  type Outcome,
  type RequestName,
} from '../history/requests.js';
import type { CallOptions, ClientConnection, ConnectionParts, WatchEvent } from './connection.js';
import type { CallName } from './dialect.js';
import { Watches } from './watches.js';

export interface Session {
  id: Id;
  password: string;
  /** As it was asked for. A resume asks for the same, since releases differ in what a change would do. */
  timeoutMs: number;
  grantedMs: number;
}

/** What the clients of a run share. */
export interface ClientHost {
  time: Time;
  timing: Timing;
  capabilities: readonly Capability[];
  login: Login;
  hasLocalSessions: boolean;
  nodes(): readonly NodeId[];
  open(node: NodeId, owner: Pick<ConnectionParts, 'nextXid' | 'onOutcome' | 'onEvent'>): ClientConnection;
  remember(session: Session, holder: Client): void;
  /** Its close was acknowledged. */
  forget(session: Session): void;
  /** A write to this znode took effect, or may have. */
  wrote(path: string): void;
}

export interface ConnectOptions {
  timeoutMs?: number;
  patienceMs?: number;
}

const PATIENCE_TICKS = 10;
const SET_UP_TRIES = 50;

function pathsWrittenBy(f: RequestName, { value }: Outcome<RequestName>): string[] {
  const { path, created, steps } = value as Answer<'create'> & Arguments<'create'> & Arguments<'multi'>;
  if (f === 'multi') return steps.flatMap((step) => (step.f === 'check' ? [] : step.path));
  return f === 'create' || f === 'setData' || f === 'delete' || f === 'setAcl' ? [created ?? path] : [];
}

/** Holds one session at a time, and at most one connection. It does nothing by itself but ping. */
export class Client {
  session?: Session;
  /** Hears of each watch event as it arrives. */
  onEvent?: (event: WatchEvent) => void;
  /** How long a request waits for its reply, unless it says otherwise. */
  patienceMs: number;
  private connection?: ClientConnection;
  private leftOpen?: ClientConnection;
  /**
   * It goes on across connections, as the Java client's does. A server matches a commit to a request by session and xid,
   * so it would answer a request that reuses an xid with an unanswered write of an earlier connection.
   */
  private lastXid = 0;
  private lastZxid: Id = NO_ID;
  private watches = new Watches();
  private identities: Arguments<'addAuth'>[] = [];

  constructor(
    readonly name: string,
    private readonly random: Random,
    private readonly host: ClientHost,
  ) {
    this.patienceMs = PATIENCE_TICKS * host.timing.tickMs;
  }

  /** The digest login that the run's clients share, with the id by which this ensemble's ACLs know it. */
  get login(): Login {
    return this.host.login;
  }

  get hasLocalSessions(): boolean {
    return this.host.hasLocalSessions;
  }

  /** The node that it is connected to. */
  get node(): NodeId | undefined {
    return this.connection?.isOpen ? this.connection.node : undefined;
  }

  get isIdle(): boolean {
    return !this.session && !this.connection?.isOpen;
  }

  /** Opens a new session, abandoning any that it had. */
  async connect(node: NodeId, options: ConnectOptions = {}): Promise<Outcome<'connect'>> {
    this.abandon();
    const { timeoutMs = SESSION_TICKS * this.host.timing.tickMs, patienceMs = this.patienceMs } = options;
    const connection = this.open(node);
    const outcome = await connection.handshake({ client: this.name, timeoutMs }, undefined, patienceMs);
    if (outcome.type === 'ok') {
      const { session: id, grantedMs } = outcome.value;
      this.session = { id, password: connection.password, timeoutMs, grantedMs };
      this.host.remember(this.session, this);
    }
    return outcome;
  }

  /** Moves its session to a node, and sets its watches again before all else. It forgets a session that expired. */
  async resume(node: NodeId, { patienceMs = this.patienceMs }: ConnectOptions = {}): Promise<Outcome<'connect'>> {
    const { session, lastZxid } = this;
    if (!session) throw new RangeError(`Client ${this.name} has no session to resume`);
    const args = { client: this.name, timeoutMs: session.timeoutMs, resume: session.id };
    const seen = lastZxid === NO_ID ? {} : { lastZxid };
    const outcome = await this.open(node).handshake({ ...args, ...seen }, session.password, patienceMs);
    if (outcome.type === 'ok') {
      for (const identity of this.identities) void this.send('addAuth', identity);
      const watched = this.watches.list();
      if (watched) void this.send('setWatches', { since: lastZxid, ...watched });
    } else if (outcome.error === 'SessionExpired') this.abandon();
    return outcome;
  }

  /**
   * Asks a node for its session on a separate connection, with a wrong password: that of `stranger`, or else its own with
   * one digit changed. A node that grants it commits a protocol error.
   */
  async forgeResume(node: NodeId, stranger?: Session): Promise<void> {
    if (!this.session) return;
    const { id, password, timeoutMs } = this.session;
    const wrong = stranger?.password ?? (password.startsWith('0') ? '1' : '0') + password.slice(1);
    const connection = this.host.open(node, { nextXid: () => 0, onOutcome() {}, onEvent() {} });
    await connection.handshake({ client: this.name, timeoutMs, resume: id }, wrong, this.patienceMs, true);
    connection.drop('client');
  }

  /** Gives its connection, which then stays open through a resume. The caller must drop it. */
  leaveConnectionOpen(): ClientConnection | undefined {
    this.leftOpen = this.connection;
    return this.leftOpen;
  }

  /** If it has no connection, tries once for one on a random node, keeping its session if it can. */
  async ensureConnected(options: ConnectOptions = {}): Promise<boolean> {
    if (this.node !== undefined) return true;
    const node = this.random.pick(this.host.nodes());
    if (this.session) await this.resume(node, options);
    if (!this.session) await this.connect(node, options);
    if (this.node !== undefined) return true;
    await this.host.time.sleep(this.random.fraction() * this.host.timing.tickMs);
    return false;
  }

  /** Drops the connection, and keeps the session for a resume. */
  disconnect(): void {
    this.connection?.drop('client');
  }

  /** Drops the connection and forgets the session, which is left to expire. */
  abandon(): void {
    this.disconnect();
    this.leftOpen?.drop('client');
    this.session = undefined;
    this.lastZxid = NO_ID;
    this.watches = new Watches();
    this.identities = [];
  }

  /** Asks to end the session, and forgets it whatever the answer. */
  async close(options?: Partial<CallOptions>): Promise<Outcome<'close'>> {
    const { session } = this;
    const outcome = await this.send('close', {}, options);
    if (session && outcome.type === 'ok') this.host.forget(session);
    this.abandon();
    return outcome;
  }

  /** Sends at once: several calls with no await between them are pipelined, in order. */
  send<F extends CallName>(f: F, args: Arguments<F>, options?: Partial<CallOptions>): Promise<Outcome<F>> {
    if (!this.connection) throw new RangeError(`Client ${this.name} must connect before it sends`);
    const patienceMs = options?.patienceMs ?? this.patienceMs;
    return this.connection.request(f, args, { patienceMs, unrecorded: options?.unrecorded });
  }

  create(path: string, data = '', mode: CreateMode = 'persistent'): Promise<Outcome<'create'>> {
    return this.send('create', { path, data, mode });
  }

  delete(path: string, version = -1): Promise<Outcome<'delete'>> {
    return this.send('delete', { path, version });
  }

  setData(path: string, data: string, version = -1): Promise<Outcome<'setData'>> {
    return this.send('setData', { path, data, version });
  }

  getData(path: string, watch?: boolean): Promise<Outcome<'getData'>> {
    return this.send('getData', { path, watch });
  }

  getChildren(path: string, watch?: boolean): Promise<Outcome<'getChildren'>> {
    return this.send('getChildren', { path, watch });
  }

  /**
   * Sends a write that changes nothing through the quorum, so that the next read on this connection is up to date.
   * Gives its zxid, or undefined if it got no definite answer.
   */
  async barrier(): Promise<Id | undefined> {
    const outcome = this.host.capabilities.includes('multi')
      ? await this.send('multi', { steps: [{ f: 'check', path: '/', version: -1 }] })
      : await this.setData('/', '', NO_SUCH_VERSION);
    // A refusal goes through the quorum as well. NoNode means that the root was lost, which is for checkers to see.
    const passed = outcome.type === 'ok' || outcome.error === 'BadVersion' || outcome.error === 'NoNode';
    return passed ? (outcome.zxid ?? NO_ID) : undefined;
  }

  /** Creates a persistent znode unless it is there, trying until it knows. Each try is recorded. */
  async ensurePath(path: string, data = ''): Promise<void> {
    let error = 'no node took a session';
    for (let tries = 0; tries < SET_UP_TRIES; tries++) {
      if (!(await this.ensureConnected())) continue;
      const outcome = await this.create(path, data);
      if (outcome.type === 'ok' || outcome.error === 'NodeExists') return;
      error = outcome.error;
    }
    throw new Trouble({ cause: `Could not create ${path}: ${error}.`, nextStep: "Read the nodes' logs." });
  }

  private open(node: NodeId): ClientConnection {
    this.host.time.signal.throwIfAborted();
    if (this.connection !== this.leftOpen) this.disconnect();

    this.connection = this.host.open(node, {
      nextXid: () => ++this.lastXid,
      onOutcome: (f, outcome) => this.learn(f, outcome),
      onEvent: (event) => {
        this.watches.fired(event);
        this.onEvent?.(event);
      },
    });
    return this.connection;
  }

  private learn(f: RequestName, outcome: Outcome<RequestName>): void {
    if (outcome.zxid && compareZxids(outcome.zxid, this.lastZxid) > 0) this.lastZxid = outcome.zxid;
    this.watches.answered(f, outcome);
    if (outcome.type !== 'fail') for (const path of pathsWrittenBy(f, outcome)) this.host.wrote(path);
    if (f === 'addAuth' && outcome.type === 'ok') {
      const { scheme, credentials } = outcome.value as Arguments<'addAuth'>;
      const isKnown = this.identities.some((known) => known.scheme === scheme && known.credentials === credentials);
      if (!isKnown) this.identities.push({ scheme, credentials });
    }
  }
}
