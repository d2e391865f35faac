import { NANOSECONDS_PER_MS } from '../../history/event.js';
import { type Checker, type History, notesOf } from '../../history/history.js';
import type { Id } from '../../history/ids.js';
import type { Disruption } from '../../history/result.js';
import { conditionsOf } from '../zookeeper/conditions.js';
import { anomaly } from '../zookeeper/guarantees.js';
import { type TimedFinding, weighStalls } from '../zookeeper/stalls.js';
import { duration } from '../zookeeper/wording.js';
import { Health } from './health.js';
import { loadPeriodOf, outagesOf } from './outages.js';

/** A shorter wait is latency. */
const LEAST_OUTAGE_TICKS = 0.5;

/** When each session that its client went on to find expired had lost its last connection against the client's will. */
function lossTimesOf(history: History): number[] {
  const expired = new Set<Id | undefined>();
  const timedOut = new Set<number>();
  for (const call of history.calls) {
    if (call.type === 'ok') continue;
    if (call.error === 'SessionExpired') expired.add(call.session);
    else if (call.error === 'Timeout') timedOut.add(call.process);
  }
  const lastEnds = new Map(notesOf(history, 'disconnect').map((note) => [note.value.session, note]));
  return [...lastEnds.values()]
    .filter(({ value }) => expired.has(value.session) && (value.by === 'server' || timedOut.has(value.process)))
    .map(({ time }) => time);
}

/** What each fault, and each restart of an upgrade, cost clients. Each is charged until the next begins. */
export function disruptionsOf(history: History): Disruption[] {
  const load = loadPeriodOf(history);
  if (!load) return [];
  const restarts = notesOf(history, 'step').flatMap(({ index, value: { name, startedAt, node } }) =>
    node === undefined ? [] : [{ name, event: index, from: startedAt, nodes: [node] }],
  );
  const faults = history.faults.map(({ f, invoked, invokedAt, nodes = [] }) => ({
    name: f,
    event: invoked,
    from: invokedAt,
    nodes,
  }));
  const causes = [...faults, ...restarts]
    .sort((a, b) => a.from - b.from)
    .map(({ from, ...cause }) => ({ ...cause, atMs: from / NANOSECONDS_PER_MS, unavailableMs: 0, sessionsLost: 0 }));
  const beganAt = (cause: Disruption | undefined): number => (cause?.atMs ?? Infinity) * NANOSECONDS_PER_MS;

  const outages = outagesOf(history, load, LEAST_OUTAGE_TICKS * conditionsOf(history).tick);
  const losses = lossTimesOf(history).filter((time) => time < load.to);
  for (const [place, cause] of causes.entries()) {
    const [from, to] = [beganAt(cause), beganAt(causes[place + 1])];
    const overlaps = outages.map((outage) => Math.min(to, outage.to) - Math.max(from, outage.from));
    cause.unavailableMs = Math.round(
      overlaps.reduce((sum, length) => sum + Math.max(0, length), 0) / NANOSECONDS_PER_MS,
    );
    cause.sessionsLost = losses.filter((time) => from <= time && time < to).length;
  }
  return causes.map((cause) => ({ ...cause, atMs: Math.round(cause.atMs) }));
}

/** Finds the gaps in writes that lasted longer than this with a healthy quorum. */
export function outageChecker(maxOutageMs: number): Checker {
  const limit = maxOutageMs * NANOSECONDS_PER_MS;
  return {
    name: 'availability',
    check(history) {
      const load = loadPeriodOf(history);
      const health = new Health(history);
      const timed = (load ? outagesOf(history, load, limit) : []).flatMap((outage): TimedFinding[] => {
        const healthy = health.longestWithQuorum(outage);
        if (!healthy || healthy.to - healthy.from <= limit) return [];
        const message =
          `No write was answered for ${duration(outage.to - outage.from)}. For ${duration(healthy.to - healthy.from)} of ` +
          `that, a quorum (${healthy.quorum.join(', ')}) was running and clear of faults; the limit is ${duration(limit)}.`;
        return [{ ...healthy, finding: anomaly('long-outage', message, outage.events) }];
      });
      return weighStalls(history, timed);
    },
  };
}
