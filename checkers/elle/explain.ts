import type { Evidence } from '../../history/result.js';
import { NONE } from './column.js';
import type { Hop } from './cycles.js';
import { Describer } from './describe.js';
import { Edge } from './graph.js';
import type { Transactions } from './transactions.js';

const MOST_SENTENCES = 8;

export function explainCycle(
  history: Transactions,
  hops: Hop[],
): { message: string; evidence: Evidence & { kind: 'cycle' } } {
  const say = new Describer(history);
  const edges = hops.map((hop) => ({
    from: say.witness(hop.from),
    dependency: dependencyOf(hop.kind),
    sentence: `${say.name(hop.from)} comes before ${say.name(hop.to)}: ${reasonFor(history, say, hop)}.`,
  }));
  const shown = edges.slice(0, MOST_SENTENCES).map(({ sentence }) => sentence);
  if (edges.length > shown.length) shown.push(`The cycle has ${edges.length - shown.length} more steps.`);
  return {
    message: `${hops.length} transactions form a cycle. ${shown.join(' ')}`,
    evidence: { kind: 'cycle', edges },
  };
}

function dependencyOf(kind: number): string {
  if (kind & (Edge.ww | Edge.presumedWw | Edge.conflict)) return 'ww';
  if (kind & Edge.wr) return 'wr';
  if (kind & Edge.rw) return 'rw';
  return kind === Edge.process ? 'process' : 'realtime';
}

function reasonFor(history: Transactions, say: Describer, { from, to, kind, earlierStep, laterStep }: Hop): string {
  if (kind === Edge.process) return `process ${history.processes[from]} ran them in that order`;
  if (kind === Edge.realtime) return `it completed before ${say.name(to)} began`;
  if (kind === Edge.wr) return `it ${say.deed(earlierStep)}, and ${say.clause(laterStep)}`;

  if (kind === Edge.conflict) {
    const both = `it ${say.deed(earlierStep)} and ${say.clause(laterStep)}`;
    return `${both}, so they cannot overlap, and it missed a write of ${say.name(to)}`;
  }

  const earlier = history.version.at(earlierStep);
  const later = history.version.at(laterStep);
  const write = say.clause(history.write.at(later));
  if (history.datatype === 'register') {
    const deed =
      kind & Edge.rw ? `read ${say.key(earlier)} as ${say.value(earlier)}` : say.deed(history.write.at(earlier));
    return `it ${deed}, and ${write}, which is newer${whyNewer(history, say, kind, earlierStep, laterStep)}`;
  }
  if (kind & Edge.rw) return `it ${say.deed(earlierStep)}, and so missed that ${write}`;
  const isRead = history.position.at(later) !== NONE;
  const proof = say.clause(history.sighting.at(isRead ? later : earlier));
  return `it ${say.deed(earlierStep)}, and ${write} later, since ${proof}`;
}

function whyNewer(history: Transactions, say: Describer, kind: number, earlierStep: number, laterStep: number): string {
  const earlier = history.version.at(earlierStep);
  if (earlier === history.keyOf(earlier).initial) return '';
  const first = say.clause(earlierStep);
  if (kind & (Edge.realtime | Edge.linearizableKey))
    return `, since ${first} and completed before ${say.ownerOf(laterStep)}, which ${say.deed(laterStep)}, began`;
  if (kind & (Edge.process | Edge.sequentialKey))
    return `, since ${first} and then, in the same process, ${say.clause(laterStep)}`;
  if (history.isWrite(laterStep)) return `, since ${first} before writing`;
  return `, since ${say.clause(laterStep)} while it saw another write of ${say.ownerOf(earlierStep)}`;
}
