import { countBelow } from '../collections.js';
import { Edge, type Graph } from './graph.js';
import type { Transactions } from './transactions.js';

// Edges lead into an indeterminate transaction but never out of it: it may take effect at any later time.

export function addProcessOrder({ types, processes, invoked, completed }: Transactions, graph: Graph): void {
  const byInvocation = Array.from(types.keys()).sort((a, b) => (invoked[a] as number) - (invoked[b] as number));
  const lastOk = new Map<unknown, number>();
  for (const transaction of byInvocation) {
    if (types[transaction] === 'fail') continue;
    const last = lastOk.get(processes[transaction]);
    if (last !== undefined && (completed[last] as number) < (invoked[transaction] as number)) {
      graph.add(last, transaction, Edge.process);
    }
    if (types[transaction] === 'ok') lastOk.set(processes[transaction], transaction);
  }
}

/** A chain of junctions, one for each completion, gives the whole order in three edges a transaction. */
export function addRealTimeOrder({ types, invoked, completed }: Transactions, graph: Graph): void {
  const moments = new Float64Array(completed.filter((_, transaction) => types[transaction] === 'ok')).sort();
  const first = graph.nodes;
  for (let moment = 0; moment < moments.length; moment++) {
    const junction = graph.addJunction();
    if (moment > 0) graph.add(junction - 1, junction, Edge.link);
  }
  types.forEach((type, transaction) => {
    if (type === 'fail') return;
    const before = countBelow(moments, invoked[transaction] as number);
    if (before > 0) graph.add(first + before - 1, transaction, Edge.link);
    if (type === 'ok')
      graph.add(transaction, first + countBelow(moments, completed[transaction] as number), Edge.realtime);
  });
}
