import { duration } from '../history/format.js';
import type { NodeId } from '../history/ids.js';
import { majorityOf } from '../history/ids.js';
import { TAKEN_PORT } from '../history/server-log.js';
import { inTurn } from './package.js';
import type { Run } from './run.js';
import { Trouble } from './trouble.js';

interface Recovery {
  node: NodeId;
  serving: boolean;
  waitedMs: number;
}

const FORMATION_PATIENCE_MS = 60_000;
const POLL_MS = 50;

export async function takesWrites({ cluster, system }: Run, client: unknown, node: NodeId): Promise<boolean> {
  return (await cluster.role(node)) !== 'none' && system.takesWrites(client, node);
}

/** Gives up early when the node is down, or when too many others are for a quorum. */
export async function awaitServing(run: Run, node: NodeId, withinMs: number): Promise<boolean> {
  const { cluster, clients, time } = run;
  const client = clients.make('probe');
  const isHopeless = (): boolean => {
    const { voters } = cluster.roster;
    const isUp = (some: NodeId): boolean => cluster.state(some) !== 'down';
    return !isUp(node) || voters.filter(isUp).length < majorityOf(voters.length);
  };
  const outcome = await time.poll({ everyMs: POLL_MS, withinMs }, async () =>
    isHopeless() ? 'hopeless' : (await takesWrites(run, client, node)) && 'serving',
  );
  return outcome === 'serving';
}

/** With no fault in force, a node was given this long to take a write. */
function noteRecovery({ cluster, recorder }: Run, outcome: Recovery): void {
  const { node, serving } = outcome;
  const running = cluster.state(node) !== 'down';
  recorder.note('recovery', { ...outcome, running, log: serving ? undefined : cluster.log(node) });
}

/** For a node that runs and has long had no role, while others serve. Gives whether it is now proved to be stuck. */
export async function noteIfStuck(run: Run, node: NodeId): Promise<boolean> {
  const waitedMs = recoveryPatienceMs(run);
  const startedAt = run.time.now();
  // The wait ends early if a node goes down, and that says nothing of this one.
  const isStuck = !(await awaitServing(run, node, waitedMs)) && run.time.now() - startedAt >= waitedMs;
  if (isStuck) noteRecovery(run, { node, serving: false, waitedMs });
  return isStuck;
}

/** Starts these nodes for the first time, and waits until each takes writes. */
export async function form(run: Run, nodes: readonly NodeId[]): Promise<void> {
  const { cluster, time } = run;
  const startedAt = time.now();
  const withinMs = FORMATION_PATIENCE_MS + 2 * cluster.timing.initLimit * cluster.timing.tickMs;
  const launch = async (): Promise<boolean[]> => {
    await Promise.all(nodes.map((node) => cluster.start(node)));
    return Promise.all(nodes.map((node) => awaitServing(run, node, withinMs)));
  };
  let serving = await launch();
  // Another program can take a port between our choosing it and the server's binding it. The next start gets another.
  if (nodes.some((node) => cluster.hasExited(node) && cluster.lastEnd(node).takenPort)) serving = await launch();
  const failed = nodes.filter((_, at) => !serving[at]);
  const node = failed.find((candidate) => cluster.state(candidate) === 'down') ?? failed[0];
  if (node !== undefined) {
    // The voters serve with the same settings, so these are not to blame.
    if (failed.every((each) => cluster.roster.observers.includes(each)) && failed.length < nodes.length)
      noteRecovery(run, { node, serving: false, waitedMs: Math.round(time.now() - startedAt) });
    const what = cluster.state(node) === 'down' ? 'exited as it started' : `took no write in ${duration(withinMs)}`;
    throw new Trouble({
      cause: `The ensemble never formed: node ${node} ${what}.`,
      nextStep: `Read nodes/n${node}/server.log in the run's folder, and check the settings and JVM arguments.`,
      node,
      log: cluster.log(node),
    });
  }
  run.formationMs = time.now() - startedAt;
  cluster.writeBack();
  await inTurn(run, (each) => each.formed?.(run, nodes));
}

/** How long a node may take to serve again, with no fault in force. */
export function recoveryPatienceMs({ cluster, formationMs = 0 }: Run): number {
  // A node can lose a whole initLimit to a leader that has just gone, more than once.
  return 4 * cluster.timing.initLimit * cluster.timing.tickMs + 5 * formationMs + 3000;
}

/**
 * For a node that is down: whether each of the others takes a write. A quorum without the node then holds all that was
 * ever acknowledged, so the node may forget it.
 */
export async function canDoWithout(run: Run, node: NodeId): Promise<boolean> {
  const others = run.cluster.nodes.filter((other) => other !== node);
  const serving = await Promise.all(others.map((other) => awaitServing(run, other, recoveryPatienceMs(run))));
  return others.length > 0 && !serving.includes(false);
}

/** What an operator does for a node that will not serve from damaged data. Gives whether that was safe, and so done. */
export async function startAfresh(run: Run, node: NodeId): Promise<boolean> {
  const { cluster } = run;
  const release = await cluster.holdDown([node]);
  const isSafe = await canDoWithout(run, node);
  if (isSafe) await cluster.data.wipe(node);
  release();
  await cluster.start(node);
  return isSafe;
}

/** With no fault in force, waits for these nodes to take writes, and notes how each fared. Gives those that do. */
export async function recover(run: Run, nodes: readonly NodeId[]): Promise<NodeId[]> {
  const { cluster, time } = run;
  const withinMs = recoveryPatienceMs(run);
  const startedAt = time.now();
  const waitFor = (some: readonly NodeId[]): Promise<Recovery[]> =>
    Promise.all(
      some.map(async (node) => {
        const serving = await awaitServing(run, node, withinMs);
        return { node, serving, waitedMs: Math.round(time.now() - startedAt) };
      }),
    );

  let outcomes = await waitFor(nodes);
  // A service manager would start a node again. Only one that cannot come back is at fault.
  const down = cluster.nodes.filter((node) => cluster.state(node) === 'down');
  if (down.length > 0) {
    await Promise.all(down.map((node) => cluster.start(node)));
    outcomes = await waitFor([...new Set([...nodes, ...down])]);
  }
  const refusing = outcomes.filter(({ node, serving }) => !serving && cluster.data.isDamaged(node));
  for (const { node } of refusing) {
    if (await startAfresh(run, node)) continue;
    // A node that is down with its data intact is a finding all the same. One that runs may just lack its quorum.
    for (const outcome of outcomes) {
      if (cluster.state(outcome.node) === 'down' && !cluster.data.isDamaged(outcome.node)) noteRecovery(run, outcome);
    }
    throw new Trouble({
      cause: `Node ${node} does not serve from its damaged data, and cannot be wiped while other nodes do not serve.`,
      nextStep: "Read the nodes' logs, and repeat the run.",
      node,
      log: cluster.log(node),
    });
  }
  if (refusing.length > 0) outcomes = await waitFor(outcomes.map(({ node }) => node));
  for (const outcome of outcomes) {
    const { node, serving } = outcome;
    noteRecovery(run, outcome);
    // Whether another program has a node's port can be seen only once the node is down.
    if (!serving && !run.running && cluster.log(node).some((line) => TAKEN_PORT.test(line))) await cluster.kill(node);
  }
  return outcomes.filter(({ serving }) => serving).map(({ node }) => node);
}
