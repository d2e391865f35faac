import type { GeneratorContext } from '../harness/generators.js';
import type { Worker } from '../harness/workload.js';
import type { Client } from '../systems/zookeeper/client/client.js';
import type { WorkerContext, Workload } from '../systems/zookeeper/client/clients.js';
import { QUOTA_LIMITS, type QuotaWrite, type Usage } from '../systems/zookeeper/history/quota.js';
import type { Outcome, RequestName } from '../systems/zookeeper/history/requests.js';
import { deal, type OperationOf } from './support/deck.js';

/** ZooKeeper keeps quotas outside the run's root, which is all that the checkers of requests know. */
const UNRECORDED = { unrecorded: true };
const NAMES = ['a', 'b', 'c', 'd'];
const LIMITS = `count=-1,bytes=-1=;byteHardLimit=${QUOTA_LIMITS.bytes};countHardLimit=${QUOTA_LIMITS.count}`;
/** A folder is replaced after so many writes, so that quotas are also set and removed under faults. */
const WRITES_IN_A_FOLDER = 40;

const quotaOf = (folder: string): string => `/zookeeper/quota${folder}`;

/** Sizes in steps of a quarter of the limit often meet it exactly. */
const draw = ({ random }: GeneratorContext): { name: string; bytes: number } => ({
  name: random.pick(NAMES),
  bytes: (random.integer(0, 3) * QUOTA_LIMITS.bytes) / 4,
});

const kinds = { put: { weight: 3, draw }, remove: { weight: 1, draw } };

type QuotaOperation = OperationOf<typeof kinds>;

/** By path, the bytes of the folder and of each of its children; and what the replica itself has counted. */
interface Reading {
  sizes: Map<string, number>;
  counted: Usage;
}

/** Each worker has a folder of its own and makes one write at a time, so that it knows what its quota must say. */
class QuotaWorker implements Worker<QuotaOperation> {
  /** One for each node. */
  private readonly clients: Client[];
  private readonly retired: string[] = [];
  private folder?: { path: string; writes: number };

  constructor(private readonly context: WorkerContext) {
    this.clients = context.nodes.map(() => context.newClient({ root: '' }));
  }

  async perform({ f, name, bytes, value }: QuotaOperation): Promise<boolean> {
    const { clients, context } = this;
    const client = context.random.pick(clients);
    if (!(await this.connect())) return false;
    this.folder ??= await this.open(client, `/zooquake-quota-${value}`);
    const { folder } = this;
    // A leader judges a write by what it has applied, and only a barrier on every node shows that to be everything.
    const readings = folder ? await Promise.all(clients.map((each) => read(each, folder.path))) : [];
    if (!folder || !readings.every((reading) => reading !== undefined)) return false;

    const path = `${folder.path}/${name}`;
    const before = readings[0]?.sizes.get(path);
    if (f === 'remove' && before === undefined) return false;
    const write: QuotaWrite = {
      folder: folder.path,
      isEnforced: context.capabilities.includes('enforced-quotas'),
      replicas: readings.map(({ sizes, counted }, at) => ({
        node: context.nodes[at] as number,
        counted,
        held: { count: sizes.size, bytes: [...sizes.values()].reduce((a, b) => a + b, 0) },
      })),
      adds: {
        count: f === 'remove' ? -1 : Number(before === undefined),
        bytes: (f === 'remove' ? 0 : bytes) - (before ?? 0),
      },
    };
    const send = (data: string): Promise<Outcome<RequestName>> => {
      if (f === 'remove') return client.send('delete', { path, version: -1 }, UNRECORDED);
      if (before === undefined) return client.send('create', { path, data, mode: 'persistent' }, UNRECORDED);
      return client.send('setData', { path, data, version: -1 }, UNRECORDED);
    };
    const { type } = await context.recorder.operation({ workload: 'quota', f, value: write }, async () => {
      const outcome = await send('.'.repeat(bytes));
      const isRefused = outcome.type === 'fail' && outcome.error === 'QuotaExceeded';
      return isRefused ? { type: 'ok', value: { ...write, isRefused } } : { type: outcome.type };
    });
    // An unanswered write could take effect between a later reading and its write.
    if (type === 'info' || ++folder.writes === WRITES_IN_A_FOLDER) {
      this.retired.push(folder.path);
      this.folder = undefined;
    }
    return type === 'ok';
  }

  private async connect(): Promise<boolean> {
    const { clients, context } = this;
    const connecting = context.nodes.map(async (node, at) => {
      const client = clients[at] as Client;
      if (client.node === undefined && client.session) await client.resume(node);
      if (!client.session) await client.connect(node);
      return client.node !== undefined;
    });
    if (!(await Promise.all(connecting)).includes(false)) return true;
    await context.time.sleep(context.timing.tickMs);
    return false;
  }

  /** Sets a quota as zkCli does, on a folder that already has a child. */
  private async open(client: Client, path: string): Promise<typeof this.folder> {
    for (const old of this.retired.splice(0)) {
      const paths = [...nodesOf(old).map(([each]) => each), ...NAMES.map((name) => `${old}/${name}`)].reverse();
      await Promise.all(paths.map((each) => client.send('delete', { path: each, version: -1 }, UNRECORDED)));
    }
    const made = await Promise.all(
      nodesOf(path).map(([each, data]) => client.send('create', { path: each, data, mode: 'persistent' }, UNRECORDED)),
    );
    if (made.every(({ type }) => type === 'ok')) return { path, writes: 0 };
    this.retired.push(path);
    return undefined;
  }
}

const nodesOf = (folder: string): [path: string, data: string][] => [
  [folder, ''],
  [`${folder}/a`, '.'.repeat(QUOTA_LIMITS.bytes / 4)],
  [quotaOf(folder), ''],
  [`${quotaOf(folder)}/zookeeper_limits`, LIMITS],
  [`${quotaOf(folder)}/zookeeper_stats`, 'count=0,bytes=0'],
];

async function read(client: Client, folder: string): Promise<Reading | undefined> {
  if (!(await client.barrier())) return undefined;
  const paths = [folder, ...NAMES.map((name) => `${folder}/${name}`)];
  const [stats, found] = await Promise.all([
    // A server changes this znode's data and not its Stat, so getData could be answered from its cache of replies.
    client.send('multiRead', { paths: [`${quotaOf(folder)}/zookeeper_stats`] }, UNRECORDED),
    Promise.all(paths.map((path) => client.send('exists', { path }, UNRECORDED))),
  ]);
  if (stats.type !== 'ok' || found.some((each) => each.type !== 'ok' && each.error !== 'NoNode')) return undefined;
  const [result] = stats.value.results;
  const [, count = -1, bytes = -1] =
    /^count=(-?\d+),bytes=(-?\d+)/.exec(result && 'data' in result ? result.data : '') ?? [];
  return {
    sizes: new Map(
      found.flatMap((each) => (each.type === 'ok' ? [[each.value.path, each.value.stat.dataLength]] : [])),
    ),
    counted: { count: Number(count), bytes: Number(bytes) },
  };
}

export const quota: Workload<QuotaOperation> = {
  name: 'quota',
  summary:
    'each replica counts the znodes and bytes under a quota rightly, and with enforceQuota refuses what exceeds it',
  needs: ['hard-quotas'],
  concurrency: 2,
  checkers: ['quota'],
  generator: deal(kinds),
  worker: (context) => new QuotaWorker(context),
};
