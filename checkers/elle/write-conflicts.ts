import { NONE } from './column.js';
import { Edge, type Graph } from './graph.js';
import type { Transactions } from './transactions.js';

/** Past this many transactions behind one junction, looking at each pair would take quadratic time. */
const WIDEST_JUNCTION = 64;

/**
 * Under snapshot isolation, two transactions that write one key never overlap. So one that missed the other's write
 * committed before the other began, even if nobody read the key that they share.
 */
export function addWriteConflicts(history: Transactions, graph: Graph): void {
  const hasUnreadWrite = (transaction: number): boolean =>
    writesOf(history, transaction).some((write) => history.sighting.at(history.version.at(write)) === NONE);
  const isSuspect = Uint8Array.from(history.types, (_, transaction) => Number(hasUnreadWrite(transaction)));
  const behindJunctions = new Map<number, number[]>();
  const edges = graph.from.length;
  for (let edge = 0; edge < edges; edge++) {
    if (graph.kind.at(edge) !== Edge.link) continue;
    const junction = graph.from.at(edge);
    const writers = behindJunctions.get(junction) ?? [];
    if (writers.length < WIDEST_JUNCTION) writers.push(graph.to.at(edge));
    behindJunctions.set(junction, writers);
  }
  for (let edge = 0; edge < edges; edge++) {
    const reader = graph.from.at(edge);
    // Where both writes were read, the order of versions says as much already.
    if (graph.kind.at(edge) !== Edge.rw || !isSuspect[reader]) continue;
    const to = graph.to.at(edge);
    for (const writer of behindJunctions.get(to) ?? [to]) {
      const theirs = writesOf(history, writer);
      graph.budget.spend(theirs.length);
      for (const ours of writesOf(history, reader)) {
        const key = history.keyOf(history.version.at(ours));
        const rival = theirs.find((write) => history.keyOf(history.version.at(write)) === key);
        if (rival === undefined) continue;
        graph.add(reader, writer, Edge.conflict, ours, rival);
        break;
      }
    }
  }
}

function writesOf(history: Transactions, transaction: number): number[] {
  const writes: number[] = [];
  for (let step = history.firstStep.at(transaction); step < history.firstStep.at(transaction + 1); step++) {
    if (history.isWrite(step)) writes.push(step);
  }
  return writes;
}
