import { NANOSECONDS_PER_MS } from '../../history/event.js';
import { type Checker, type History, isDue, notesOf } from '../../history/history.js';
import type { Capability } from '../../history/notes.js';
import type { Anomaly } from '../../history/result.js';
import { epochOf } from '../../systems/zookeeper/history/ids.js';
import { isUsualEntry } from '../../systems/zookeeper/history/notes.js';
import { sequencePrefixOf } from '../../systems/zookeeper/history/paths.js';
import type { Acl, Call } from '../../systems/zookeeper/history/requests.js';
import { runningTotals } from '../collections.js';
import { conditionsOf } from '../run/conditions.js';
import { membersAt } from '../run/members.js';
import { type TimedFinding, weighStalls } from '../run/stalls.js';
import {
  eventsOf,
  isBarrier,
  isEphemeral,
  isSequential,
  isTreeRead,
  isTreeWrite,
  type Step,
  stepsOf,
  tellsOfState,
} from './calls.js';
import { type Connection, connectionsOf } from './connections.js';
import { isQuery } from './queries.js';
import { finding } from './sentences.js';
import { sessionsOf } from './session-lives.js';
import { lingering, settledOf, startsWithAny } from './settled.js';

type Unsuccessful = Call & { type: 'fail' | 'info' };

/** The ways for a request to end with no reply. */
const SILENCES = new Set(['NotSent', 'ConnectionLoss', 'Timeout', 'Unfinished']);
/** A server that has lost its quorum may say so with these. Whether the request took effect stays unknown. */
const GIVING_UP = new Set(['ConnectionLossReply', 'OperationTimeout', 'RequestTimeout']);
/** Only under settings that limit what clients may do. */
const OVER_A_LIMIT = new Set(['Throttled', 'QuotaExceeded', 'Error-128']);
/** We send a reconfig only as the superuser of an ensemble that allows it, and with a list that is well formed. */
const OF_RECONFIG = new Set(['NewConfigNoQuorum', 'ReconfigInProgress']);
const NEEDS: Partial<Record<string, Capability>> = {
  multi: 'multi',
  multiRead: 'multi-read',
  addWatch: 'persistent-watches',
  reconfig: 'reconfig',
  container: 'container-nodes',
  ttl: 'ttl-nodes',
};
/** What ZooKeeper takes for a path: names that are not empty, `.` or `..`, and have no control or private character. */
const BAD_PATH = /^(?!\/)|[\p{Cc}\p{Co}\ud800-\udfff\ufff0-\u{10ffff}]|(?<=.)\/$|\/\.{0,2}\/|\/\.{1,2}$/u;
/** For so long a connection may go on saying that its session has moved, before it counts as stuck. */
const MOVED_FOR = 2000 * NANOSECONDS_PER_MS;
/** A server may take this long to notice that a fault has cost it its quorum, or to get it back. */
const AFTERMATH_TICKS = 20;

const totalsOf = runningTotals();

/** Checks that something in the run explains each error code. Those that tell of the tree's state are left to the replay. */
export const errorCodeChecker: Checker = {
  name: 'replies',
  reads: 'parts',
  check(history) {
    const anomalies = notesOf(history, 'protocol-error').map(({ index, value: { node, detail, call = index } }) =>
      finding('protocol-error', { node, sender: `Node ${node}`, detail }, [call, index]),
    );
    const conditions = conditionsOf(history);
    const timed: TimedFinding[] = [];
    let errors = 0;
    // These are carried from part to part, so each must be derived even in a part that has no use for it.
    for (const fact of [guardedPathsOf, numberedByHandOf]) fact(history);
    for (const connection of connectionsOf(history).values()) {
      for (const call of connection.calls) {
        const isOwn = isDue(history, call.completed);
        // A write that belies an expiry can come at any later time.
        if (!isOwn && (call.type === 'ok' || call.error !== 'SessionExpired')) continue;
        const flaw = flawIn(history, call);
        if (flaw) anomalies.push(flaw);
        if (call.type !== 'ok' && !SILENCES.has(call.error)) {
          if (isOwn) errors++;
          if (isExplained(history, connection, call)) continue;
          const found = finding('wrong-reply/unexplained-error', { call, error: call.error }, eventsOf(call));
          const from = call.invokedAt - AFTERMATH_TICKS * conditions.tick;
          const inTime = { finding: found, from, to: call.completedAt };
          if (OVER_A_LIMIT.has(call.error) && conditions.isForeign) timed.push(inTime);
          else if (!GIVING_UP.has(call.error)) anomalies.push(found);
          else if (conditions.isForeign || conditions.calmSince(call.completedAt) < from) timed.push(inTime);
        }
      }
      const stuck = stuckAsMoved(connection);
      if (stuck) anomalies.push(stuck);
    }
    const weighed = weighStalls(history, timed);
    return {
      anomalies: [...anomalies, ...unreadableOf(history), ...weighed.anomalies],
      doubts: weighed.doubts,
      figures: totalsOf(history, { errors }),
    };
  },
};

function flawIn(history: History, call: Call): Anomaly | undefined {
  // A write with no zxid is a doubt, since some servers never give one.
  const isJudged = tellsOfState(call) || (call.type === 'fail' && call.error === 'NoWatcher');
  const isRead = isJudged && !isTreeWrite(call) && call.f !== 'connect' && call.f !== 'addAuth';
  // A server that checks ACLs eagerly refuses a malformed one before the write gets a zxid.
  const isMalformedWrite = call.type === 'fail' && isTreeWrite(call) && call.error === 'BadArguments';
  if (call.zxid === undefined && (isRead || isMalformedWrite)) {
    if (conditionsOf(history).has('read-zxid')) return finding('wrong-reply/no-zxid', { call }, eventsOf(call));
  }
  if (call.type === 'ok' && isTreeWrite(call) && stepsOf(call).some((step) => isMalformed(history, step)))
    return finding('wrong-reply/malformed', { call }, eventsOf(call));
  if (call.f === 'reconfig' && call.type === 'ok' && call.value.listed) {
    const { voters, observers } = membersAt(history, call.invokedAt);
    const [found, expected] = [call.value.listed, [...voters, ...observers]].map((ids) =>
      ids.toSorted((a, b) => a - b).join(', '),
    ) as [string, string];
    if (found !== expected) return finding('wrong-reply/members', { call, found, expected }, eventsOf(call));
  }
  if (call.f !== 'multiRead' || call.type !== 'ok') return undefined;
  const errors = call.value.results.flatMap((result) => ('error' in result ? result.error : []));
  const error = errors.find((each) => each !== 'NoNode' && each !== 'NoAuth');
  return error ? finding('wrong-reply/unexplained-error', { call, error }, eventsOf(call)) : undefined;
}

function isExplained(history: History, connection: Connection, call: Unsuccessful): boolean {
  const conditions = conditionsOf(history);
  const { error } = call;
  const allSteps = isTreeWrite(call) ? stepsOf(call) : [];
  const steps = call.culprit === undefined ? allSteps : allSteps.slice(call.culprit, call.culprit + 1);
  const creates = steps.filter((step) => step.f === 'create');
  if (call.f === 'connect') return error === 'SessionExpired' && call.value.resume !== undefined;
  if (call.f === 'reconfig' && OF_RECONFIG.has(error)) return true;
  if (OVER_A_LIMIT.has(error)) return conditions.limits.length > 0;
  switch (error) {
    case 'SessionExpired':
      return !writesAfterExpiry(history, connection, call);
    case 'SessionMoved':
      return mayHaveMoved(history, connection, call);
    case 'NoWatcher':
      return call.f === 'checkWatches' || call.f === 'removeWatches';
    case 'NoAuth':
      if (isQuery(call)) return call.f !== 'getEphemerals';
      if (call.f === 'multiRead' || !(isTreeWrite(call) || isTreeRead(call))) return false;
      // A server that checks ACLs eagerly refuses with no zxid, by whatever state it has. The replay judges the rest.
      return call.zxid !== undefined || isTreeRead(call) || steps.some(({ path }) => guardedPathsOf(history)(path));
    case 'AuthFailed':
      return call.f === 'addAuth' && (call.value.scheme !== 'digest' || !conditions.has('digest-logins'));
    case 'Unimplemented':
      return [call.f, ...creates.map(({ mode }) => mode)].some((name) => NEEDS[name] && !conditions.has(NEEDS[name]));
    case 'EphemeralOnLocalSession':
      return conditions.hasLocalSessions && creates.some(isEphemeral);
    case 'InvalidACL':
      return steps.some((step) => 'acl' in step && step.acl !== undefined && !isSurelyValid(history, step.acl));
    case 'BadArguments':
      return (
        steps.some(hasBadArguments) || ('path' in call.value && !isTreeWrite(call) && BAD_PATH.test(call.value.path))
      );
    default:
      if (isTreeRead(call) || isQuery(call)) return error === 'NoNode' && 'path' in call.value;
      if (!isTreeWrite(call) || !tellsOfState(call) || (call.f === 'multi' && call.culprit === undefined)) return false;
      // No two sequential creates are given one name, so only a znode that was made by its whole name can be in the way.
      return (
        error !== 'NodeExists' || creates.every((step) => !isSequential(step) || isNumberedByHand(history, step.path))
      );
  }
}

/** The leader that calls a session expired cannot take a later write of it. The next leader can. */
function writesAfterExpiry(history: History, connection: Connection, call: Call): boolean {
  const session = connection.session === undefined ? undefined : sessionsOf(history).get(connection.session);
  const isOfThatLeader = ({ process, zxid, completed }: Call): boolean =>
    process === call.process ||
    (zxid !== undefined &&
      call.zxid !== undefined &&
      conditionsOf(history).has('read-zxid') &&
      epochOf(zxid) === epochOf(call.zxid) &&
      !conditionsOf(history).mayHaveRestartedAlone(call.invoked, completed));
  const connections = session && !session.isShared ? session.connections : [connection];
  return connections.some(({ calls }) =>
    calls.some((later) => later.invoked > call.invoked && isBarrier(later) && isOfThatLeader(later)),
  );
}

/** A handshake on another connection may have reached the leader after this connection's own. */
function mayHaveMoved(history: History, { session, handshake }: Connection, call: Call): boolean {
  const { connections = [], isShared = false } = (session && sessionsOf(history).get(session)) || {};
  return (
    isShared ||
    connections.some(
      ({ handshake: other }) =>
        other?.value.resume !== undefined &&
        other !== handshake &&
        other.invoked < call.completed &&
        (other.type === 'info' || other.completed > (handshake?.invoked ?? 0)),
    )
  );
}

/** A server must hang up on a session that has moved, or its client will never look for it elsewhere. */
function stuckAsMoved({ calls, session }: Connection): Anomaly | undefined {
  const [first, ...later] = calls.filter((call) => call.type !== 'ok' && call.error === 'SessionMoved');
  const last = later.at(-1);
  if (!first || !last || !session || last.invokedAt - first.completedAt < MOVED_FOR) return undefined;
  const facts = { call: first, session, waitedTime: last.invokedAt - first.completedAt };
  return finding('stuck-session/moved', facts, eventsOf(first, last));
}

function hasBadArguments(step: Step): boolean {
  if (step.f !== 'create') return BAD_PATH.test(step.path);
  const isBadTtl = step.mode === 'ttl' && !((step.ttlMs ?? 0) > 0 && (step.ttlMs ?? 0) < 2 ** 40);
  return isBadTtl || BAD_PATH.test(isSequential(step) ? `${step.path}0` : step.path);
}

function isMalformed(history: History, step: Step): boolean {
  if (step.f === 'create' && step.mode === 'ttl' && (step.ttlMs ?? 0) <= 0) return true;
  if (step.f === 'create' && /\/\.{1,2}$|\p{Cc}/u.test(step.path) && !isSequential(step)) return true;
  const acl = 'acl' in step && conditionsOf(history).has('acls') ? step.acl : undefined;
  return acl?.length === 0 || (acl?.some(({ scheme, id }) => scheme === 'world' && id !== 'anyone') ?? false);
}

function isSurelyValid(history: History, acl: Acl[]): boolean {
  const isValid = ({ scheme, id }: Acl): boolean =>
    scheme === 'world'
      ? id === 'anyone'
      : scheme === 'digest' && /^[^:]*:[^:]+$/.test(id) && conditionsOf(history).has('digest-logins');
  return acl.length > 0 && acl.every(isValid);
}

/** The paths of the steps that pass a test. */
function pathsOfSteps({ calls }: History, passes: (step: Step) => boolean): Set<string> {
  const paths = new Set<string>();
  for (const call of calls) {
    if (call.f !== 'create' && call.f !== 'setAcl' && call.f !== 'multi') continue;
    for (const step of stepsOf(call)) if (passes(step)) paths.add(step.path);
  }
  return paths;
}

/** Whether a path, or one that it begins with, was given an ACL. */
const guardedPathsOf = lingering((history) =>
  startsWithAny(pathsOfSteps(history, (step) => 'acl' in step && !!step.acl)),
);

/** Whether a plain create made a znode that is named like a sequential one, with this path's prefix. */
const numberedByHandOf = lingering((history) => {
  const paths = pathsOfSteps(
    history,
    (step) => step.f === 'create' && !isSequential(step) && sequencePrefixOf(step.path) !== undefined,
  );
  const prefixes = new Set([...paths].map(sequencePrefixOf));
  return (path) => prefixes.has(sequencePrefixOf(path));
});

function isNumberedByHand(history: History, prefix: string): boolean {
  const earlier = settledOf(history)?.reading.value.entries.map(({ path }) => path) ?? [];
  return [`${prefix}0000000000`, ...earlier.filter((path) => sequencePrefixOf(path) === prefix)].some(
    numberedByHandOf(history),
  );
}

/** Errors in readings of replicas. Those that last until the replicas are at rest are found by comparing them. */
function unreadableOf(history: History): Anomaly[] {
  const readings = notesOf(history, 'replica').flatMap(({ index, value: { node, atRest, entries } }) =>
    entries.flatMap((entry) => ('error' in entry && !isUsualEntry(entry) ? { index, node, atRest, ...entry } : [])),
  );
  const lasting = new Set(readings.filter(({ atRest }) => atRest).map(({ path }) => path));
  return readings
    .filter(({ path }) => !lasting.has(path))
    .map(({ index, node, path, error }) => finding('wrong-reply/unreadable', { node, path, error }, [index]));
}
