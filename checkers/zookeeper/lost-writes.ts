import { type Call, type Checker, type History, notesOf } from '../../history/history.js';
import { NO_ID } from '../../history/ids.js';
import type { ReplicaEntry } from '../../history/notes.js';
import type { Stat } from '../../history/requests.js';
import type { Anomaly } from '../../history/result.js';
import { eventsOf, forEachStat, isFleeting, isSequential, isTreeWrite, resultOf, stepsOf } from './calls.js';
import { append } from './collections.js';
import { anomaly } from './guarantees.js';
import { childOf, parentOf, sequencePrefixOf } from './paths.js';
import { entriesOf, type Replica } from './replicas.js';
import { describeCall, quote } from './wording.js';

/** The newest state of a node that a client was told of. */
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

/**
 * Holds each replica to what was acknowledged or seen before its barrier was sent. It covers the nodes that nothing
 * could delete, and goes by values alone, since an ensemble that loses its log also reuses zxids.
 */
export const lostWriteChecker: Checker = {
  name: 'durability',
  check(history) {
    const readings = readingsOf(history);
    const isLasting = lastingPathsOf(history);
    const promises = new Map<string, Promised>();
    const promise = (by: Call | Replica, path: string, version: number, data?: string): void => {
      const known = promises.get(path);
      if (!known) promises.set(path, { version, data, by });
      else if (
        version > known.version ||
        (version === known.version && known.data === undefined && data !== undefined)
      ) {
        known.version = version;
        known.data = data;
        known.by = by;
      }
    };
    const promiseStat = (by: Call | Replica, path: string, stat: Stat, data?: string): void => {
      if (stat.ephemeralOwner === NO_ID) promise(by, path, stat.version, data);
    };
    const learn = (call: Call): void => {
      forEachStat(call, promiseStat);
      if (call.type !== 'ok') return;
      if (call.f === 'getChildren') {
        for (const name of call.value.children) promise(call, childOf(call.value.path, name), 0);
      } else if (call.f === 'create' || call.f === 'multi') {
        for (const [index, step] of stepsOf(call).entries()) {
          if (step.f === 'create') promise(call, resultOf(call, index).created ?? step.path, 0, step.data);
        }
      }
    };

    const anomalies: Anomaly[] = [];
    const reported = new Set<string>();
    let unread = readings.map(({ replica }) => replica);
    let inFlight: Call[] = [];
    let next = 0;
    for (const { replica, since } of readings) {
      const candidates = inFlight;
      inFlight = [];
      const take = (call: Call): void => {
        if (call.completed < since) learn(call);
        else if (call.type === 'ok') inFlight.push(call);
      };
      candidates.forEach(take);
      for (; (history.calls[next]?.invoked ?? Infinity) < since; next++) take(history.calls[next] as Call);
      for (const earlier of unread.filter(({ index }) => index < since)) {
        for (const entry of earlier.value.entries)
          if ('stat' in entry) promiseStat(earlier, entry.path, entry.stat, entry.data);
      }
      unread = unread.filter(({ index }) => index >= since);

      const entries = entriesOf(replica);
      for (const [path, promised] of promises) {
        const shortfall = shortfallOf(entries, path, promised);
        if (shortfall === undefined || reported.has(path)) continue;
        if (isLasting(path)) anomalies.push(loss(replica, path, promised, shortfall));
        reported.add(path);
      }
    }
    return { anomalies, figures: { replicasRead: readings.length } };
  },
};

function readingsOf(history: History): Reading[] {
  const replicas = notesOf(history, 'replica').filter(({ value }) => value.barrier !== undefined);
  const readers = new Set(replicas.map(({ value }) => value.session));
  const writes = new Map<string, Call[]>();
  for (const call of history.calls) {
    if (call.session !== undefined && isTreeWrite(call) && readers.has(call.session))
      append(writes, call.session, call);
  }
  return replicas
    .flatMap((replica) => {
      const { session, barrier, node } = replica.value;
      const call = writes.get(session)?.find((write) => write.zxid === barrier && write.node === node);
      return call ? [{ replica, since: call.invoked }] : [];
    })
    .sort((a, b) => a.since - b.since);
}

function lastingPathsOf({ calls }: History): (path: string) => boolean {
  const mortal = new Set<string>();
  const mortalPrefixes = new Set<string | undefined>();
  for (const call of calls) {
    if (call.type === 'fail' || (call.f !== 'create' && call.f !== 'delete' && call.f !== 'multi')) continue;
    for (const step of stepsOf(call)) {
      if (step.f === 'delete') mortal.add(step.path);
      else if (step.f === 'create' && isFleeting(step)) (isSequential(step) ? mortalPrefixes : mortal).add(step.path);
    }
  }
  return (path) => !mortal.has(path) && !mortalPrefixes.has(sequencePrefixOf(path));
}

function shortfallOf(entries: Map<string, ReplicaEntry>, path: string, promised: Promised): string | undefined {
  const entry = entries.get(path);
  if (!entry) return isOutOfSight(entries, path) ? undefined : 'did not have it';
  if ('error' in entry) return entry.error === 'NoNode' ? 'did not have it' : undefined;
  const { version } = entry.stat;
  const isOther = version === promised.version && promised.data !== undefined && entry.data !== promised.data;
  return version < promised.version || isOther ? `had ${quote(entry.data)} at version ${version}` : undefined;
}

/** The walk of a replica cannot go below a node that it may not read. */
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
  const message = `${told} ${state}. Later, after a barrier, node ${replica.value.node} ${shortfall}.`;
  return anomaly('lost-write', message, [...(by.f === 'replica' ? [by.index] : eventsOf(by)), replica.index]);
}
