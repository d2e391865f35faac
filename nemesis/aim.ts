import type { Cluster } from '../harness/cluster.js';
import type { FaultContext, Strike } from '../harness/nemesis.js';
import type { Time } from '../harness/time.js';
import type { NodeId } from '../history/ids.js';

/** Whom a fault is for. It names roles, so that it means the same when it is replayed. */
export interface Aim {
  at: 'leader' | 'follower' | 'minority' | 'all';
  /** Every node, in the order of preference. */
  order: NodeId[];
}

const LEADER_PATIENCE_TICKS = 10;

export function planAim({ random, nodes, isOpening }: FaultContext, choices: Aim['at'][]): Aim {
  return { at: isOpening ? 'leader' : random.pick(choices), order: random.shuffled(nodes) };
}

export const ANYONE: Aim['at'][] = ['leader', 'leader', 'follower', 'follower', 'minority', 'all'];

/** From half a tick to well past syncLimit, when the others give up on a node. The first turn is always past it. */
export function planDuration({ random, timing, turn }: FaultContext): number {
  const givenUpMs = timing.syncLimit * timing.tickMs;
  return turn === 0 || random.chance(0.4)
    ? random.integer(1.4 * givenUpMs, 1.8 * givenUpMs)
    : random.magnitude(timing.tickMs / 2, givenUpMs);
}

/** The present members in this order. Those that joined after it was planned come first, so that they are struck too. */
export function inOrder(order: NodeId[], { nodes }: Cluster): NodeId[] {
  return nodes.toSorted((a, b) => order.indexOf(a) - order.indexOf(b));
}

/** All members, with the leader first. While nobody leads, the first in the order stands in. */
export async function leaderFirst(order: NodeId[], cluster: Cluster, time: Time): Promise<NodeId[]> {
  const { tickMs } = cluster.timing;
  const patience = { everyMs: tickMs / 2, withinMs: LEADER_PATIENCE_TICKS * tickMs };
  const leader = await time.poll(patience, () => cluster.leader());
  return inOrder(order, cluster).sort((a, b) => Number(b === leader) - Number(a === leader));
}

/** The nodes that are aimed at, but for those that another fault has taken down or paused. */
export async function resolveAim({ at, order }: Aim, cluster: Cluster, time: Time): Promise<NodeId[]> {
  const running = (nodes: NodeId[]): NodeId[] => nodes.filter((node) => cluster.state(node) === 'running');
  const all = running(inOrder(order, cluster));
  if (at === 'all') return all;
  if (at === 'minority') return all.slice(0, Math.max(1, (cluster.roster.voters.length - 1) >> 1));
  const ranked = await leaderFirst(order, cluster, time);
  return running(at === 'leader' || ranked.length === 1 ? ranked : ranked.slice(1)).slice(0, 1);
}

export function describeNodes(nodes: readonly NodeId[]): string {
  return `${nodes.length === 1 ? 'node' : 'nodes'} ${nodes.toSorted((a, b) => a - b).join(', ')}`;
}

/** The strike of a fault that did nothing, with the reason. */
export const missed = (evidence: string): Strike => ({ nodes: [], heal: async () => ({ landed: false, evidence }) });
export const MISSED = missed('no node that it was aimed at was running');
