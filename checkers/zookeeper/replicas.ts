import { groupBy } from '../../history/collections.js';
import type { NoteEvent } from '../../history/event.js';
import { type Checker, type History, isDue, notesOf } from '../../history/history.js';
import type { NodeId } from '../../history/ids.js';
import type { Anomaly } from '../../history/result.js';
import type { Contrast } from '../../systems/zookeeper/history/equality.js';
import { contrastOf, isSameTree } from '../../systems/zookeeper/history/equality.js';
import { compareZxids, NO_ID } from '../../systems/zookeeper/history/ids.js';
import type { ReplicaEntry } from '../../systems/zookeeper/history/notes.js';
import { carried, memoized, runningTotals } from '../collections.js';
import { proofOf } from './proof.js';
import { finding } from './sentences.js';
import { quote } from './wording.js';

export type Replica = NoteEvent<'replica'>;

const MOST_DIFFERENCES = 20;

export const entriesOf = memoized((replica: Replica) => {
  const entries = new Map<string, ReplicaEntry>();
  for (const entry of replica.value.entries) entries.set(entry.path, entry);
  return entries;
});

/** The rounds whose replicas can be compared. */
export function roundsAtRest(history: History): Replica[][] {
  const atRest = notesOf(history, 'replica').filter(({ value }) => value.atRest);
  return [...groupBy(atRest, ({ value }) => value.round).values()];
}

export const agree = (one: Replica, other: Replica): boolean => isSameTree(one.value.entries, other.value.entries);

const dueRoundsOf = (history: History): Replica[][] =>
  roundsAtRest(history).filter(([first]) => isDue(history, (first as Replica).index));

/** The replicas at rest. Of those in a round that gave the same tree, the one with the last barrier speaks for all. */
export const treesAtRest = memoized((history: History): Replica[] =>
  dueRoundsOf(history).flatMap((round) =>
    round
      .toSorted((a, b) => compareZxids(a.value.barrier ?? NO_ID, b.value.barrier ?? NO_ID))
      .filter((replica, at, sorted) => !sorted.slice(at + 1).some((later) => agree(replica, later))),
  ),
);

const reportedOf = carried(() => new Set<string>());
const totalsOf = runningTotals();

/** Compares paths, data, Stat and ACL across the replicas of each round that found them at rest. */
export const replicaChecker: Checker = {
  name: 'replicas',
  reads: 'parts',
  check(history) {
    const anomalies: Anomaly[] = [];
    const reported = reportedOf(history);
    const rounds = dueRoundsOf(history);
    let nodesCompared = 0;
    for (const round of rounds) {
      const first = round[0] as Replica;
      nodesCompared += first.value.entries.length;
      const suspects = round.every((replica) => agree(first, replica))
        ? first.value.entries.filter((entry) => 'error' in entry)
        : round.flatMap(({ value }) => value.entries);
      const differing = [...new Set(suspects.map(({ path }) => path))].filter(
        (path) => !reported.has(path) && differenceAt(round, path) !== undefined,
      );
      for (const path of differing) reported.add(path);
      if (differing.length > 0) anomalies.push(divergence(round, differing));
    }
    return { anomalies, figures: totalsOf(history, { rounds: rounds.length, nodesCompared }) };
  },
};

function divergence(round: Replica[], paths: string[]): Anomaly {
  // A missing znode also changes its parent's Stat, so the deepest path is the nearest to the cause.
  const deepestFirst = paths.toSorted((a, b) => b.split('/').length - a.split('/').length);
  const differences = deepestFirst.slice(0, MOST_DIFFERENCES).map((path) => ({
    path,
    replicas: round.map((replica) => ({ node: replica.value.node, entry: entriesOf(replica).get(path) ?? null })),
  }));
  const when = { quiet: 'At a quiet point, ', final: 'At the end, ', restarted: 'After each node was restarted, ' };
  const more = paths.length > 1 ? ` In all, ${paths.length} paths differ.` : '';
  const { kind, cause, ...difference } = differenceAt(round, deepestFirst[0] as string) as Difference;
  const facts = {
    one: '',
    error: '',
    here: '',
    there: '',
    ...difference,
    other: difference.other,
    node: difference.node,
    when: when[(round[0] as Replica).value.occasion],
    more,
  };
  const found = finding(kind, facts, proofOf(...round), { kind: 'replicas', differences });
  return { ...found, cause, nodes: round.map(({ value }) => value.node), paths: deepestFirst };
}

interface Difference extends Partial<Contrast> {
  kind: 'diverged-replica' | 'diverged-replica/unreadable';
  path: string;
  node?: NodeId;
  error?: string;
  here?: string;
  there?: string;
}

function differenceAt(round: Replica[], path: string): Difference | undefined {
  const entryOn = (replica: Replica): ReplicaEntry | undefined => entriesOf(replica).get(path);
  // The replica that fewest agree with is named first.
  const alike = (one: Replica): number => round.filter((other) => !contrastOf(entryOn(one), entryOn(other))).length;
  const first = round.toSorted((a, b) => alike(a) - alike(b))[0] as Replica;
  for (const replica of round) {
    const { node } = replica.value;
    const theirs = entryOn(replica);
    // At rest, a znode that its parent lists is there. Only the root is read without being listed.
    if (theirs && 'error' in theirs && theirs.error !== 'NoAuth' && !(theirs.error === 'NoNode' && path === '/')) {
      return { kind: 'diverged-replica/unreadable', cause: 'unreadable', path, node, error: theirs.error };
    }
    const contrast = contrastOf(entryOn(first), theirs, quote);
    if (contrast)
      return { kind: 'diverged-replica', ...contrast, path, here: `node ${first.value.node}`, there: `node ${node}` };
  }
  return undefined;
}
