import { type Checker, type History, isDue, isLastPart, notesOf } from '../../history/history.js';
import type { Anomaly } from '../../history/result.js';
import { NO_ID } from '../../systems/zookeeper/history/ids.js';
import type { ReplicaEntry } from '../../systems/zookeeper/history/notes.js';
import { childOf, parentOf } from '../../systems/zookeeper/history/paths.js';
import type { Call, Stat } from '../../systems/zookeeper/history/requests.js';
import { carried, countLeading, runningTotals } from '../collections.js';
import { forEachStat, isBarrier, isTreeWrite, resultOf, type Step, stepsOf } from './calls.js';
import { foldLosses } from './consequences.js';
import { lastingPathsOf } from './lifetimes.js';
import { proofOf } from './proof.js';
import { agree, entriesOf, type Replica } from './replicas.js';
import { finding } from './sentences.js';
import { sessionsOf } from './session-lives.js';
import { describeCall, quote } from './wording.js';

/** The newest state of a znode that a client was told of. */
interface Promised {
  version: number;
  data: string | undefined;
  by: Call | Replica;
}

/** A replica, which must show all that clients were told before event `since`. */
interface Reading {
  replica: Replica;
  since: number;
}

/** What clients have been told so far of the znodes that nothing could delete. */
class Promises {
  readonly byPath = new Map<string, Promised>();
  /** By parent, the names that need no further promise. */
  private readonly listed = new Map<string, Set<string>>();
  /** The paths that were found lost. */
  private readonly excluded = new Set<string>();
  private readonly removable = new Set<string>();
  private isLasting!: (path: string) => boolean;
  /** The readings and the calls that had not ended when the last reading began, and so bind only later ones. */
  unread: Replica[] = [];
  inFlight: Call[] = [];

  /** Goes on to the next part of the run, whose deletes release earlier promises. */
  enter(isLasting: (path: string) => boolean): this {
    this.isLasting = isLasting;
    for (const path of this.byPath.keys()) if (!isLasting(path)) this.byPath.delete(path);
    this.listed.clear();
    this.removable.clear();
    return this;
  }

  learnFrom(call: Call): void {
    if (call.type !== 'ok') return;
    forEachStat(call, this.addStat);
    if (call.f === 'getChildren') {
      const { path, children } = call.value;
      const listed = this.listed.get(path) ?? new Set();
      this.listed.set(path, listed);
      for (const name of children) {
        if (!listed.has(name)) this.add(call, childOf(path, name), 0);
        listed.add(name);
      }
    } else if (call.f === 'create' || call.f === 'multi') {
      const steps = stepsOf(call);
      for (let index = 0; index < steps.length; index++) {
        const step = steps[index] as Step;
        if (step.f === 'create') this.add(call, resultOf(call, index).created ?? step.path, 0, step.data);
      }
    }
  }

  learnFromReplica(replica: Replica): void {
    for (const entry of replica.value.entries)
      if ('stat' in entry) this.addStat(replica, entry.path, entry.stat, entry.data);
  }

  exclude(path: string): void {
    this.byPath.delete(path);
    this.excluded.add(path);
  }

  private readonly addStat = (by: Call | Replica, path: string, stat: Stat, data?: string): void => {
    if (stat.ephemeralOwner === NO_ID) this.add(by, path, stat.version, data);
  };

  private add(by: Call | Replica, path: string, version: number, data?: string): void {
    const known = this.byPath.get(path);
    if (!known) {
      if (this.removable.has(path) || this.excluded.has(path)) return;
      if (this.isLasting(path)) this.byPath.set(path, { version, data, by });
      else this.removable.add(path);
    } else if (
      version > known.version ||
      (version === known.version && known.data === undefined && data !== undefined)
    ) {
      known.version = version;
      known.data = data;
      known.by = by;
    }
  }
}

const promisesOf = carried(() => new Promises());
const totalsOf = runningTotals();

/**
 * Checks that each replica has all that was acknowledged or seen before its barrier was sent. It covers the znodes that
 * nothing could delete, and goes by values alone, since an ensemble that loses its log also reuses zxids.
 */
export const lostWriteChecker: Checker = {
  name: 'durability',
  reads: 'parts',
  fold: foldLosses,
  check(history) {
    const { calls } = history;
    const allReadings = readingsOf(history);
    // Of a round's readings that gave the same tree, only the last is checked: it must show the most.
    const readings = allReadings.filter(({ replica }, at) => {
      const next = allReadings[at + 1]?.replica;
      return next?.value.round !== replica.value.round || !agree(replica, next);
    });
    const promises = promisesOf(history).enter(lastingPathsOf(history));
    const anomalies: Anomaly[] = [];
    promises.unread.push(...readings.map(({ replica }) => replica));
    const { from = -1, to = Infinity } = history.part ?? {};
    let next = countLeading(calls, ({ invoked }) => invoked <= from);
    const learnUpTo = (end: number, since: number): void => {
      const candidates = promises.inFlight;
      promises.inFlight = [];
      const take = (call: Call): void => {
        if (call.completed < since) promises.learnFrom(call);
        else if (call.type === 'ok') promises.inFlight.push(call);
      };
      candidates.forEach(take);
      for (; (calls[next]?.invoked ?? Infinity) < end; next++) take(calls[next] as Call);
      for (const earlier of promises.unread) if (earlier.index < since) promises.learnFromReplica(earlier);
      promises.unread = promises.unread.filter(({ index }) => index >= since);
    };
    for (const { replica, since } of readings) {
      learnUpTo(since, since);
      const entries = entriesOf(replica);
      for (const [path, promised] of promises.byPath) {
        const shortfall = shortfallOf(entries, path, promised);
        if (shortfall === undefined) continue;
        anomalies.push(loss(replica, path, promised, shortfall));
        promises.exclude(path);
      }
    }
    if (!isLastPart(history)) learnUpTo(to + 1, readings.at(-1)?.since ?? from);
    return { anomalies, figures: totalsOf(history, { replicasRead: allReadings.length }) };
  },
};

function readingsOf(history: History): Reading[] {
  return notesOf(history, 'replica')
    .filter(({ index }) => isDue(history, index))
    .flatMap((replica) => {
      const { session, after, node } = replica.value;
      const connections = sessionsOf(history).get(session)?.connections ?? [];
      const call = connections
        .flatMap((connection) => (connection.node === node ? connection.calls : []))
        .findLast((write) => write.completed <= after && isBarrier(write));
      return call ? [{ replica, since: call.invoked }] : [];
    })
    .sort((a, b) => a.since - b.since);
}

function shortfallOf(entries: Map<string, ReplicaEntry>, path: string, promised: Promised): string | undefined {
  const entry = entries.get(path);
  if (!entry) return isOutOfSight(entries, path) ? undefined : 'did not have it';
  if ('error' in entry) {
    const version = entry.outline?.stat.version ?? Infinity;
    return entry.error === 'NoNode'
      ? 'did not have it'
      : version < promised.version
        ? `had version ${version}`
        : undefined;
  }
  const { version } = entry.stat;
  const isOther = version === promised.version && promised.data !== undefined && entry.data !== promised.data;
  return version < promised.version || isOther ? `had ${quote(entry.data)} at version ${version}` : undefined;
}

/** The walk of a replica cannot go below a znode that it may not read. */
function isOutOfSight(entries: Map<string, ReplicaEntry>, path: string): boolean {
  const parent = parentOf(path);
  if (parent === undefined) return false;
  const entry = entries.get(parent);
  return entry ? 'error' in entry && entry.error !== 'NoNode' : isOutOfSight(entries, parent);
}

function loss(replica: Replica, path: string, { version, data, by }: Promised, shortfall: string): Anomaly {
  const state = data === undefined ? path : `${path} with ${quote(data)} at version ${version}`;
  const told =
    by.f === 'replica'
      ? `A reading of node ${by.value.node} showed`
      : `The reply to ${describeCall(by)} ${isTreeWrite(by) ? 'acknowledged' : 'showed'}`;
  return finding(
    'lost-write/at-rest',
    { told, state, shortfall, path, node: replica.value.node },
    proofOf(by, replica),
  );
}
