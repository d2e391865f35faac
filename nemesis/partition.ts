import type { Fault, Nemesis } from '../harness/nemesis.js';
import type { PacketFilter } from '../harness/packets.js';
import type { NodeId } from '../history/ids.js';
import type { Party } from '../history/notes.js';
import { inOrder, leaderFirst, planDuration } from './aim.js';

const SHAPES = ['leader', 'one', 'halves', 'bridge', 'ring', 'one-way-in', 'one-way-out'] as const;
export type Shape = (typeof SHAPES)[number];

export interface Partition extends Fault {
  shape: Shape;
  order: NodeId[];
  /** A silent partition holds packets until it heals, as TCP does. Otherwise connections are reset. */
  silent: boolean;
}

type Direction = [from: Party, to: Party];

function oneWay(senders: Party[], receivers: Party[]): Direction[] {
  return senders.flatMap((from) => receivers.map((to): Direction => [from, to]));
}

function apart(some: Party[], others: Party[]): Direction[] {
  return [...oneWay(some, others), ...oneWay(others, some)];
}

/** The directions that a shape blocks. The node that it singles out, if any, comes first. */
export function blockedDirections(shape: Shape, nodes: NodeId[]): Direction[] {
  const first = nodes.slice(0, 1);
  // A lone node has only its clients to lose.
  const rest: Party[] = nodes.length > 1 ? nodes.slice(1) : ['client'];
  const half = nodes.length >> 1;
  if (shape === 'one-way-in') return oneWay(rest, first);
  if (shape === 'one-way-out') return oneWay(first, rest);
  if (shape === 'leader' || shape === 'one' || nodes.length < 3) return apart(first, rest);
  if (shape === 'halves') return apart(nodes.slice(0, half), nodes.slice(half));
  // Three nodes have no ring but the bridge.
  if (shape === 'bridge' || nodes.length < 4) return apart(nodes.slice(0, half), nodes.slice(half + 1));
  // Each node sees a majority, and no two see the same one.
  const reach = Math.ceil(half / 2);
  const distance = (from: Party, to: Party): number => {
    const steps = Math.abs(nodes.indexOf(from as NodeId) - nodes.indexOf(to as NodeId));
    return Math.min(steps, nodes.length - steps);
  };
  return oneWay(nodes, nodes).filter(([from, to]) => distance(from, to) > reach);
}

/** The nodes that are cut off from the rest. A bridge or a ring has no such side, so all nodes count. */
function struckBy(shape: Shape, nodes: NodeId[]): NodeId[] {
  if (shape === 'bridge' || shape === 'ring') return nodes;
  return nodes.slice(0, shape === 'halves' ? Math.max(1, nodes.length >> 1) : 1);
}

export const partition: Nemesis<Partition> = {
  name: 'partition',
  summary: 'splits the network: one node, the leader, halves, a bridge, a ring or one way; silently or with resets',
  needs: ['peer-links'],
  plan(context) {
    const { random, nodes, isOpening } = context;
    const shape = isOpening ? 'leader' : random.pick(SHAPES);
    // A reset closes both directions.
    const silent = shape.startsWith('one-way') || random.chance(0.6);
    return { shape, order: random.shuffled(nodes), silent, durationMs: planDuration(context) };
  },
  async strike({ shape, order, silent }, { cluster, time }) {
    const nodes = shape === 'leader' ? await leaderFirst(order, cluster, time) : inOrder(order, cluster);
    const directions = blockedDirections(shape, nodes);
    // A spare node may join meanwhile. It is put on the side of the last node, or it would bridge the gap.
    const others = cluster.roster.everyone.filter((node) => !nodes.includes(node));
    const withOthers = (party: Party): Party[] => (party === nodes.at(-1) ? [party, ...others] : [party]);
    const filters = directions.map(([from, to]): PacketFilter => ({ from: withOthers(from), to: withOthers(to) }));
    const rule = cluster.net.block(filters, silent ? 'drop' : 'reset');
    return {
      nodes: struckBy(shape, nodes),
      async heal() {
        rule.lift();
        const blocked = directions.map(([from, to]) => `${from}→${to}`).join(' ');
        const effect = silent ? `held the traffic of ${rule.hits} streams` : `reset ${rule.hits} connections`;
        return { landed: rule.hits > 0, evidence: `blocked ${blocked}, and ${effect}` };
      },
    };
  },
};
