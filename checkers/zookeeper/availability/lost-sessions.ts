import { NANOSECONDS_PER_MS } from '../../../history/event.js';
import type { History } from '../../../history/history.js';
import { isDue } from '../../../history/history.js';
import type { Call } from '../../../systems/zookeeper/history/requests.js';
import { countLeading } from '../../collections.js';
import { isBarrier } from '../calls.js';
import { sessionsOf } from '../session-lives.js';

/**
 * The sessions that lost their connection against their client's will, and then expired. One whose client left a
 * serving node untried does not count, since a client library would have moved there in time.
 */
export function lostSessionsOf(history: History): { time: number; timeoutMs: number }[] {
  const { calls } = history;
  return [...sessionsOf(history).values()].flatMap(({ connections }) => {
    const isVerdict = (call: Call): boolean => call.type !== 'ok' && call.error === 'SessionExpired';
    const verdict = connections.find((connection) => connection.calls.some(isVerdict))?.calls.find(isVerdict);
    if (!verdict || !isDue(history, verdict.completed)) return [];
    const own = connections.flatMap((connection) => connection.calls);
    const last = connections.findLast(({ handshake }) => handshake?.type === 'ok');
    const endedIn = (error: string, some: Call[]): boolean =>
      some.some((call) => call.type !== 'ok' && call.error === error);
    if (!last?.disconnect || last.handshake?.type !== 'ok') return [];
    if (last.disconnect.value.by === 'client' && !endedIn('Timeout', last.calls)) return [];

    const timeoutMs = last.handshake.value.grantedMs;
    // It was last served, or began to wait in vain, at `from`.
    const from = last.calls.find(({ type }) => type === 'info')?.invokedAt ?? last.disconnect.time;
    const to = from + timeoutMs * NANOSECONDS_PER_MS;
    const tried = new Set(own.filter(({ invokedAt }) => from <= invokedAt && invokedAt <= to).map(({ node }) => node));
    for (let place = countLeading(calls, ({ invokedAt }) => invokedAt < from); place < calls.length; place++) {
      const call = calls[place] as Call;
      if (call.invokedAt > to) break;
      if (call.completedAt <= to && call.node !== last.node && !tried.has(call.node) && isBarrier(call)) return [];
    }
    return { time: last.disconnect.time, timeoutMs };
  });
}
