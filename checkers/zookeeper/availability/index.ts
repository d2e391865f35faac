import { NANOSECONDS_PER_MS } from '../../../history/event.js';
import { type Checker, type History, notesOf } from '../../../history/history.js';
import { type Disruption, LEAST_OUTAGE_MS } from '../../../history/result.js';
import { carried, countLeading, memoized } from '../../collections.js';
import { type TimedFinding, weighStalls } from '../../run/stalls.js';
import { finding } from '../sentences.js';
import { Health } from './health.js';
import { lostSessionsOf } from './lost-sessions.js';
import { loadPeriodOf, type Outage, outagesOf } from './outages.js';

const inMs = (nanoseconds: number): number => Math.round(nanoseconds / NANOSECONDS_PER_MS);

const earlierCostsOf = carried(() => ({ outages: [] as Outage[], losses: [] as ReturnType<typeof lostSessionsOf> }));

/** The outages and the lost sessions of the run so far, in order. */
const costsOf = memoized((history: History) => {
  const costs = earlierCostsOf(history);
  const load = loadPeriodOf(history);
  if (load) costs.outages.push(...outagesOf(history, load, LEAST_OUTAGE_MS * NANOSECONDS_PER_MS));
  if (load) costs.losses.push(...lostSessionsOf(history).filter(({ time }) => time < load.to));
  costs.losses.sort((a, b) => a.time - b.time);
  return costs;
});

const longestOf = (outages: Outage[]): number =>
  inMs(outages.reduce((most, { from, to }) => Math.max(most, to - from), 0));

export function longestOutageMs(history: History): number {
  return longestOf(costsOf(history).outages);
}

/** What each fault, and each restart of an upgrade, cost clients. Each is charged with what reaches into the time until the next begins. */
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

  const { outages, losses } = costsOf(history);
  for (const [place, cause] of causes.entries()) {
    const [from, to] = [beganAt(cause), beganAt(causes[place + 1])];
    cause.unavailableMs = longestOf(
      outages.slice(
        countLeading(outages, (outage) => outage.to <= from),
        countLeading(outages, (outage) => outage.from < to),
      ),
    );
    const lost = losses.slice(...[from, to].map((end) => countLeading(losses, ({ time }) => time < end)));
    cause.sessionsLost = lost.length;
    if (lost.length > 0) Object.assign(cause, { lostTimeoutMs: Math.max(...lost.map(({ timeoutMs }) => timeoutMs)) });
  }
  return causes.map((cause) => ({ ...cause, atMs: Math.round(cause.atMs) }));
}

/** Finds the gaps in writes that lasted longer than this with a healthy quorum. */
export function outageChecker(limitMs: number): Checker {
  const limit = limitMs * NANOSECONDS_PER_MS;
  return {
    name: 'availability',
    reads: 'parts',
    check(history) {
      const load = loadPeriodOf(history);
      const health = new Health(history);
      const timed = (load ? outagesOf(history, load, limit) : []).flatMap((outage): TimedFinding[] => {
        const healthy = health.longestWithQuorum(outage);
        if (!healthy || healthy.to - healthy.from <= limit) return [];
        const facts = {
          outageTime: outage.to - outage.from,
          healthyTime: healthy.to - healthy.from,
          quorum: healthy.quorum.join(', '),
          limitTime: limit,
        };
        return [{ ...healthy, finding: finding('long-outage', facts, outage.events) }];
      });
      return weighStalls(history, timed);
    },
  };
}
