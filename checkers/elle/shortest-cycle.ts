import { NONE } from './column.js';
import { stronglyConnected, type View } from './components.js';
import { Edge } from './graph.js';

/** Breadth-first searches for cycles in one view. A cycle's length does not count the links out of junctions. */
export class CycleFinder {
  /** The edges looked at so far. */
  work = 0;
  private readonly component: Int32Array;
  /** By vertex: the last search that reached it, and from where by which edge. */
  private readonly reachedIn: Int32Array;
  private readonly cameFrom: Int32Array;
  private readonly cameBy: Int32Array;
  private searches = 0;

  constructor(private readonly view: View) {
    this.component = stronglyConnected(view);
    this.reachedIn = new Int32Array(view.vertices);
    this.cameFrom = new Int32Array(view.vertices);
    this.cameBy = new Int32Array(view.vertices);
  }

  /** The edges of a shortest cycle that starts with `seed`, goes on by no edge of the `shunned` kinds, and is short enough. */
  through(seed: number, shunned: number, longest: number): number[] | undefined {
    const { view, component, reachedIn } = this;
    const { graph, adjacency } = view;
    const home = view.vertexOf(graph.from.at(seed));
    const start = view.follow(home, seed);
    if (start === NONE || component[start] !== component[home]) return undefined;

    const search = ++this.searches;
    const expand = (vertex: number, byLinks: boolean, into: number[]): void => {
      for (let slot = view.firstSlot(vertex); slot < view.endSlot(vertex); slot++) {
        const edge = adjacency.edges[slot] as number;
        const kind = graph.kind.at(edge);
        if ((kind === Edge.link) !== byLinks) return;
        this.work++;
        graph.budget.spend();
        const target = kind & shunned ? NONE : view.follow(vertex, edge);
        if (target === NONE || reachedIn[target] === search || component[target] !== component[home]) continue;
        reachedIn[target] = search;
        this.cameFrom[target] = vertex;
        this.cameBy[target] = edge;
        into.push(target);
      }
    };
    reachedIn[start] = search;
    let level = [start];
    for (let length = 1; level.length > 0; length++) {
      for (let index = 0; index < level.length && reachedIn[home] !== search; index++) {
        expand(level[index] as number, true, level);
      }
      if (reachedIn[home] === search) return this.trace(seed, start, home);
      if (length >= longest) break;
      const next: number[] = [];
      for (const vertex of level) expand(vertex, false, next);
      level = next;
    }
    return undefined;
  }

  private trace(seed: number, start: number, home: number): number[] {
    const { graph } = this.view;
    const walk: number[] = [];
    for (let vertex = home; vertex !== start; vertex = this.cameFrom[vertex] as number) {
      walk.push(this.cameBy[vertex] as number);
    }
    walk.push(seed);
    walk.reverse();
    // The walk may pass both vertices of a node. The loop between them is then a cycle of the view in its own right.
    const leftAt = new Map<number, number>();
    for (const [index, edge] of walk.entries()) {
      leftAt.set(graph.from.at(edge), index);
      const loopStart = leftAt.get(graph.to.at(edge));
      if (loopStart !== undefined) return walk.slice(loopStart, index + 1);
    }
    return walk;
  }
}
