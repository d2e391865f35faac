import type { AnomalyLog, AnomalyName } from './anomalies.js';
import { stronglyConnected, View } from './components.js';
import { Order } from './consistency.js';
import { Edge, type Graph } from './graph.js';
import { CycleFinder } from './shortest-cycle.js';

/** One dependency of a cycle, from a transaction to the next, with any junctions between them left out. */
export interface Hop {
  from: number;
  to: number;
  kind: number;
  earlierStep: number;
  laterStep: number;
}

interface Shape {
  name: AnomalyName;
  /** The kinds of dependency that it may have, and the one that it must have. */
  kinds: number;
  seed: number;
  rw?: 'once' | 'apart';
}

const FLOW = Edge.ww | Edge.wr | Edge.presumedWw | Edge.conflict;

/** From the gravest. Every cycle fits one of them, and the first that fits gives it its name. */
const SHAPES: Shape[] = [
  { name: 'G0', kinds: Edge.ww, seed: Edge.ww },
  { name: 'G1c', kinds: Edge.ww | Edge.wr, seed: Edge.wr },
  { name: 'G-single', kinds: FLOW | Edge.rw, seed: Edge.rw, rw: 'once' },
  { name: 'G-nonadjacent', kinds: FLOW | Edge.rw, seed: Edge.rw, rw: 'apart' },
  { name: 'cyclic-versions', kinds: FLOW, seed: Edge.presumedWw },
  { name: 'G2-item', kinds: FLOW | Edge.rw, seed: Edge.rw },
];

/** The kinds of edge that each Order admits. */
const ORDER_KINDS = [0, Edge.process, Edge.process | Edge.realtime];
const ALL_KINDS = -1;
/** What the user vouches for holds under every model. */
const ASSUMED = Edge.sequentialKey | Edge.linearizableKey;

/**
 * How many edges a shape may look at for a shorter example. No verdict rests on it: for all shapes but G-single the
 * first search that starts succeeds, and G-nonadjacent, which the same models forbid, finds what G-single misses.
 */
const WORK_PER_SHAPE = 2_000_000;

interface Cycle {
  hops: Hop[];
  /** An index of SHAPES. */
  shape: number;
  order: number;
}

/** Passes the shortest cycle found of each forbidden kind to `report`, and again whenever it finds a shorter one. */
export function findCycles(
  graph: Graph,
  log: AnomalyLog,
  report: (name: AnomalyName, order: number, hops: Hop[]) => void,
): void {
  const tangled = graph.adjacency(stronglyConnected(new View(graph, graph.adjacency(), ALL_KINDS, false)));
  if (tangled.edges.length === 0) return;

  const shortest = new Map<number, number>();
  /** By transaction: a bit for each kind of cycle that it was found on. */
  const foundOn = new Int32Array(graph.nodes);
  const record = ({ hops, shape, order }: Cycle): void => {
    const bit = bitOf(shape, order);
    // One fault lies on many cycles. Those that are milder in every respect add nothing to it.
    const graver = bitsUpTo(shape, order) & ~bit;
    if (hops.some(({ from }) => (foundOn[from] as number) & graver)) return;
    for (const { from } of hops) (foundOn[from] as number) |= bit;
    if (hops.length >= (shortest.get(bit) ?? Infinity)) return;
    shortest.set(bit, hops.length);
    report((SHAPES[shape] as Shape).name, order, hops);
  };

  for (const [order, orderKinds] of ORDER_KINDS.entries()) {
    for (const [shape, { name, kinds, seed, rw }] of SHAPES.entries()) {
      if (!log.forbids(name, order)) continue;
      const seeds = tangled.edges.filter((edge) => graph.kind.at(edge) & seed);
      if (seeds.length === 0) continue;
      const finder = new CycleFinder(new View(graph, tangled, kinds | orderKinds | ASSUMED, rw !== undefined));
      for (const edge of seeds) {
        const longest = (shortest.get(bitOf(shape, order)) ?? Infinity) - 1;
        if (longest < 2 || finder.work > WORK_PER_SHAPE) break;
        const edges = finder.through(edge, rw === 'once' ? Edge.rw : 0, longest);
        if (edges) record(classify(hopsOf(graph, edges)));
      }
    }
  }
}

function bitOf(shape: number, order: number): number {
  return 1 << (order * SHAPES.length + shape);
}

function bitsUpTo(shape: number, order: number): number {
  const shapes = (2 << shape) - 1;
  return (shapes << (order * SHAPES.length)) | (order > 0 ? bitsUpTo(shape, order - 1) : 0);
}

function hopsOf(graph: Graph, edges: number[]): Hop[] {
  const hops: Hop[] = [];
  for (const edge of edges) {
    const kind = graph.kind.at(edge);
    const end = { to: graph.to.at(edge), laterStep: graph.laterStep.at(edge) };
    const last = hops.at(-1);
    if (last && (kind === Edge.link || (kind === Edge.process && last.kind === kind))) Object.assign(last, end);
    else hops.push({ from: graph.from.at(edge), kind, earlierStep: graph.earlierStep.at(edge), ...end });
  }
  return hops;
}

function classify(hops: Hop[]): Cycle {
  const present = hops.reduce((kinds, { kind }) => kinds | kind, 0);
  const isRw = hops.map(({ kind }) => (kind & Edge.rw) !== 0);
  const fits = {
    once: isRw.indexOf(true) === isRw.lastIndexOf(true),
    apart: !isRw.some((rw, index) => rw && isRw.at(index - 1)),
  };
  const dependencies = present & ~(Edge.process | Edge.realtime | ASSUMED);
  const shape = SHAPES.findIndex(
    ({ kinds, seed, rw }) => !(dependencies & ~kinds) && dependencies & seed && (!rw || fits[rw]),
  );
  const order = present & Edge.realtime ? Order.realtime : present & Edge.process ? Order.process : Order.none;
  return { hops, shape, order };
}
