import { NONE } from './column.js';
import { type Adjacency, Edge, type Graph } from './graph.js';

/**
 * The graph as one kind of cycle sees it: only some kinds of edge, and perhaps no `rw` straight after another.
 * For that rule each node has two vertices, of which the odd one is entered by `rw` edges and left by none.
 */
export class View {
  private readonly shift: number;
  readonly vertices: number;

  constructor(
    readonly graph: Graph,
    readonly adjacency: Adjacency,
    private readonly kinds: number,
    separatesRw: boolean,
  ) {
    this.shift = Number(separatesRw);
    this.vertices = graph.nodes << this.shift;
  }

  vertexOf(node: number): number {
    return node << this.shift;
  }

  firstSlot(vertex: number): number {
    return this.adjacency.offsets[vertex >> this.shift] as number;
  }

  endSlot(vertex: number): number {
    return this.adjacency.offsets[(vertex >> this.shift) + 1] as number;
  }

  /** Where an edge leads from this vertex of its node, or NONE if it may not be taken. */
  follow(vertex: number, edge: number): number {
    const kind = this.graph.kind.at(edge);
    if ((kind & ~this.kinds) !== 0) return NONE;
    const target = this.graph.to.at(edge) << this.shift;
    const afterRw = vertex & this.shift;
    if (kind === Edge.link) return target | afterRw;
    if ((kind & Edge.rw) === 0) return target;
    return afterRw ? NONE : target | this.shift;
  }
}

/** Tarjan's algorithm, without recursion. Two vertices get the same number exactly if a cycle passes through both. */
export function stronglyConnected(view: View): Int32Array {
  const { vertices, graph, adjacency } = view;
  graph.budget.reserve(6 * 4 * vertices);
  const component = new Int32Array(vertices);
  const visitOrder = new Int32Array(vertices);
  const lowest = new Int32Array(vertices);
  const nextSlot = new Int32Array(vertices);
  const path = new Int32Array(vertices);
  const unassigned = new Int32Array(vertices);
  let visits = 0;
  let depth = 0;
  let waiting = 0;
  const enter = (vertex: number): void => {
    graph.budget.spend();
    visitOrder[vertex] = lowest[vertex] = ++visits;
    nextSlot[vertex] = view.firstSlot(vertex);
    path[depth++] = unassigned[waiting++] = vertex;
  };

  for (let root = 0; root < vertices; root++) {
    if (visitOrder[root] === 0) enter(root);
    while (depth > 0) {
      const vertex = path[depth - 1] as number;
      const slot = nextSlot[vertex] as number;
      if (slot === view.endSlot(vertex)) {
        depth--;
        if (lowest[vertex] !== visitOrder[vertex]) continue;
        do component[unassigned[--waiting] as number] = visitOrder[vertex] as number;
        while (unassigned[waiting] !== vertex);
        continue;
      }
      const target = view.follow(vertex, adjacency.edges[slot] as number);
      if (target !== NONE && visitOrder[target] === 0) {
        // The slot stays, so that the edge is looked at again on the way back.
        enter(target);
        continue;
      }
      nextSlot[vertex] = slot + 1;
      if (target !== NONE && component[target] === 0) {
        lowest[vertex] = Math.min(lowest[vertex] as number, lowest[target] as number);
      }
    }
  }
  return component;
}
