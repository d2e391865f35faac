import type { NodeId } from '../../history/ids.js';
import type { Notes } from '../../history/notes.js';
import type { Client } from './client/client.js';
import type { ZooKeeperRun } from './client/clients.js';
import { isSameTree } from './history/equality.js';
import { compareZxids, NO_ID, parseId } from './history/ids.js';
import { isUsualEntry } from './history/notes.js';
import { walk } from './walk.js';

export type Reading = Omit<Notes['replica'], 'round' | 'occasion' | 'atRest'>;

const READER_SESSION_TICKS = 100;

const sameTrees = (some: Reading[], others: Reading[]): boolean =>
  some.every((reading, at) => isSameTree(reading.entries, (others[at] as Reading).entries));

/**
 * Whether the zxids show that nothing but our own barriers was applied during the walks. They are the servers' own
 * claim, so trees that differ never count as at rest on their word alone.
 */
function isEvidentlyAtRest(readings: Reading[]): boolean {
  const zxids = readings.flatMap(({ barrier, upTo }) => (barrier && upTo ? [barrier, upTo] : []));
  const [first = NO_ID] = zxids.sort(compareZxids);
  return (
    zxids.length === 2 * readings.length &&
    new Set(readings.map(({ barrier }) => barrier)).size === readings.length &&
    zxids.every((zxid) => parseId(zxid) - parseId(first) < readings.length) &&
    sameTrees(readings.slice(1), readings)
  );
}

/** Reads each of some replicas through a session of its own, connected to that node alone. */
export class ReplicaReaders {
  private readonly readers: { node: NodeId; client: Client }[];

  constructor(
    private readonly run: ZooKeeperRun,
    nodes: readonly NodeId[],
  ) {
    this.readers = nodes.map((node) => ({ node, client: run.clients.make(`reader-${node}`) }));
  }

  /** Passes a barrier on every replica, and then walks them all. Gives undefined if any could not be read. */
  async read(roots?: readonly string[]): Promise<Reading[] | undefined> {
    const { recorder, cluster, capabilities } = this.run;
    const timeoutMs = READER_SESSION_TICKS * cluster.timing.tickMs;
    // Opening a session is a write, and none should come between the barriers.
    await Promise.all(this.readers.map(({ node, client }) => client.node ?? client.connect(node, { timeoutMs })));
    const barriers = await Promise.all(
      this.readers.map(({ client }) => (client.node === undefined ? undefined : client.barrier())),
    );
    if (barriers.includes(undefined)) return undefined;
    const after = recorder.lastIndex;
    const readings = await Promise.all(
      this.readers.map(async ({ node, client }, at): Promise<Reading | undefined> => {
        const session = client.session?.id;
        const tree = await walk(client, roots);
        const upTo = capabilities.includes('read-zxid') ? tree?.upTo : undefined;
        return tree && session
          ? { node, session, after, barrier: barriers[at], upTo, entries: tree.entries }
          : undefined;
      }),
    );
    return readings.every((reading) => reading !== undefined) ? readings : undefined;
  }

  /**
   * Reads until the replicas are evidently at rest or each gives the same tree twice running, and notes that round. The
   * second barriers come after all the first walks, so there was then a point in the order of writes at which each
   * replica held just that tree.
   */
  async record(occasion: Notes['replica']['occasion'], withinMs: number): Promise<void> {
    const { time, recorder, cluster } = this.run;
    // A walk sends hundreds of reads at once, which a server that has just started on a busy machine is slow to answer.
    for (const { client } of this.readers) client.patienceMs = Math.max(client.patienceMs, withinMs / 2);
    let latest: Reading[] | undefined;
    /** The first reading with an error that no race explains. A better one must not hide it. */
    let spoilt: Reading | undefined;
    const readAgain = async (): Promise<boolean> => {
      const earlier = latest;
      const later = await this.read();
      latest = later ?? earlier;
      spoilt ??= later?.find(({ entries }) => !entries.every(isUsualEntry));
      return later !== undefined && (isEvidentlyAtRest(later) || (earlier !== undefined && sameTrees(earlier, later)));
    };
    const atRest =
      (await readAgain()) || (await time.poll({ everyMs: cluster.timing.tickMs / 2, withinMs }, readAgain));
    if (spoilt && !latest?.includes(spoilt)) {
      recorder.note('replica', { round: recorder.lastIndex, occasion: 'quiet', atRest: false, ...spoilt });
    }
    const round = recorder.lastIndex;
    for (const reading of latest ?? []) recorder.note('replica', { round, occasion, atRest: !!atRest, ...reading });
  }

  async close(): Promise<void> {
    await Promise.all(
      this.readers.map(({ client }) => (client.node === undefined ? client.abandon() : client.close())),
    );
  }
}

/** One round of reading replicas, on sessions that last no longer. */
export async function recordReplicas(
  run: ZooKeeperRun,
  nodes: readonly NodeId[],
  occasion: Notes['replica']['occasion'],
  withinMs: number,
): Promise<void> {
  const readers = new ReplicaReaders(run, nodes);
  await readers.record(occasion, withinMs);
  await readers.close();
}
