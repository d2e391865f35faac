import { append, memoized } from '../../checkers/collections.js';
import type { NodeLife } from '../../checkers/run/exits.js';
import { livesOf } from '../../checkers/run/exits.js';
import { isEphemeral, isTreeWrite, stepsOf } from '../../checkers/zookeeper/calls.js';
import type { Origin } from '../../checkers/zookeeper/origin/index.js';
import { originsOf } from '../../checkers/zookeeper/origin/index.js';
import { callsOf } from '../../checkers/zookeeper/origin/suspect.js';
import { sessionsOf } from '../../checkers/zookeeper/session-lives.js';
import { distinct } from '../../history/collections.js';
import type { Period } from '../../history/event.js';
import type { History } from '../../history/history.js';
import { notesOf } from '../../history/history.js';
import type { Id, NodeId } from '../../history/ids.js';
import type { Anomaly } from '../../history/result.js';
import { compareZxids, NO_ID } from '../../systems/zookeeper/history/ids.js';
import type { CatchUp } from '../../systems/zookeeper/history/notes.js';
import { carries } from '../../systems/zookeeper/history/notes.js';
import { parentOf } from '../../systems/zookeeper/history/paths.js';
import { type Call, lengthOfRecorded, OPEN_ACL } from '../../systems/zookeeper/history/requests.js';

/** A node that could not load what was on its disk. */
export interface FailedStart {
  node: NodeId;
  /** What it printed, as one text. */
  log: string;
  /** The last life in which it ran was ended by a fault, or met a disk's error. */
  wasInterrupted: boolean;
  /** The catch-up that it was in when that life ended, if it had not acknowledged NEWLEADER. */
  brokenCatchUp?: CatchUp;
}

export function makesEphemeral(call: Call): boolean {
  return (
    call.type !== 'fail' && isTreeWrite(call) && stepsOf(call).some((step) => step.f === 'create' && isEphemeral(step))
  );
}

export function setsWatch(call: Call): call is Call<'addWatch' | 'exists' | 'getData' | 'getChildren'> {
  return call.f === 'addWatch' || ('watch' in call.value && call.value.watch === true);
}

/** By znode, the writes that name it or one of its children. */
const writesOf = memoized(({ calls }: History) => {
  const writes = new Map<string | undefined, Call[]>();
  for (const call of calls.filter(isTreeWrite)) {
    for (const path of distinct(stepsOf(call).flatMap(({ path }) => [path, parentOf(path)])))
      append(writes, path, call);
  }
  return writes;
});

const searchesOf = memoized((_logs: Trace['logOf']) => new Map<string, RegExpMatchArray[]>());

/** What a scenario's `explains` looks at: the calls, packets, faults and server logs of a run that has been judged. */
export class Trace {
  constructor(
    readonly history: History,
    private readonly findings: readonly Anomaly[],
    /** A node's whole log. Each line begins with the run's time in seconds. */
    readonly logOf: (node: NodeId) => string,
    /** A finding may have several origins. It is put to `explains` once for each, which this one says. */
    private readonly originPlace = 0,
  ) {}

  /** The same trace once for each origin of the finding, and at least once. */
  forEachOriginOf(finding: Anomaly): Trace[] {
    const length = Math.max(1, originsOf(this.history, finding, this.findings).length);
    return Array.from({ length }, (_, place) => new Trace(this.history, this.findings, this.logOf, place));
  }

  originOf(finding: Anomaly): Origin | undefined {
    return originsOf(this.history, finding, this.findings)[this.originPlace];
  }

  callsOf(finding: Anomaly): Call[] {
    return callsOf(this.history, finding);
  }

  periodOf(finding: Anomaly): Period {
    const calls = this.callsOf(finding);
    const times = [
      ...calls.flatMap((call) => [call.invokedAt, call.completedAt]),
      ...this.history.notes.filter(({ index }) => finding.events.includes(index)).map(({ time }) => time),
    ].filter(Number.isFinite);
    return { from: Math.min(...times), to: Math.max(...times) };
  }

  /** By how many milliseconds the wall clock of a leader moved, each time that it was set or strobed in this period. */
  clockJumps(from: number, to: number): number[] {
    const clocks = notesOf(this.history, 'clock');
    return clocks.flatMap(({ time, index, value: { node, offsetMs, driftRate, strobe } }) => {
      const until = clocks.find((later) => later.index > index && later.value.node === node)?.time ?? Infinity;
      const role = notesOf(this.history, 'role').findLast(
        (note) => note.time <= to && note.value.node === node && note.value.role !== 'none',
      );
      if (time > to || until < from || !['leader', 'standalone'].includes(role?.value.role ?? '')) return [];
      // Putting a clock right is a jump the other way.
      const jumps = [
        time >= from || driftRate ? offsetMs || driftRate || 0 : 0,
        until <= to ? -(offsetMs || driftRate || 0) : 0,
      ];
      return strobe ? [1, -1] : jumps;
    });
  }

  writesUnder(path: string): Call[] {
    return writesOf(this.history).get(path) ?? [];
  }

  closeOf(session: Id | undefined): Call | undefined {
    const connections = (session && sessionsOf(this.history).get(session)?.connections) || [];
    return connections
      .flatMap(({ calls }) => calls)
      .find((call) => call.f === 'close' && !(call.type === 'fail' && call.error === 'NotSent'));
  }

  /** Whether the session may have been closed, or have expired, between these two events. */
  mayHaveEnded(id: Id | undefined, from: number, to: number): boolean {
    const session = id && sessionsOf(this.history).get(id);
    if (!session) return false;
    const { lastWrite, death } = session;
    const close = this.closeOf(id);
    const wasAliveAfter = (lastWrite?.invoked ?? 0) > to || (close?.type === 'ok' && close.invoked > to);
    return !wasAliveAfter && ((death?.confirmed ?? death?.told)?.completed ?? Infinity) > from;
  }

  /** The index since which some write to this znode or its children, that took effect before `call`, was always in flight. */
  busySince(path: string, call: Call): number {
    let since = call.invoked;
    const isLater = ({ type, zxid }: Call): boolean =>
      type === 'ok' && !!zxid && !!call.zxid && compareZxids(zxid, call.zxid) > 0;
    const earlier = this.writesUnder(path).filter(
      (write) => write.invoked < call.invoked && write.type !== 'fail' && !isLater(write),
    );
    for (const write of earlier.toReversed()) if (write.completed > since) since = Math.min(since, write.invoked);
    return since;
  }

  /** For an orphaned ephemeral node that every replica has: its create, and its session's opening and close. */
  orphanOf(finding: Anomaly): { create: Call; opening?: Call; close?: Call } | undefined {
    const [session] = finding.sessions ?? [];
    const [path = ''] = finding.paths ?? [];
    if (finding.type !== 'orphaned-ephemeral' || !session) return undefined;
    // A node that later comes to lead removes the orphan by itself, which gives the finding an origin that is not its cause.
    const last = notesOf(this.history, 'replica').filter(({ value }) => value.occasion === 'final');
    const isOnAll = last.length > 1 && last.every(({ value }) => value.entries.some((entry) => entry.path === path));
    if (this.originOf(finding) && !isOnAll) return undefined;
    const create = this.writesUnder(parentOf(path) ?? path).findLast(
      (write) =>
        write.session === session &&
        makesEphemeral(write) &&
        isTreeWrite(write) &&
        stepsOf(write).some((step) => step.f === 'create' && path.startsWith(step.path)),
    );
    return (
      create && { create, opening: sessionsOf(this.history).get(session)?.openings[0], close: this.closeOf(session) }
    );
  }

  wasRestarted(node: NodeId, from: number, to: number): boolean {
    return livesOf(this.history).some((life) => life.node === node && from < life.start.time && life.start.time < to);
  }

  /** When a node logged the lines that match. */
  logTimes(node: NodeId, pattern: RegExp): number[] {
    return this.matchesIn(node, pattern).map(({ input = '' }) => 1e9 * Number.parseFloat(input.slice(1)));
  }

  /** A broken server gives thousands of findings, and each is put to every bug, so a log is searched once for a pattern. */
  matchesIn(node: NodeId, pattern: RegExp): RegExpMatchArray[] {
    const searches = searchesOf(this.logOf);
    const key = `${node} ${pattern}`;
    if (!searches.has(key)) {
      const matches = this.logOf(node)
        .split('\n')
        .map((line) => line.match(pattern));
      searches.set(
        key,
        matches.filter((match) => match !== null),
      );
    }
    return searches.get(key) as RegExpMatchArray[];
  }

  /** The zxids that a node stamped its snapshots with, by its own log. */
  snapshotsOf(node: NodeId, from: number, to: number): Id[] {
    return this.matchesIn(node, /^\[([\d.]+)\] .*Snapshotting: (?:0x)?([\da-f]+)/)
      .filter(([, seconds]) => from / 1e9 - 0.01 <= Number(seconds) && Number(seconds) <= to / 1e9)
      .map(([, , stamp]) => `0x${stamp}`);
  }

  /** Whether this write was committed while a snapshot was on its way to the node. */
  wasBeingSentSnapshot(node: NodeId, { zxid = NO_ID }: Call): boolean {
    return notesOf(this.history, 'catch-up').some(
      ({ value }) => value.node === node && value.how === 'SNAP' && carries(value, zxid),
    );
  }

  /** Whether the node began a snapshot of its own before this write, and that was its last in that life. */
  startedFromSnapshotBefore(node: NodeId, { zxid = NO_ID, completedAt }: Call): boolean {
    const isWritten = (life: NodeLife): boolean =>
      life.node === node && life.start.time < completedAt && completedAt < (life.end?.time ?? Infinity);
    const life = livesOf(this.history).find(isWritten);
    const stamps = life ? this.snapshotsOf(node, life.start.time, life.end?.time ?? Infinity).slice(-2) : [];
    return stamps.some((stamp) => compareZxids(stamp, zxid) < 0);
  }

  /**
   * For a znode whose ACL's number leads nowhere on one node, or to an ACL that came later: that node, and the write that
   * gave the znode its ACL.
   */
  lostAclOf({ type, cause, evidence }: Anomaly): { node: NodeId; write: Call } | undefined {
    if (type !== 'diverged-replica' || evidence?.kind !== 'replicas') return undefined;
    const [{ path = '', replicas = [] } = {}] = evidence.differences;
    const write = this.writesUnder(path).findLast(
      (call) => call.type === 'ok' && 'acl' in call.value && 'path' in call.value && call.value.path === path,
    );
    if (!write || !('acl' in write.value)) return undefined;
    const { acl } = write.value;
    const hasLostIt = ({ node, entry }: (typeof replicas)[number]): boolean =>
      entry && 'error' in entry
        ? entry.error !== 'NoAuth' && /ACL not available for long|Failed to fetch acls/.test(this.logOf(node))
        : cause === 'acl' && JSON.stringify(entry?.acl ?? OPEN_ACL) !== JSON.stringify(acl);
    const node = replicas.find(hasLostIt)?.node;
    return node ? { node, write } : undefined;
  }

  /** Where a node was sent the lost write in a DIFF, crashed in that life, and was then elected without it: that DIFF. */
  crashedHeirOf(finding: Anomaly): CatchUp | undefined {
    const origin = this.originOf(finding);
    if (origin?.kind !== 'elected-without' || !origin.catchUp || !carries(origin.catchUp.value, origin.zxid))
      return undefined;
    const { value } = origin.catchUp;
    const life = livesOf(this.history).findLast(
      ({ node, start }) => node === origin.node && start.time < value.startedAt,
    );
    return ['killed', 'crashed'].includes(life?.end?.value.state ?? '') ? value : undefined;
  }

  /** Whether the node lived on after its logging thread had died of a disk's error, at about this zxid. */
  outlivedLogError(node: NodeId, zxid: Id): boolean {
    const catchUps = notesOf(this.history, 'catch-up').filter(({ value }) => value.node === node);
    return notesOf(this.history, 'exception').some(({ time, value }) => {
      if (value.node !== node || value.diskErrors === 0 || !value.lines.some((line) => line.includes('SyncThread')))
        return false;
      const later = catchUps.find((note) => note.value.startedAt > time);
      const leads = notesOf(this.history, 'catch-up').find(
        (note) => note.value.leader === node && note.value.startedAt > time,
      );
      const next = [later, leads].filter((note) => note !== undefined).sort((a, b) => a.index - b.index)[0];
      // It came back with a tree that was ahead of its log, by no more than it had been sent since it last joined.
      const joined = catchUps.findLast((note) => note.value.startedAt < time)?.value;
      const from = joined?.truncatedTo ?? joined?.from ?? NO_ID;
      const upTo = next === leads ? next?.value.newLeader : next?.value.from;
      const isAhead = compareZxids(from, zxid) <= 0 && compareZxids(zxid, upTo ?? NO_ID) <= 0;
      return next !== undefined && isAhead && !this.wasRestarted(node, time, next.value.startedAt);
    });
  }

  /** Whether a node found a bad checksum in a log that no fault had damaged, after a write of more than its 8 kB buffer. */
  failsOnChecksumOfLargeWrite(finding: Anomaly): boolean {
    const start = this.failedLoadOf(finding);
    if (!start || !/CRC check failed\n.*FileTxnIterator\.next/.test(start.log)) return false;
    const wasDamaged = notesOf(this.history, 'rule').some(({ value }) => value.node === start.node && value.leaves);
    const isLarge = (call: Call): boolean =>
      isTreeWrite(call) && stepsOf(call).some((step) => 'data' in step && lengthOfRecorded(step.data) > 8192);
    return !wasDamaged && this.history.calls.some(isLarge);
  }

  /** After a TRUNC a node loads its data again without a start, and then fails again and again in place of exiting. */
  failedLoadOf(finding: Anomaly): Pick<FailedStart, 'node' | 'log'> | undefined {
    const { type, nodes: [node] = [], evidence } = finding;
    if (type !== 'no-recovery') return this.failedStartOf(finding);
    return node && evidence?.kind === 'log' ? { node, log: evidence.lines.join('\n') } : undefined;
  }

  failedStartOf({ type, nodes: [node] = [], evidence, events }: Anomaly): FailedStart | undefined {
    if ((type !== 'failed-restart' && type !== 'unexpected-exit') || !node || evidence?.kind !== 'log')
      return undefined;
    const lives = livesOf(this.history).filter((life) => life.node === node && life.start.index <= Math.max(...events));
    if (lives.at(-1)?.hasServed) return undefined;
    const last = lives.findLast(({ end }) => end && (end.value.state !== 'exited' || end.value.diskErrors));
    const catchUps = notesOf(this.history, 'catch-up').filter(
      ({ value }) => value.node === node && value.startedAt < (lives.at(-1)?.start.time ?? 0),
    );
    const catchUp = catchUps.at(-1)?.value;
    const isBroken = last && (catchUp?.reached === 'opening' || catchUp?.reached === 'NEWLEADER');
    return {
      node,
      log: evidence.lines.join('\n'),
      wasInterrupted: last !== undefined,
      brokenCatchUp: isBroken ? catchUp : undefined,
    };
  }
}
