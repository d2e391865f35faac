import type { Address } from '../../../harness/env.js';
import type { Id, NodeId } from '../../../history/ids.js';
import { formatAddress } from '../connect/connect-string.js';
import { formatId, NO_ID, parseId } from '../history/ids.js';
import type { Arguments, Outcome, RequestName } from '../history/requests.js';
import { type CallOptions, type ClientConnection, type ConnectionParts, recordRequest } from './connection.js';
import { type CallName, Refusal } from './dialect.js';
import { idOf, type LibraryCalls, type LibraryRequests, libraryCalls } from './library-calls.js';
import { classify, type Silence } from './outcomes.js';

interface LibraryClient extends LibraryRequests {
  connect(): void;
  close(): void;
  once(event: 'connected' | 'disconnected' | 'expired', listener: () => void): void;
  getSessionId(): Buffer;
  getSessionPassword(): Buffer;
  getSessionTimeout(): number;
  /** Private, but the only way to see a reply's zxid, and to keep the library from connecting again by itself. */
  connectionManager: {
    zxid: Buffer;
    socket?: { destroy(): void };
    connect(): void;
    onSocketData(bytes: Buffer): void;
  };
}

type Reply = (answer: object) => void;

/**
 * One connection through node-zookeeper-client, which shares no code with our client or our server. The history holds
 * what the library was asked and what it made of each reply.
 */
export class LibraryConnection implements ClientConnection {
  password = '';
  private session?: Id;
  private client?: LibraryClient;
  private calls?: LibraryCalls;
  private isDropped = false;
  private xid = 0;
  private readonly pending = new Set<(silence: Silence) => void>();

  constructor(private readonly parts: Omit<ConnectionParts, 'socket'> & { entrance: Promise<Address> }) {}

  get node(): NodeId {
    return this.parts.node;
  }

  get isOpen(): boolean {
    return this.calls !== undefined && !this.isDropped;
  }

  async handshake(
    // The library cannot tell a server which zxid a session has seen.
    { lastZxid: _, ...args }: Arguments<'connect'>,
    password: string | undefined,
    patienceMs: number,
  ): Promise<Outcome<'connect'>> {
    const [{ default: library }, address] = await Promise.all([import('node-zookeeper-client'), this.parts.entrance]);
    const sessionId = Buffer.alloc(8);
    sessionId.writeBigInt64BE(parseId(args.resume ?? NO_ID));
    this.session = args.resume;
    return this.submit('connect', args, patienceMs, (reply) => {
      const options = {
        sessionTimeout: args.timeoutMs,
        retries: 0,
        sessionId,
        sessionPassword: Buffer.from(password ?? '', 'hex'),
      };
      const client = library.createClient(formatAddress(address), options) as unknown as LibraryClient;
      this.client = client;
      client.once('expired', () => reply(new Refusal('SessionExpired')));
      client.once('connected', () => {
        if (this.isDropped) return client.connectionManager.socket?.destroy();
        this.session = idOf(client.getSessionId());
        this.password = client.getSessionPassword().toString('hex');
        this.calls = { ...libraryCalls(library, client, this.parts.dialect), close: (_, done) => close(client, done) };
        reply({ session: this.session, grantedMs: client.getSessionTimeout() });
      });
      client.connect();
      this.restrain(client.connectionManager);
    });
  }

  request<F extends CallName>(f: F, args: Arguments<F>, { patienceMs }: CallOptions): Promise<Outcome<F>> {
    return this.submit(f, args, patienceMs, (reply) => {
      const call = this.calls?.[f];
      if (!call) throw new RangeError(`node-zookeeper-client has no ${f} request`);
      call(args, reply);
    });
  }

  drop(by: 'client' | 'server', silence: Silence = 'ConnectionLoss'): void {
    if (this.isDropped) return;
    const { session, isOpen, parts } = this;
    this.isDropped = true;
    this.client?.connectionManager.socket?.destroy();
    for (const abandon of this.pending) abandon(silence);
    if (isOpen && session) parts.recorder.note('disconnect', { process: parts.process, session, by });
  }

  /** Ends the connection where the library would connect again, or would throw at a reply that it cannot read. */
  private restrain(manager: LibraryClient['connectionManager']): void {
    const receive = manager.onSocketData.bind(manager);
    manager.connect = () => this.drop('server');
    manager.onSocketData = (bytes) => {
      try {
        receive(bytes);
      } catch (error) {
        const { recorder, process, node } = this.parts;
        recorder.note('protocol-error', { process, node, detail: `what node-zookeeper-client cannot read (${error})` });
        this.drop('client');
      }
    };
  }

  private submit<F extends RequestName>(
    f: F,
    args: Arguments<F>,
    patienceMs: number,
    send: (reply: Reply) => void,
  ): Promise<Outcome<F>> {
    const { clock, onOutcome } = this.parts;
    const xid = this.xid++;
    return new Promise((resolve) => {
      const call = recordRequest(this.parts, this.session, xid, f, { type: 'invoke', value: args });
      const cancel = clock.after(patienceMs, () => this.drop('client', 'Timeout'));
      const settle = (outcome: Outcome<RequestName>): void => {
        if (!this.pending.delete(abandon)) return;
        cancel();
        recordRequest(this.parts, this.session, xid, f, outcome, call);
        onOutcome(f, outcome);
        resolve(outcome as Outcome<F>);
      };
      const abandon = (silence: Silence): void =>
        settle({ type: classify(f, { silence }), value: args, error: silence });
      this.pending.add(abandon);
      if (this.isDropped) return abandon('NotSent');
      send((answer) => {
        // The library makes this error up for what was on its way.
        if (answer instanceof Refusal && answer.error === 'ConnectionLoss') return this.drop('server');
        const outcome = this.outcomeOf(f, args, answer);
        settle(outcome);
        const isExpired = outcome.type === 'fail' && outcome.error === 'SessionExpired';
        if (outcome.type === 'info' || isExpired || f === 'close') this.drop('client');
      });
    });
  }

  private outcomeOf(f: RequestName, args: Arguments<RequestName>, answer: object): Outcome<RequestName> {
    const latest = (this.client as LibraryClient).connectionManager.zxid.readBigInt64BE();
    const zxid = latest > 0n && f !== 'addAuth' ? formatId(latest) : undefined;
    if (!(answer instanceof Refusal))
      return { type: 'ok', value: { ...args, ...answer }, zxid } as Outcome<RequestName>;
    const { error, culprit } = answer;
    return { type: classify(f, { reply: error }), value: args, error, culprit, zxid };
  }
}

/** The library does not say whether a close was answered. But it was, if it brought a zxid. */
function close(client: LibraryClient, reply: Reply): void {
  const before = client.connectionManager.zxid;
  client.once('disconnected', () =>
    reply(client.connectionManager.zxid === before ? new Refusal('ConnectionLoss') : {}),
  );
  client.close();
}
