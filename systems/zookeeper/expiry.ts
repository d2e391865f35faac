import type { Id, NodeId } from '../../history/ids.js';
import type { Session } from './client/client.js';
import type { ZooKeeperRun } from './client/clients.js';
import { epochOf, NO_ID } from './history/ids.js';
import { type Reading, ReplicaReaders } from './replicas.js';

/** Expiry is rounded up to a tick, hears of pings late, and has to be committed; and machines are busy. */
const EXPIRY_SLACK_TICKS = 15;
/** More than the least that the checker allows, so that it can use the answer. */
const LEAST_SLACK_MS = 2000;
const COMMIT_TICKS = 3;
const MOST_EPOCHS = 4;
const MOST_FAILED_READS = 50;

function ephemeralsIn(readings: Reading[]): { paths: string[]; owners: Id[] } {
  const found = readings.flatMap(({ entries }) =>
    entries.flatMap((e) => ('stat' in e && e.stat.ephemeralOwner !== NO_ID ? [e] : [])),
  );
  return {
    paths: [...new Set(found.map(({ path }) => path))],
    owners: [...new Set(found.map(({ stat }) => stat.ephemeralOwner))],
  };
}

/** Gives the sessions that still own an ephemeral node after their timeout and slack have passed under one leader. */
async function outlastOwners(run: ZooKeeperRun, nodes: readonly NodeId[]): Promise<Session[]> {
  const { time, clients, cluster } = run;
  const { tickMs } = cluster.timing;
  const slackMs = Math.max(EXPIRY_SLACK_TICKS * tickMs, LEAST_SLACK_MS);
  const readers = new ReplicaReaders(run, nodes);
  const epochs = new Set<number>();
  let since = time.now();
  let failedReads = 0;
  // No client is left to make more, so after one look at the whole tree only these are read.
  let ephemerals: string[] | undefined;
  const overdue = await time.poll({ everyMs: 2 * tickMs }, async () => {
    const readings = await readers.read(ephemerals);
    if (!readings) return ++failedReads > MOST_FAILED_READS && [];
    // Each new leader gives every session its full timeout again.
    const epoch = epochOf(readings[0]?.barrier ?? NO_ID);
    if (!epochs.has(epoch)) since = time.now();
    if (epochs.add(epoch).size > MOST_EPOCHS) return [];
    const { paths, owners } = ephemeralsIn(readings);
    ephemerals = paths;
    const open = owners.flatMap((id) => clients.session(id) ?? []);
    return open.every(({ grantedMs }) => time.now() - since > grantedMs + slackMs) && open;
  });
  await readers.close();
  return overdue ?? [];
}

/**
 * Waits for abandoned sessions to expire. Where an ephemeral node is left, it asks the ensemble whether its session is
 * alive: just once, since asking revives it, and between barriers, since only the real leader's word counts.
 */
export async function awaitExpiry(run: ZooKeeperRun, nodes: readonly NodeId[]): Promise<void> {
  const { clients, time, cluster } = run;
  const overdue = await outlastOwners(run, nodes);
  if (overdue.length === 0) return;
  const node = nodes[0] as NodeId;
  const witness = clients.make('witness');
  if ((await witness.connect(node)).type !== 'ok') return;
  await witness.barrier();
  await Promise.all(
    overdue.map(async (session) => {
      const client = clients.make('ghost');
      client.session = session;
      await client.resume(node);
      client.abandon();
    }),
  );
  await witness.barrier();
  await time.sleep(COMMIT_TICKS * cluster.timing.tickMs);
  await witness.close();
}
