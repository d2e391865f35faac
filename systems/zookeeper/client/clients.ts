import type { Fault, Nemesis } from '../../../harness/nemesis.js';
import type { Run } from '../../../harness/run.js';
import type { ClientSource, ClientsContext } from '../../../harness/system.js';
import type { Operation, SystemWorkerContext, SystemWorkload } from '../../../harness/workload.js';
import type { Id } from '../../../history/ids.js';
import type { Login } from '../history/notes.js';
import { parentOf } from '../history/paths.js';
import { Client, type ClientHost, type Session } from './client.js';
import { Connection } from './connection.js';
import { Dialect } from './dialect.js';
import { LibraryConnection } from './library-connection.js';

/** With ZooKeeper's usual algorithm, SHA-1. */
const USUAL_LOGIN: Login = { credentials: 'owner:zooquake', id: 'owner:ozvzn7XUvLySxP0VM/8+iwVyzQE=' };

const LATELY_WRITTEN = 200;
/** Opening this many sessions takes far longer than an abandoned one needs to expire, so older ones can be forgotten. */
const MOST_REMEMBERED = 20_000;
/** Each time so many clients have been made, those with no session and no connection are let go. */
const MOST_IDLE = 2000;

export type ZooKeeperRun = Run<Clients>;
export type ZooKeeperNemesis<F extends Fault = Fault> = Nemesis<F, ZooKeeperRun>;
export type Workload<Op extends Operation = Operation> = SystemWorkload<Client, Op>;
export type WorkerContext = SystemWorkerContext<Client>;

/** Makes a run's clients, and remembers them and their sessions for the time when the run settles. */
export class Clients implements ClientSource<Client> {
  /** A digest login, with its id under the server's own algorithm. It needs the capability `digest-logins`. */
  readonly login = { ...USUAL_LOGIN };
  /** Opening a session is then no write. Set it before any client is made. */
  hasLocalSessions = false;
  private readonly clients = new Set<Client>();
  private readonly sessions = new Map<Id, Session>();
  private readonly hosts = new Map<string, ClientHost>();
  /** The paths that clients have written lately, the latest last. */
  private readonly written = new Set<string>();
  private made = 0;
  private connections = 0;

  /** Clients work under the znode `root`, and call it `/`. */
  constructor(
    private readonly parts: ClientsContext,
    private readonly root = '/zooquake',
  ) {}

  /** Checkers know only the run's own root, so a client with another must leave its reads and writes unrecorded. */
  make(name: string, { root = this.root, library }: { root?: string; library?: string } = {}): Client {
    const key = `${library} ${root}`;
    const host = this.hosts.get(key) ?? this.hostFor(root, library);
    this.hosts.set(key, host);
    const client = new Client(name, this.parts.random.fork(`${name}/${this.made++}`), host);
    if (this.made % MOST_IDLE === 0) for (const each of this.clients) if (each.isIdle) this.clients.delete(each);
    this.clients.add(client);
    return client;
  }

  /** Any session that a client of this run has had lately, unless it is known to be closed. */
  session(id: Id): Session | undefined {
    return this.sessions.get(id);
  }

  /** The znodes that clients have written last, or tried to, with their parents. */
  latelyWritten(): string[] {
    return [...new Set([...this.written].flatMap((path) => [path, parentOf(path) ?? path]))];
  }

  /** For a znode that is gone on every replica. Should it come back on one, its parent's Stat shows that. */
  forgetWritten(path: string): void {
    if (this.written.delete(path)) this.written.add(parentOf(path) ?? path);
  }

  /** Closes each session that a client still holds, with one try for a connection where it has none. */
  async closeAll(): Promise<void> {
    const closing = [...this.clients].map(async (client) => {
      if (client.session && client.node === undefined) await client.resume(this.parts.cluster.nodes[0] as number);
      await this.release(client);
      client.abandon();
    });
    await Promise.all(closing);
  }

  async release(client: Client): Promise<void> {
    if (client.node !== undefined) await client.close();
  }

  abandonAll(): void {
    for (const client of this.clients) client.abandon();
  }

  private hostFor(root: string, library: string | undefined): ClientHost {
    const { time, recorder, cluster, capabilities, running } = this.parts;
    const dialect = new Dialect((running?.subtree ?? '') + root);
    return {
      time,
      capabilities,
      timing: cluster.timing,
      login: this.login,
      hasLocalSessions: this.hasLocalSessions,
      nodes: () => cluster.nodes,
      remember: (session, holder) => {
        this.clients.add(holder);
        if (this.sessions.set(session.id, session).size > MOST_REMEMBERED)
          this.sessions.delete(this.sessions.keys().next().value as Id);
      },
      forget: ({ id }) => this.sessions.delete(id),
      wrote: (path) => {
        if (root !== this.root) return;
        this.written.delete(path);
        if (this.written.add(path).size > LATELY_WRITTEN)
          this.written.delete(this.written.values().next().value as string);
      },
      open: (node, owner) => {
        const parts = { clock: time.clock, recorder, dialect, process: this.connections++, node, ...owner };
        return library
          ? new LibraryConnection({ ...parts, entrance: cluster.net.address('client', node, 'client') })
          : new Connection({ ...parts, socket: cluster.net.connectClient(node) });
      },
    };
  }
}
