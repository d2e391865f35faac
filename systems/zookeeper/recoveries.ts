// A replica that recovers wrongly may be mended by its next snapshot, long before the whole trees are next compared.

import type { Load, Package } from '../../harness/package.js';
import type { NodeId } from '../../history/ids.js';
import type { Client } from './client/client.js';
import type { ZooKeeperRun } from './client/clients.js';
import { breaksOff } from './client/outcomes.js';

/** Under load a znode can change between two reads of it, but seldom this many times running. */
const READS = 4;
/** Sessions that were abandoned may still be expiring. */
const REST_PATIENCE_TICKS = 15;
/** Whole trees are dear to read, so this doubles each time. */
const FIRST_PAUSE_TICKS = 5;

/** Each znode's Stat and ACL, or its error, as one text. Undefined if the replica could not be read. */
async function outlinesOf(client: Client, paths: string[]): Promise<string[] | undefined> {
  if (client.node === undefined || !(await client.barrier())) return undefined;
  const outcomes = await Promise.all(paths.map((path) => client.send('getAcl', { path }, { unrecorded: true })));
  if (outcomes.some(breaksOff)) return undefined;
  return outcomes.map((outcome) => (outcome.type === 'ok' ? JSON.stringify(outcome.value) : outcome.error));
}

/** Whether these replicas keep differing in a znode that was written lately. Undefined if one could not be read. */
async function seemToDiffer({ clients }: ZooKeeperRun, nodes: NodeId[]): Promise<boolean | undefined> {
  const readers = nodes.map((node) => ({ node, client: clients.make(`reader-${node}`) }));
  await Promise.all(readers.map(({ node, client }) => client.connect(node)));
  let suspects: string[] | undefined = clients.latelyWritten();
  for (let reads = 0; reads < READS && suspects?.length; reads++) {
    const paths: string[] = suspects;
    const readings = await Promise.all(readers.map(({ client }) => outlinesOf(client, paths)));
    for (const [at, path] of paths.entries())
      if (readings.every((reading) => reading?.[at] === 'NoNode')) clients.forgetWritten(path);
    suspects = readings.includes(undefined)
      ? undefined
      : paths.filter((_, at) => readings.some((reading) => reading?.[at] !== readings[0]?.[at]));
  }
  await Promise.all(readers.map(({ client }) => (client.node === undefined ? client.abandon() : client.close())));
  return suspects && suspects.length > 0;
}

/**
 * After each catch-up, glances at the follower and its leader while the load goes on. That proves nothing and its reads are
 * not recorded, but a difference has the load paused and the whole trees compared at once.
 */
export function recoveriesPackage(): Package<ZooKeeperRun> {
  /** By follower, the leader that it has caught up with since the last glance. */
  const caughtUp = new Map<NodeId, NodeId>();
  let pause = { ticks: FIRST_PAUSE_TICKS, until: 0 };
  return {
    async run({ cluster }) {
      cluster.net.packets?.listen(({ type, from, to }) => {
        if (type === 'UPTODATE') caughtUp.set(to as NodeId, from as NodeId);
      });
    },
    async inspect(run: ZooKeeperRun, load: Load) {
      const { cluster, time } = run;
      if (caughtUp.size === 0 || time.now() < pause.until) return;
      const serves = async (node: NodeId): Promise<NodeId[]> =>
        cluster.state(node) === 'running' && (await cluster.role(node)) !== 'none' ? [node] : [];
      const nodes = (await Promise.all([...new Set([...caughtUp].flat())].map(serves))).flat();
      // A node that no longer serves will catch up again. One that is about to serve is looked at next time.
      const followers = nodes.filter((node) => nodes.includes(caughtUp.get(node) as NodeId));
      if (followers.length === 0) return;
      for (const follower of followers) caughtUp.delete(follower);
      if (!(await seemToDiffer(run, nodes))) return;
      const serving = (await Promise.all(cluster.nodes.map(serves))).flat();
      await load.compareReplicas(serving, REST_PATIENCE_TICKS * cluster.timing.tickMs);
      pause = { ticks: 2 * pause.ticks, until: time.now() + pause.ticks * cluster.timing.tickMs };
    },
  };
}
