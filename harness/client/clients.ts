import type { Id } from '../../history/ids.js';
import type { Capability } from '../../history/notes.js';
import type { Cluster } from '../cluster.js';
import type { Random } from '../random.js';
import type { Recorder } from '../recorder.js';
import type { Time } from '../time.js';
import { Client, type ClientHost, type Session } from './client.js';
import { Connection } from './connection.js';
import { Dialect } from './dialect.js';
import { LibraryConnection } from './library-connection.js';

export type ClientLibrary = 'node-zookeeper-client';

export interface ClientsParts {
  time: Time;
  random: Random;
  recorder: Recorder;
  cluster: Pick<Cluster, 'links' | 'nodes' | 'timing'>;
  capabilities: readonly Capability[];
  /** The node under which clients work. They call it `/`. */
  root: string;
  /** Stands before every root, so that no client can name a node outside it. */
  chroot?: string;
}

/** Makes a run's clients, and remembers them and their sessions for the time when the run settles. */
export class Clients {
  private readonly clients = new Set<Client>();
  private readonly sessions = new Map<Id, Session>();
  private readonly hosts = new Map<string, ClientHost>();
  private made = 0;
  private connections = 0;

  constructor(private readonly parts: ClientsParts) {}

  /** Checkers know only the run's own root, so a client with another must leave its reads and writes unrecorded. */
  make(name: string, root: string = this.parts.root, library?: ClientLibrary): Client {
    const key = `${library} ${root}`;
    const host = this.hosts.get(key) ?? this.hostFor(root, library);
    this.hosts.set(key, host);
    const client = new Client(name, this.parts.random.fork(`${name}/${this.made++}`), host);
    this.clients.add(client);
    return client;
  }

  /** Any session that a client of this run ever had, unless it is known to be closed. */
  session(id: Id): Session | undefined {
    return this.sessions.get(id);
  }

  /** Closes each session that a client still holds, with one try for a connection where it has none. */
  async closeAll(): Promise<void> {
    const closing = [...this.clients].map(async (client) => {
      if (client.session && client.node === undefined) await client.resume(this.parts.cluster.nodes[0] as number);
      if (client.node !== undefined) await client.close();
      client.abandon();
    });
    await Promise.all(closing);
  }

  abandonAll(): void {
    for (const client of this.clients) client.abandon();
  }

  private hostFor(root: string, library: ClientLibrary | undefined): ClientHost {
    const { time, recorder, cluster, capabilities, chroot = '' } = this.parts;
    const dialect = new Dialect(chroot + root);
    return {
      time,
      capabilities,
      timing: cluster.timing,
      nodes: () => cluster.nodes,
      remember: (session) => this.sessions.set(session.id, session),
      forget: ({ id }) => this.sessions.delete(id),
      open: (node, owner) => {
        const parts = { clock: time.clock, recorder, dialect, process: this.connections++, node, ...owner };
        return library
          ? new LibraryConnection({ ...parts, entrance: cluster.links.clientEntrance(node) })
          : new Connection({ ...parts, socket: cluster.links.connectClient(node) });
      },
    };
  }
}
