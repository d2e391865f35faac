import type { GeneratorContext } from '../harness/generators.js';
import type { Worker } from '../harness/workload.js';
import { PERMISSIONS } from '../protocol/codes.js';
import type { Client } from '../systems/zookeeper/client/client.js';
import type { WorkerContext, Workload } from '../systems/zookeeper/client/clients.js';
import {
  type Acl,
  type MultiStep,
  OPEN_ACL,
  type Outcome,
  type RequestName,
} from '../systems/zookeeper/history/requests.js';
import { deal, type OperationOf } from './support/deck.js';
import { Janitor } from './support/janitor.js';
import { drawPipeline, sendPipeline } from './support/pipeline.js';
import { otherNode } from './support/sessions.js';
import { areAnswered, choose } from './support/variants.js';
import { drawOverlap, WatchEdges } from './support/watch-edges.js';

const ROOT = '/edges';
/** Past the buffers of a log, of a snapshot and of a connection. A history holds only a hash of data this long. */
const SIZES = [4097, 8200, 66_000];
const BAD_NAMES = ['.', '..', 'a\u0001'];
/** The scheme `auth` is not among them: on a secured ensemble it is valid, and would copy the user's login into the history. */
const BAD_ACLS: Acl[][] = [
  [],
  [{ perms: PERMISSIONS.all, scheme: 'world', id: 'someone' }],
  [{ perms: PERMISSIONS.all, scheme: 'nonesuch', id: 'anyone' }],
];
/** Releases differ in the longest that they take. */
const BAD_TTLS = [0, -1];
const LEASE_TICKS = 2;

const variant = ({ random }: GeneratorContext): { variant: number } => ({ variant: random.integer(0, 59) });

const kinds = {
  /** Random requests on a few znodes, all sent at once, so that each is judged against writes that are still in flight. */
  pipeline: { weight: 4, draw: ({ random }: GeneratorContext) => ({ requests: drawPipeline(random) }) },
  /** Data that is null or large, under a name that is not ASCII. */
  sizes: { weight: 1, draw: variant },
  malformed: { weight: 1, draw: variant, needs: 'acls' },
  /** Each kind of request, on a znode that withholds one permission. */
  forbidden: { weight: 1, draw: variant, needs: 'digest-logins' },
  /** A container or a TTL node, which must stay for as long as it has a child. */
  container: { weight: 1, draw: variant, needs: 'ttl-nodes' },
  query: { weight: 1, needs: 'tree-queries' },
  unwatch: { weight: 2, draw: variant, needs: 'remove-watches' },
  unsubscribe: { weight: 1, draw: variant, needs: 'persistent-watches' },
  overlap: { weight: 2, draw: drawOverlap, needs: 'watch-modes' },
  rewatch: { weight: 1, draw: variant },
  /** A session moves, and writes on the connection that it has left as well. */
  'stale-connection': { weight: 1 },
  /** A session is asked for with a wrong password, and then closes among writes that are in flight. */
  'hasty-close': { weight: 1, draw: variant },
} as const;

type EdgeOperation = OperationOf<typeof kinds>;

/** Each operation has a folder of its own, so that what it leaves unanswered excuses nothing later. */
class EdgeWorker implements Worker<EdgeOperation> {
  private readonly client: Client;
  private readonly other: Client;
  private readonly janitor: Janitor;

  constructor(private readonly context: WorkerContext) {
    this.client = context.newClient();
    this.other = context.newClient();
    this.janitor = new Janitor(context);
  }

  async perform(operation: EdgeOperation): Promise<boolean> {
    const { client, other } = this;
    const { f, value } = operation;
    const folder = `${ROOT}/${value}`;
    const areReady = await Promise.all([this.janitor.adopt(folder), client.ensureConnected(), other.ensureConnected()]);
    if (areReady.includes(false)) return false;
    if (f === 'forbidden') return this.tryForbidden(folder, operation.variant);
    const withStat = this.context.capabilities.includes('create2') || undefined;
    const made = await client.send('create', { path: folder, data: value, mode: 'persistent', withStat });
    if (made.type !== 'ok') return false;
    switch (f) {
      case 'pipeline':
        return areAnswered(...sendPipeline(client, operation.requests, { folder, value }, this.context.capabilities));
      case 'sizes':
        return this.varySize(`${folder}/ü 名`, value, operation.variant);
      case 'malformed': {
        const create = { path: `${folder}/a`, data: value, mode: 'persistent' } as const;
        const acl = choose(operation.variant, BAD_ACLS);
        // 3.5.3 would log such a create, and could never apply it. Whatever answers tree queries is newer.
        const checksTtls = (['ttl-nodes', 'tree-queries'] as const).every((it) =>
          this.context.capabilities.includes(it),
        );
        const badTtls = checksTtls ? [choose(operation.variant, BAD_TTLS)] : [];
        return areAnswered(
          ...badTtls.map((ttlMs) => client.send('create', { ...create, mode: 'ttl', ttlMs })),
          client.send('create', { ...create, path: `${folder}/${choose(operation.variant, BAD_NAMES)}` }),
          client.send('create', { ...create, acl }),
          client.send('setAcl', { path: folder, acl, version: -1 }),
        );
      }
      case 'container':
        return this.contain(`${folder}/box`, value, operation.variant);
      case 'query':
        return this.query(folder, value);
      case 'unwatch':
      case 'unsubscribe':
      case 'overlap':
      case 'rewatch': {
        const watches = new WatchEdges(client, other, this.context);
        const isDone = await (f === 'overlap'
          ? watches.overlap(folder, value, operation)
          : watches[f](folder, value, operation.variant));
        // A watch that is left would be set again for ever.
        if (!isDone) for (const each of [client, other]) each.abandon();
        return isDone;
      }
      case 'stale-connection':
        return this.writeOnBoth(folder, value);
      case 'hasty-close':
        return this.closeHastily(folder, value, operation.variant);
    }
  }

  /** A server caches its replies, so each state is read twice. */
  private varySize(path: string, value: string, variant: number): Promise<boolean> {
    const { client } = this;
    const large = `${value}é`.padEnd(choose(variant, SIZES), '.');
    const [first, second] = choose(variant, [
      [{ data: large }, { data: '', isNull: true }],
      [{ data: '', isNull: true }, { data: large }],
    ] as const);
    return areAnswered(
      client.send('create', { path, mode: 'persistent', ...first }),
      client.getData(path),
      client.send('setData', { path, version: 0, ...second }),
      client.getData(path),
      client.getData(path),
    );
  }

  /** The ACL never changes, since ZooKeeper can let a write pass by an old one (ZOOQUAKE-3). */
  private async tryForbidden(folder: string, variant: number): Promise<boolean> {
    const { client, janitor, context } = this;
    const { read, write, create, delete: remove, admin, all } = PERMISSIONS;
    const acl = [
      { perms: all - choose(variant, [read, write, create, remove, admin]), scheme: 'world', id: 'anyone' },
      { perms: all, scheme: 'digest', id: client.login.id },
    ];
    const child = `${folder}/a`;
    const isMade = await areAnswered(
      janitor.client.send('create', { path: folder, data: '', mode: 'persistent', acl }),
      janitor.client.create(child),
    );
    const check: MultiStep[] = [{ f: 'check', path: folder, version: -1 }];
    return (
      isMade &&
      areAnswered(
        client.create(`${folder}/b`),
        client.delete(child),
        client.setData(folder, folder),
        client.send('setAcl', { path: folder, acl, version: 0 }),
        client.getChildren(folder),
        client.send('getAcl', { path: folder }),
        ...(context.capabilities.includes('tree-queries') ? this.queriesOf(folder) : []),
        ...(context.capabilities.includes('multi') ? [client.send('multi', { steps: check })] : []),
      )
    );
  }

  private contain(path: string, value: string, variant: number): Promise<boolean> {
    const { client, context } = this;
    const kind = choose(variant, [
      { mode: 'container' },
      { mode: 'ttl', ttlMs: LEASE_TICKS * context.timing.tickMs },
    ] as const);
    return areAnswered(
      client.send('create', { path, data: value, ...kind }),
      client.create(`${path}/a`, value),
      variant % 3 === 0 ? client.delete(`${path}/a`) : client.getChildren(path),
    );
  }

  private queriesOf(path: string): Promise<Outcome<RequestName>>[] {
    return [this.client.send('getChildNames', { path }), this.client.send('getAllChildrenNumber', { path })];
  }

  /** The listings go with the queries, so that a checker has what they must agree with. */
  private async query(folder: string, value: string): Promise<boolean> {
    const { client, other } = this;
    const [inner, own, gone, foreign] = [`${folder}/a`, `${folder}/a/own`, `${folder}/gone`, `${folder}/foreign`];
    // A server keeps one copy of an ACL, which must outlive the first of its znodes.
    const reader = { perms: PERMISSIONS.read, scheme: 'digest', id: `${value}:none` };
    const acl = this.context.capabilities.includes('digest-logins') ? [...OPEN_ACL, reader] : undefined;
    const isMade = await areAnswered(
      client.send('create', { path: inner, data: value, mode: 'persistent', acl }),
      client.create(own, value, 'ephemeral'),
      client.send('create', { path: gone, data: value, mode: 'ephemeral', acl }),
      client.delete(gone),
      other.create(foreign, value, 'ephemeral'),
    );
    return (
      isMade &&
      areAnswered(
        ...[folder, inner, own, gone, foreign].map((path) => client.getChildren(path)),
        ...this.queriesOf(folder),
        client.send('getEphemerals', { prefix: folder }),
      )
    );
  }

  private async writeOnBoth(folder: string, value: string): Promise<boolean> {
    const { client, context } = this;
    if (!client.session) return false;
    const left = client.leaveConnectionOpen();
    const hasMoved =
      (await client.resume(otherNode(left?.node, context))).type === 'ok' &&
      (await areAnswered(client.getData(folder), client.setData(folder, `${value}-moved`)));
    const late = { path: `${folder}/late`, data: value, mode: 'persistent' } as const;
    if (hasMoved && left?.isOpen) await left.request('create', late, { patienceMs: client.patienceMs });
    left?.drop('client');
    return hasMoved;
  }

  private async closeHastily(folder: string, value: string, variant: number): Promise<boolean> {
    const { client, other, context } = this;
    const asked = otherNode(other.node, context);
    // A server drops its connection of a session before it looks at the password.
    if (asked === other.node) other.disconnect();
    await other.forgeResume(asked, choose(variant, [client.session, undefined]));
    if (!(await other.ensureConnected())) return false;
    const [kept, taken, last] = [`${folder}/kept`, `${folder}/taken`, `${folder}/last`];
    if (!(await areAnswered(other.create(kept, value, 'ephemeral'), other.create(taken, value, 'ephemeral'))))
      return false;
    // The close must remove what its session has made by then, and must spare what another has put in its place.
    const replaced = areAnswered(client.delete(taken), client.create(taken, `${value}-again`));
    void other.create(last, value, 'ephemeral');
    const closed = other.close();
    void other.create(`${folder}/behind`, value, 'ephemeral');
    const retaken = areAnswered(client.create(kept, `${value}-again`), client.create(last, `${value}-again`));
    await Promise.all([replaced, closed, retaken]);
    return areAnswered(client.getChildren(folder));
  }
}

export const edges: Workload<EdgeOperation> = {
  name: 'edges',
  summary:
    'what a tidy library seldom sends: long pipelines, odd sizes, refusals, queries, removed watches, stale connections',
  setUp: (client) => client.ensurePath(ROOT),
  generator: deal(kinds),
  worker: (context) => new EdgeWorker(context),
};
