import { NANOSECONDS_PER_MS, type Period } from '../../history/event.js';
import { type History, notesOf } from '../../history/history.js';
import type { NodeId } from '../../history/ids.js';
import type { Capability, Role } from '../../history/notes.js';
import { countLeading, memoized } from '../collections.js';

/** ZooKeeper's own default, for a history that was cut short before its first note. */
const DEFAULT_TICK_MS = 3000;
/** Roles are polled, so a change is noted late. */
const ROLE_LAG_TICKS = 5;

/** What the notes say of the ensemble and of the faults in force. Times are in nanoseconds. */
class Conditions {
  readonly tick: number;
  readonly hasLocalSessions: boolean;
  private readonly capabilities: Set<Capability>;
  private readonly roles;
  private readonly clocks;
  /** In order, and apart from each other. */
  private readonly disturbances: Period[] = [];

  constructor(history: History) {
    const start = notesOf(history, 'start')[0]?.value;
    this.tick = (start?.timing.tickMs ?? DEFAULT_TICK_MS) * NANOSECONDS_PER_MS;
    this.hasLocalSessions = start?.localSessions ?? false;
    this.capabilities = new Set(start?.capabilities);
    // Another's single address may be a load balancer's, which can send our probes and our sessions to different servers.
    const mayBeSeveral = start?.foreign !== undefined && start.nodes.length === 1;
    this.roles = notesOf(history, 'role').filter(({ value }) => !mayBeSeveral || value.role === 'standalone');
    this.clocks = notesOf(history, 'clock');
    for (const period of disturbancesOf(history).sort((a, b) => a.from - b.from)) {
      const last = this.disturbances.at(-1);
      if (last && period.from <= last.to) last.to = Math.max(last.to, period.to);
      else this.disturbances.push(period);
    }
  }

  has(capability: Capability): boolean {
    return this.capabilities.has(capability);
  }

  /** Since when nothing but wall clocks had been tampered with. It is `time` itself while a fault is in force. */
  calmSince(time: number): number {
    const last = this.disturbances[countLeading(this.disturbances, ({ from }) => from <= time) - 1];
    return Math.min(time, last?.to ?? 0);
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

  /** How far two readings of the nodes' wall clocks, taken up to this time, may be out of step. */
  clockSpreadBy(time: number): number {
    const clocks = this.clocks.filter((note) => note.time <= time).map(({ value }) => value);
    if (clocks.some(({ driftRate, strobe }) => driftRate || strobe?.amplitudeMs)) return Infinity;
    const offsets = [0, ...clocks.map(({ offsetMs }) => offsetMs)];
    return (Math.max(...offsets) - Math.min(...offsets)) * NANOSECONDS_PER_MS;
  }
}

function disturbancesOf(history: History): Period[] {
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
    else if (f === 'role') periods.push({ from: time, to: time });
  }
  // A user's own nemesis may leave no note, so its fault counts unless a clock was set while it alone was in force.
  const { faults } = history;
  const clockFaults = new Set(
    notesOf(history, 'clock').map(({ index }) => {
      const [only, other] = faults.filter(({ invoked, completed }) => invoked < index && index < completed);
      return other ? undefined : only;
    }),
  );
  for (const fault of faults) {
    if (fault.f !== 'clock' && !clockFaults.has(fault)) periods.push({ from: fault.invokedAt, to: fault.completedAt });
  }
  return periods;
}

export type { Conditions };
export const conditionsOf = memoized((history: History) => new Conditions(history));
