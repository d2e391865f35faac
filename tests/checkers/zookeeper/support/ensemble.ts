import { parentOf, Store } from './store.js';

export const MODERN = ['multi', 'multi-read', 'read-zxid', 'persistent-watches', 'sequence-counts-creates'];
export const TICK_MS = 100;
const WRITES = new Set(['create', 'delete', 'setData', 'setAcl', 'multi', 'close']);
const noWatches = () => ({
  data: new Set(),
  exist: new Set(),
  child: new Set(),
  persistent: new Set(),
  recursive: new Set(),
});

/**
 * A correct ensemble that records a history, with every step under its caller's control: when a request is committed,
 * how far each replica lags, and what becomes of a request whose connection is lost.
 */
export class Ensemble {
  nowMs = 0;
  /** Sent on a connection that was then lost. Any of them may still be committed. */
  strays = [];
  /** Lets a test falsify the next reply. */
  alter;
  readonly log = [];
  readonly leader;
  readonly replicas;
  private count = 0;
  private epoch = 1;
  private counter = 0;
  private connections = 0;
  private sessions = 0;
  /** By session: the node on which it was last opened or resumed. */
  private readonly owners = new Map();

  constructor(
    private readonly emit,
    readonly capabilities = MODERN,
    localSessions = undefined,
    tickMs = TICK_MS,
  ) {
    const makeStore = () => new Store(capabilities.includes('sequence-counts-creates'));
    this.leader = makeStore();
    this.replicas = [1, 2, 3].map((node) => ({ node, store: makeStore(), applied: 0, clients: new Set() }));
    const timing = { tickMs, initLimit: 10, syncLimit: 5, minSessionMs: 200, maxSessionMs: 60_000 };
    this.note('start', { capabilities, timing, nodes: [1, 2, 3], localSessions });
  }

  record(event) {
    this.nowMs += 0.25;
    this.emit({ index: this.count, time: this.nowMs * 1e6, ...event });
    return this.count++;
  }

  note(f, value) {
    return this.record({ kind: 'note', process: 'harness', type: 'info', f, value });
  }

  client(name, timeoutMs = 1000) {
    return { name, timeoutMs, watches: noWatches(), logins: [], queue: [], replica: undefined, session: undefined };
  }

  /** Opens a session, or resumes the client's own. */
  connect(client, node) {
    const replica = this.replicas[node - 1];
    const { name, timeoutMs, session: resume, lastZxid } = client;
    Object.assign(client, { process: this.connections++, node, xid: 0, armed: noWatches(), renewedAtMs: this.nowMs });
    const request = this.invoke(client, 'connect', { client: name, timeoutMs, resume, lastZxid });
    if (!resume) {
      client.session = client.nextId ?? `0x${(0x1000000000000n + BigInt(++this.sessions)).toString(16)}`;
      this.commit({ f: 'connect', session: client.session });
    }
    if (!this.leader.sessions.has(client.session)) return this.settle(client, request, { error: 'SessionExpired' });
    while (
      !replica.isStuck &&
      (!resume || BigInt(replica.store.zxid) < BigInt(lastZxid ?? 0)) &&
      this.advance(replica)
    );
    client.replica = replica;
    this.owners.set(client.session, node);
    replica.clients.add(client);
    this.settle(client, request, { answer: { session: client.session, grantedMs: timeoutMs } });
    for (const credentials of client.logins) this.send(client, 'addAuth', { scheme: 'digest', credentials });
    const lists = Object.entries(client.watches).map(([kind, paths]) => [kind, [...paths]]);
    if (lists.some(([, paths]) => paths.length > 0)) {
      this.send(client, 'setWatches', { since: lastZxid, ...Object.fromEntries(lists) });
    }
  }

  send(client, f, args) {
    client.queue.push(this.invoke(client, f, args));
  }

  barrier(client) {
    if (this.capabilities.includes('multi'))
      this.send(client, 'multi', { steps: [{ f: 'check', path: '/', version: -1 }] });
    else this.send(client, 'setData', { path: '/', data: '', version: 2 ** 30 });
  }

  /** Serves the read at the head of the client's queue, or commits the write there. */
  serve(client) {
    const [request] = client.queue;
    if (!request || request.zxid) return;
    if (WRITES.has(request.f)) this.commit(request);
    else this.answer(client, this.read(client, request));
  }

  commit(request) {
    request.zxid = `0x${this.epoch.toString(16)}${(++this.counter).toString(16).padStart(8, '0')}`;
    request.time = Math.floor(this.nowMs);
    this.leader.apply(request);
    this.log.push(request);
  }

  /** The leader refuses what comes through a node that the session has left. */
  commitStray(request) {
    if (this.owners.get(request.session) === request.context.node) this.commit(request);
  }

  /** Applies one more transaction on a replica, if there is one. */
  advance(replica) {
    const transaction = this.log[replica.applied];
    if (!transaction) return false;
    replica.applied++;
    const isSkipped = transaction.skippedBy?.includes(replica.node);
    const reply = replica.store.apply(isSkipped ? { ...transaction, f: 'nothing' } : transaction);
    for (const [event, path] of reply.changes) for (const client of replica.clients) this.fire(client, event, path);
    for (const client of replica.clients) {
      if (client.queue[0] === transaction) this.answer(client, reply);
      if (transaction.f === 'close' && client.session === transaction.session) this.drop(client, 'server');
    }
    return true;
  }

  catchUp(replica) {
    while (this.advance(replica));
  }

  drop(client, by = 'client', error = 'ConnectionLoss') {
    if (!client.replica) return;
    client.replica.clients.delete(client);
    client.replica = undefined;
    for (const request of client.queue.splice(0)) {
      this.settle(client, request, { error, type: 'info' });
      if (WRITES.has(request.f) && !request.zxid) this.strays.push(request);
    }
    this.note('disconnect', { process: client.process, session: client.session, by });
  }

  elect() {
    for (const { clients } of this.replicas) for (const client of clients) this.drop(client, 'server');
    this.epoch++;
    this.counter = 0;
  }

  /** Reads every replica, as the harness does. */
  readReplicas(occasion, atRest = true) {
    const readers = this.replicas.map((replica) => {
      const reader = this.client(`reader-${replica.node}`, 60_000);
      this.connect(reader, replica.node);
      this.barrier(reader);
      this.serve(reader);
      this.catchUp(replica);
      return reader;
    });
    const after = this.count - 1;
    for (const { node, session, lastZxid: barrier, replica } of readers) {
      this.note('replica', {
        node,
        round: after,
        occasion,
        atRest,
        session,
        after,
        barrier,
        entries: replica.store.entries(),
      });
    }
    for (const reader of readers) {
      this.send(reader, 'close', {});
      this.serve(reader);
      this.catchUp(reader.replica);
    }
  }

  tell(client, event, path) {
    if (client.dropsEvents) return;
    this.note('watch', { process: client.process, session: client.session, event, path });
    this.takeFired(client.watches, event, path);
  }

  private takeFired({ data, exist, child }, event, path) {
    const ofNode = event !== 'NodeChildrenChanged';
    const ofChildren = !ofNode || event === 'NodeDeleted';
    return [ofNode && data.delete(path), ofNode && exist.delete(path), ofChildren && child.delete(path)].includes(true);
  }

  private fire(client, event, path) {
    const { persistent, recursive } = client.armed;
    const isInSubtree = (at) => at !== undefined && (recursive.has(at) || isInSubtree(parentOf(at)));
    const isWatched =
      persistent.has(path) || (event !== 'NodeChildrenChanged' && recursive.size > 0 && isInSubtree(path));
    if (this.takeFired(client.armed, event, path) || isWatched) this.tell(client, event, path);
  }

  private read(client, { f, args }) {
    const { store } = client.replica;
    const arm = (kind) => {
      for (const watches of [client.armed, client.watches]) watches[kind].add(args.path);
    };
    if (f === 'addWatch') arm(args.recursive ? 'recursive' : 'persistent');
    if (f === 'setWatches') this.restoreWatches(client, args);
    if (['addWatch', 'setWatches', 'addAuth', 'sync', 'reconfig'].includes(f)) return { answer: {} };
    const reply = store.read(f, args, client.logins);
    if (args.watch && reply.answer) arm(f === 'getChildren' ? 'child' : 'data');
    else if (args.watch && f === 'exists') arm('exist');
    return reply;
  }

  private restoreWatches(client, { since, ...lists }) {
    for (const [kind, paths] of Object.entries(lists)) {
      for (const path of paths) {
        const stat = client.replica.store.nodes.get(path)?.stat;
        const ifNewer = (zxid, event) => (stat ? BigInt(stat[zxid]) > BigInt(since) && event : 'NodeDeleted');
        const event = {
          data: ifNewer('mzxid', 'NodeDataChanged'),
          child: ifNewer('pzxid', 'NodeChildrenChanged'),
          exist: stat && 'NodeCreated',
        }[kind];
        if (event) this.tell(client, event, path);
        else client.armed[kind].add(path);
      }
    }
  }

  private invoke(client, f, args) {
    const { process, node, session, logins } = client;
    const context = { kind: 'request', process, node, session, xid: client.xid++, f };
    const call = this.record({ ...context, type: 'invoke', value: args });
    return { f, args, session, logins: [...logins], context, call };
  }

  private answer(client, reply) {
    const request = client.queue.shift();
    // Old releases put the leader's newest zxid in the header of a read.
    const ofRead = (this.capabilities.includes('read-zxid') ? client.replica.store : this.leader).zxid;
    const zxid = request.f === 'addAuth' ? undefined : (request.zxid ?? ofRead);
    if (zxid && BigInt(zxid) > BigInt(client.lastZxid ?? 0)) client.lastZxid = zxid;
    this.settle(client, request, { ...reply, zxid });
  }

  private settle(client, { context, call, args }, reply) {
    const { answer, error, culprit, zxid, type = error ? 'fail' : 'ok' } = this.alter?.(reply) ?? reply;
    this.alter = undefined;
    const value = error ? args : { ...args, ...answer };
    this.record({ ...context, session: client.session, type, value, error, culprit, zxid, call });
  }
}
