import type { NodeId } from '../../history/ids.js';
import type { Notes } from '../../history/notes.js';
import type { Client } from '../client/client.js';
import type { Run } from './run.js';
import { walk } from './walk.js';

export type Reading = Omit<Notes['replica'], 'round' | 'occasion' | 'atRest'>;

const READER_SESSION_TICKS = 100;

const sameTrees = (some: Reading[], others: Reading[]): boolean =>
  some.every(({ entries }, at) => JSON.stringify(entries) === JSON.stringify(others[at]?.entries));

/** Reads each of some replicas through a session of its own, connected to that node alone. */
export class ReplicaReaders {
  private readonly readers: { node: NodeId; client: Client }[];

  constructor(
    private readonly run: Run,
    nodes: readonly NodeId[],
  ) {
    this.readers = nodes.map((node) => ({ node, client: run.clients.make(`reader-${node}`) }));
  }

  /** Passes a barrier on every replica, and then walks them all. Gives undefined if any could not be read. */
  async read(): Promise<Reading[] | undefined> {
    const { recorder, cluster, capabilities } = this.run;
    const timeoutMs = READER_SESSION_TICKS * cluster.timing.tickMs;
    const barriers = await Promise.all(
      this.readers.map(async ({ node, client }) => {
        if (client.node === undefined && (await client.connect(node, { timeoutMs })).type !== 'ok') return undefined;
        return client.barrier();
      }),
    );
    if (barriers.includes(undefined)) return undefined;
    const after = recorder.lastIndex;
    const readings = await Promise.all(
      this.readers.map(async ({ node, client }, at): Promise<Reading | undefined> => {
        const session = client.session?.id;
        const tree = await walk(client);
        const upTo = capabilities.includes('read-zxid') ? tree?.upTo : undefined;
        return tree && session
          ? { node, session, after, barrier: barriers[at], upTo, entries: tree.entries }
          : undefined;
      }),
    );
    return readings.every((reading) => reading !== undefined) ? readings : undefined;
  }

  /**
   * Reads until every replica gives the same tree twice running, and notes that round. The second barriers come after
   * all the first walks, so there was then a point in the order of writes at which each replica held just that tree.
   */
  async record(occasion: Notes['replica']['occasion'], withinMs: number): Promise<void> {
    const { time, recorder, cluster } = this.run;
    let latest = await this.read();
    const atRest = await time.poll({ everyMs: cluster.timing.tickMs / 2, withinMs }, async () => {
      const earlier = latest;
      const later = await this.read();
      latest = later ?? earlier;
      return earlier !== undefined && later !== undefined && sameTrees(earlier, later);
    });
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
  run: Run,
  nodes: readonly NodeId[],
  occasion: Notes['replica']['occasion'],
  withinMs: number,
): Promise<void> {
  const readers = new ReplicaReaders(run, nodes);
  await readers.record(occasion, withinMs);
  await readers.close();
}
