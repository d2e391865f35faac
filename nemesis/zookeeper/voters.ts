import { recoveryPatienceMs, takesWrites } from '../../harness/serving.js';
import type { NodeId } from '../../history/ids.js';
import type { ZooKeeperRun } from '../../systems/zookeeper/client/clients.js';

/** Other faults strike meanwhile, so a change gets several times the patience of a recovery. */
const PATIENCES = 3;

/**
 * Asks again and again, through any of `gates`, until the ensemble has taken the new list. The request spells out the
 * whole list, or names only the node that is `changed`.
 */
async function reconfigure(run: ZooKeeperRun, gates: readonly NodeId[], changed?: NodeId): Promise<boolean> {
  const { cluster, clients, time } = run;
  const { voters, observers } = cluster.roster;
  const client = clients.make('operator');
  let tries = 0;
  const patience = { everyMs: cluster.timing.tickMs, withinMs: PATIENCES * recoveryPatienceMs(run) };
  const isDone = await time.poll(patience, async () => {
    const gate = gates[tries++ % gates.length] as NodeId;
    const { reconfig } = cluster.target(gate);
    if (!reconfig) throw new TypeError('A target with the reconfig capability must have `reconfig`');
    if ((await cluster.role(gate)) === 'none' || (await client.connect(gate)).type !== 'ok') return false;
    void client.send('addAuth', reconfig.identity);
    const lists =
      changed === undefined
        ? { members: reconfig.listOf({ voters: [...voters], observers: [...observers] }) }
        : voters.includes(changed)
          ? { joining: reconfig.listOf({ voters: [changed], observers: [] }) }
          : { leaving: `${changed}` };
    const outcome = await client.send('reconfig', lists);
    await client.close();
    return outcome.type === 'ok';
  });
  return isDone === true;
}

/** Restarts these nodes with the new list, one at a time. Between lists there may be no quorum, so it waits only briefly. */
async function restartWithList({ cluster, time }: ZooKeeperRun, nodes: readonly NodeId[]): Promise<void> {
  const { tickMs, syncLimit } = cluster.timing;
  for (const node of nodes) cluster.install(node);
  for (const node of nodes) {
    await cluster.refresh(node);
    await time.poll(
      { everyMs: tickMs / 2, withinMs: syncLimit * tickMs },
      async () => (await cluster.role(node)) !== 'none',
    );
  }
}

/** Until a quorum of the new list holds every write, another change could lose one. */
async function commitsUnderList(run: ZooKeeperRun): Promise<boolean> {
  const { cluster, clients, time, random } = run;
  const client = clients.make('operator');
  const patience = { everyMs: cluster.timing.tickMs, withinMs: PATIENCES * recoveryPatienceMs(run) };
  return (await time.poll(patience, () => takesWrites(run, client, random.pick(cluster.nodes)))) === true;
}

/** Adds a voter. If that cannot be confirmed, the roster stays in mid-change, and the run makes no further one. */
export async function addVoter(
  run: ZooKeeperRun,
  isIncremental = false,
): Promise<{ node: NodeId; isConfirmed: boolean }> {
  const { cluster, capabilities } = run;
  const earlier = cluster.nodes;
  const node = cluster.roster.admit();
  const isDynamic = capabilities.includes('reconfig');
  // A 3.4 leader counts the ACK of a node that its list lacks, so the joiner must not run before all know of it.
  if (!isDynamic) await restartWithList(run, earlier);
  await cluster.start(node);
  // An answer from the joiner itself shows that it has stored the new list.
  const isConfirmed = await (isDynamic
    ? reconfigure(run, [node], isIncremental ? node : undefined)
    : commitsUnderList(run));
  if (isConfirmed) cluster.roster.confirm();
  return { node, isConfirmed };
}

/** Removes a voter, and gives whether that was confirmed. Those that stay must be a quorum of the old list. */
export async function removeVoter(run: ZooKeeperRun, node: NodeId, isIncremental = false): Promise<boolean> {
  const { cluster, capabilities } = run;
  cluster.roster.dismiss(node);
  const isReconfigured = capabilities.includes('reconfig')
    ? await reconfigure(run, cluster.nodes, isIncremental ? node : undefined)
    : undefined;
  await cluster.stop(node);
  if (isReconfigured === undefined) await restartWithList(run, cluster.nodes);
  const isConfirmed = isReconfigured ?? (await commitsUnderList(run));
  if (isConfirmed) cluster.roster.confirm();
  return isConfirmed;
}
