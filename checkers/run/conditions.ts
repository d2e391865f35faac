import { groupBy } from '../../history/collections.js';
import { NANOSECONDS_PER_MS, type Period } from '../../history/event.js';
import type { FaultCall } from '../../history/history.js';
import { type History, notesOf } from '../../history/history.js';
import type { NodeId } from '../../history/ids.js';
import type { Capability, Role } from '../../history/notes.js';
import type { Login } from '../../systems/zookeeper/history/notes.js';
import { ASSUMED_CAPABILITIES } from '../../systems/zookeeper/history/notes.js';
import { countLeading, memoized } from '../collections.js';

/** ZooKeeper's own default, for a history that was cut short before its first note. */
const DEFAULT_TICK_MS = 3000;
/** Roles are polled, so a change is noted late. */
const ROLE_LAG_TICKS = 5;

/** What the notes say of the ensemble and of the faults in force. Times are in nanoseconds. */
class Conditions {
  readonly tick: number;
  /** How long a leader and a follower wait for each other. */
  readonly syncLimit: number;
  readonly hasLocalSessions: boolean;
  /** The ensemble is somebody else's, so it may suffer faults that no event tells of. */
  readonly isForeign: boolean;
  /** Its single address may be a load balancer's, which can send our probes and our sessions to different servers. */
  readonly mayBeSeveral: boolean;
  /** The settings under which a correct server may turn clients away. */
  readonly limits: string[];
  readonly login: Login | undefined;
  private readonly capabilities: Set<Capability>;
  private readonly roles;
  private readonly clocks;
  /** The events at which a server that is alone ended or started, or was seen to. */
  private readonly loneRestarts: number[];
  private readonly disturbances: Period[];
  private readonly interventions: Period[];

  constructor(history: History) {
    const start = notesOf(history, 'start')[0]?.value;
    this.tick = (start?.timing.tickMs ?? DEFAULT_TICK_MS) * NANOSECONDS_PER_MS;
    this.syncLimit = (start?.timing.syncLimit ?? 0) * this.tick;
    this.hasLocalSessions = start?.localSessions ?? false;
    this.isForeign = start?.foreign !== undefined;
    this.limits = start?.limits ?? [];
    const probed = notesOf(history, 'probed')[0]?.value;
    this.login = probed?.login;
    const claimed = [...(start?.capabilities ?? []), ...ASSUMED_CAPABILITIES];
    this.capabilities = new Set(claimed.filter((capability) => !probed?.lacks.includes(capability)));
    const roles = notesOf(history, 'role');
    this.mayBeSeveral =
      this.isForeign && start?.nodes.length === 1 && !roles.some(({ value }) => value.role === 'standalone');
    this.roles = this.mayBeSeveral ? [] : roles;
    const changes = start?.nodes.length === 1 ? [...notesOf(history, 'node'), ...roles] : [];
    this.loneRestarts = changes.flatMap(({ f, index, value }) =>
      (f === 'role' ? value.role === 'none' : value.state === 'started') ? index : [],
    );
    this.clocks = [...groupBy(notesOf(history, 'clock'), ({ value }) => value.node).values()].flatMap((ofNode) =>
      ofNode.map(({ time, value }, at) => ({ time, until: ofNode[at + 1]?.time ?? Infinity, value })),
    );
    const faults = faultPeriodsOf(history);
    this.disturbances = joined([...faults, ...roles.map(momentOf)]);
    this.interventions = joined([
      ...faults,
      ...history.faults.map(({ invokedAt, completedAt }) => ({ from: invokedAt, to: completedAt })),
      ...notesOf(history, 'step').map(({ time, value }) => ({ from: value.startedAt, to: time })),
      ...[...notesOf(history, 'clock'), ...notesOf(history, 'members')].map(momentOf),
      { from: 0, to: notesOf(history, 'phase').find(({ value }) => value.name === 'load')?.time ?? Infinity },
    ]);
  }

  has(capability: Capability): boolean {
    return this.capabilities.has(capability);
  }

  /** Since when nothing but wall clocks had been tampered with. It is `time` itself while a fault is in force. */
  calmSince(time: number): number {
    return lastEndBy(this.disturbances, time);
  }

  /** Since when we had done nothing to the ensemble but send it requests. Unlike calm, this outlasts an election. */
  untouchedSince(time: number): number {
    return lastEndBy(this.interventions, time);
  }

  /** A standalone server has one epoch for ever, so only this shows that it may have forgotten what it had not logged. */
  mayHaveRestartedAlone(fromEvent: number, toEvent: number): boolean {
    return this.loneRestarts.some((index) => fromEvent < index && index < toEvent);
  }

  /** The node's role, if that was the same for the whole period. */
  roleThroughout(node: NodeId, from: number, to: number): Role | undefined {
    const last = this.roles.findLast(
      ({ time, value }) => value.node === node && time <= to + ROLE_LAG_TICKS * this.tick,
    );
    return last && last.time <= from ? last.value.role : undefined;
  }

  /**
   * The role behind a connection that still worked at `at`. A server drops its clients when its role changes, so once the
   * role has been seen to outlast the opening, a change that is noted just after `at` does not matter.
   */
  roleSinceOpening(node: NodeId, openedAt: number, at: number): Role | undefined {
    return this.roleThroughout(node, openedAt, Math.max(openedAt, at - ROLE_LAG_TICKS * this.tick));
  }

  /** How far two readings of the nodes' wall clocks, both taken in this period, may be out of step. */
  clockSpread({ from, to }: Period, node?: NodeId): number {
    const extremes = this.clocks.flatMap(({ time, until, value }) => {
      if (time > to || until < from || (node !== undefined && value.node !== node)) return [];
      const { offsetMs, driftRate = 0, strobe } = value;
      const drift = driftRate * (Math.min(to, until) - time);
      const swing = Math.abs(strobe?.amplitudeMs ?? 0) * NANOSECONDS_PER_MS;
      return [0, drift].flatMap((drifted) =>
        [-swing, swing].map((swung) => offsetMs * NANOSECONDS_PER_MS + drifted + swung),
      );
    });
    return extremes.reduce((a, b) => Math.max(a, b), 0) - extremes.reduce((a, b) => Math.min(a, b), 0);
  }
}

const momentOf = ({ time }: { time: number }): Period => ({ from: time, to: time });

/** The same times as periods that are in order, and apart from each other. */
function joined(periods: Period[]): Period[] {
  const apart: Period[] = [];
  for (const period of periods.toSorted((a, b) => a.from - b.from)) {
    const last = apart.at(-1);
    if (last && period.from <= last.to) last.to = Math.max(last.to, period.to);
    else apart.push({ ...period });
  }
  return apart;
}

function lastEndBy(periods: Period[], time: number): number {
  return Math.min(time, periods[countLeading(periods, ({ from }) => from <= time) - 1]?.to ?? 0);
}

/** When something other than a wall clock was tampered with. */
function faultPeriodsOf(history: History): Period[] {
  const periods: Period[] = [];
  const inForce = new Map<string, Period>();
  const note = (key: string, time: number, lasts: boolean): void => {
    const earlier = inForce.get(key);
    if (earlier) earlier.to = time;
    const period = { from: time, to: lasts ? Infinity : time };
    periods.push(period);
    if (lasts) inForce.set(key, period);
    else inForce.delete(key);
  };
  for (const { f, time, value } of history.notes) {
    if (f === 'rule') note(`${value.on} ${value.id}`, time, value.active);
    else if (f === 'node') note(`node ${value.node}`, time, value.state === 'paused');
  }
  // A user's own nemesis may leave no note, so its fault counts unless a clock was set while it alone was in force.
  const { faults } = history;
  const unexplained = faults.filter(({ disturbs }) => disturbs !== 'clocks');
  const clocks = notesOf(history, 'clock');
  const isOnlyOfClocks = (fault: FaultCall): boolean =>
    clocks
      .slice(...[fault.invoked, fault.completed].map((end) => countLeading(clocks, ({ index }) => index < end)))
      .some(
        ({ index }) => !faults.some((other) => other !== fault && other.invoked < index && index < other.completed),
      );
  for (const fault of unexplained) {
    if (!isOnlyOfClocks(fault)) periods.push({ from: fault.invokedAt, to: fault.completedAt });
  }
  return periods;
}

export const conditionsOf = memoized((history: History) => new Conditions(history));
