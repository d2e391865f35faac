import { isDeepStrictEqual } from 'node:util';
import { isSameTree } from '../../history/equality.js';
import type { NoteEvent } from '../../history/event.js';
import { type Checker, type History, notesOf } from '../../history/history.js';
import { compareZxids, NO_ID } from '../../history/ids.js';
import type { Outline, ReplicaEntry } from '../../history/notes.js';
import type { Stat } from '../../history/requests.js';
import type { Anomaly } from '../../history/result.js';
import { append, memoized } from '../collections.js';
import { anomaly } from './guarantees.js';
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
  const rounds = new Map<number, Replica[]>();
  for (const replica of notesOf(history, 'replica')) {
    if (replica.value.atRest) append(rounds, replica.value.round, replica);
  }
  return [...rounds.values()];
}

export const agree = (one: Replica, other: Replica): boolean => isSameTree(one.value.entries, other.value.entries);

/** The replicas at rest. Of those in a round that gave the same tree, the one with the last barrier speaks for all. */
export const treesAtRest = memoized((history: History): Replica[] =>
  roundsAtRest(history).flatMap((round) =>
    round
      .toSorted((a, b) => compareZxids(a.value.barrier ?? NO_ID, b.value.barrier ?? NO_ID))
      .filter((replica, at, sorted) => !sorted.slice(at + 1).some((later) => agree(replica, later))),
  ),
);

/** Compares paths, data, Stat and ACL across the replicas of each round that found them at rest. */
export const replicaChecker: Checker = {
  name: 'replicas',
  check(history) {
    const anomalies: Anomaly[] = [];
    const reported = new Set<string>();
    const rounds = roundsAtRest(history);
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
    return { anomalies, figures: { rounds: rounds.length, nodesCompared } };
  },
};

function divergence(round: Replica[], paths: string[]): Anomaly {
  // A missing node also changes its parent's Stat, so the deepest path is the nearest to the cause.
  const deepestFirst = paths.toSorted((a, b) => b.split('/').length - a.split('/').length);
  const differences = deepestFirst.slice(0, MOST_DIFFERENCES).map((path) => ({
    path,
    replicas: round.map((replica) => ({ node: replica.value.node, entry: entriesOf(replica).get(path) ?? null })),
  }));
  const when = { quiet: 'At a quiet point', final: 'At the end', restarted: 'After each node was restarted' };
  const others = paths.length > 1 ? ` In all, ${paths.length} paths differ.` : '';
  const difference = differenceAt(round, deepestFirst[0] as string);
  const message = `${when[(round[0] as Replica).value.occasion]}, ${difference}.${others}`;
  const events = round.map(({ index }) => index);
  return { ...anomaly('diverged-replica', message, events, { kind: 'replicas', differences }), paths: deepestFirst };
}

function differenceAt(round: Replica[], path: string): string | undefined {
  // The replica that fewest agree with is named first.
  const alike = (one: Replica): number =>
    round.filter((other) => !contrastOf(entriesOf(one).get(path), entriesOf(other).get(path))).length;
  const first = round.toSorted((a, b) => alike(a) - alike(b))[0] as Replica;
  const ours = entriesOf(first).get(path);
  for (const replica of round) {
    const { node } = replica.value;
    const theirs = entriesOf(replica).get(path);
    // At rest, a node that its parent lists is there. Only the root is read without being listed.
    if (theirs && 'error' in theirs && theirs.error !== 'NoAuth' && !(theirs.error === 'NoNode' && path === '/')) {
      return `${path} could not be read on node ${node}, which answered ${theirs.error}`;
    }
    const contrast = ours === theirs ? undefined : contrastOf(ours, theirs);
    if (contrast) return `${path} ${contrast[0]} on node ${first.value.node} but ${contrast[1]} on node ${node}`;
  }
  return undefined;
}

function contrastOf(a: ReplicaEntry | undefined, b: ReplicaEntry | undefined): [string, string] | undefined {
  if (!a || !b || 'error' in a || 'error' in b) {
    const [ofA, ofB] = [a, b].map((entry) =>
      !entry ? 'was missing' : 'error' in entry ? `gave ${entry.error}` : 'existed',
    );
    if (ofA !== ofB) return [ofA as string, ofB as string];
    const [outlineOfA, outlineOfB] = [a, b].map((entry) => (entry && 'error' in entry ? entry.outline : undefined));
    return outlineOfA && outlineOfB && contrastInOutline(outlineOfA, outlineOfB);
  }
  return a.data === b.data ? contrastInOutline(a, b) : [`held ${quote(a.data)}`, quote(b.data)];
}

function contrastInOutline(a: Outline, b: Outline): [string, string] | undefined {
  for (const name in a.stat) {
    const field = name as keyof Stat;
    if (a.stat[field] !== b.stat[field]) return [`had ${field} ${a.stat[field]}`, `${b.stat[field]}`];
  }
  return isDeepStrictEqual(a.acl, b.acl) ? undefined : [`had the ACL ${JSON.stringify(a.acl)}`, JSON.stringify(b.acl)];
}
