import type { Budget } from '../budget.js';
import { Column, NONE } from './column.js';

/** An edge's kind is a sum of these. An order alone is an edge too; beside a dependency, it is what proves that. */
export const Edge = {
  /** Carries on the edge that led into a junction. */
  link: 0,
  /** The later transaction overwrote the earlier one's write. */
  ww: 1,
  /** The later transaction read the earlier one's write. */
  wr: 2,
  /** The earlier transaction missed the later one's write. */
  rw: 4,
  /** A `ww` that holds provided that every transaction reads from a snapshot. */
  presumedWw: 8,
  process: 16,
  realtime: 32,
  /** A `ww` under snapshot isolation: both wrote one key, and the earlier one missed a write of the later. */
  conflict: 64,
  /** Beside a dependency: it rests on the user's word that each key keeps the order of processes, or of real time. */
  sequentialKey: 128,
  linearizableKey: 256,
} as const;

/** The edges that leave node n are `edges[offsets[n]]` up to `edges[offsets[n + 1]]`. */
export interface Adjacency {
  offsets: Int32Array;
  edges: Int32Array;
}

/**
 * Which transactions must come before which. The first nodes are the transactions. The rest are junctions, through
 * which m transactions precede n others with m + n edges, not m × n.
 */
export class Graph {
  readonly from: Column;
  readonly to: Column;
  readonly kind: Column;
  /** The steps, on an earlier and on a later version of one key, from which a dependency follows. */
  readonly earlierStep: Column;
  readonly laterStep: Column;

  constructor(
    public nodes: number,
    readonly budget: Budget,
  ) {
    this.from = new Column(budget);
    this.to = new Column(budget);
    this.kind = new Column(budget);
    this.earlierStep = new Column(budget);
    this.laterStep = new Column(budget);
  }

  addJunction(): number {
    return this.nodes++;
  }

  add(from: number, to: number, kind: number, earlierStep = NONE, laterStep = NONE): void {
    this.budget.spend();
    if (from === to) return;
    this.from.push(from);
    this.to.push(to);
    this.kind.push(kind);
    this.earlierStep.push(earlierStep);
    this.laterStep.push(laterStep);
  }

  /** With `groups`, keeps only the edges whose ends are in the same one. */
  adjacency(groups?: Int32Array): Adjacency {
    const { from, to, nodes } = this;
    const keeps = (edge: number): boolean => !groups || groups[from.at(edge)] === groups[to.at(edge)];
    this.budget.reserve(4 * (nodes + from.length));
    const offsets = new Int32Array(nodes + 1);
    for (let edge = 0; edge < from.length; edge++) if (keeps(edge)) (offsets[from.at(edge)] as number)++;
    for (let node = 1; node <= nodes; node++) (offsets[node] as number) += offsets[node - 1] as number;
    const edges = new Int32Array(offsets[nodes] as number);
    for (let edge = from.length - 1; edge >= 0; edge--)
      if (keeps(edge)) edges[--(offsets[from.at(edge)] as number)] = edge;
    return { offsets, edges };
  }
}
