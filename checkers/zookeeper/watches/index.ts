import { groupBy } from '../../../history/collections.js';
import type { History } from '../../../history/history.js';
import { type Checker, isLastPart, notesOf } from '../../../history/history.js';
import type { Anomaly } from '../../../history/result.js';
import { carried, runningTotals } from '../../collections.js';
import { conditionsOf } from '../../run/conditions.js';
import { type Connection, connectionsOf } from '../connections.js';
import { watchingOf } from '../replay/change-log.js';
import { beforeRewind } from '../rewind.js';
import { settledOf } from '../settled.js';
import { settlingOf } from '../settling.js';
import type { Position } from '../timeline.js';
import { Listener, type WatchEvent } from './listener.js';
import { Triggers } from './triggers.js';
import type { Watch } from './watch.js';

/** `listeners` has one for each connection that outlasts a part, by its process number. */
const audienceOf = carried(() => ({ triggers: new Triggers(), listeners: new Map<number, Listener>() }));
const totalsOf = runningTotals();

/**
 * Finds missed, extra, mistyped and reordered watch events. It needs no timeout: an event is missed once a reply that
 * shows its change has arrived before it.
 */
export const watchChecker: Checker = {
  name: 'watches',
  reads: 'parts',
  check(whole) {
    const history = beforeRewind(whole);
    const from = settledOf(history)?.horizon ?? -1;
    const to = settlingOf(history)?.horizon ?? Infinity;
    const isOwn = (index: number): boolean => from < index && index <= to;
    const events = notesOf(history, 'watch').filter(({ index }) => isOwn(index));
    const eventsByConnection = groupBy(events, ({ value }) => value.process);
    const { triggers, listeners } = audienceOf(history);
    triggers.enter(history);
    const anomalies: Anomaly[] = [];
    for (const [process, connection] of connectionsOf(history)) {
      const heard = eventsByConnection.get(process) ?? [];
      if (heard.length === 0 && !watchingOf(history).connections.has(process)) continue;
      const listener = listeners.get(process) ?? new Listener(triggers, conditionsOf(history).has('watch-modes'));
      if (!isLastPart(history)) listeners.set(process, listener);
      follow(listener, connection, heard, isOwn);
      if (listener.finding) anomalies.push(listener.finding);
    }
    return { anomalies, figures: totalsOf(history, { events: events.length }) };
  },
};

/** Once a part is judged: drops the connections that are over, and gives the watches of the others. */
export function settleWatches(history: History, floor: Position, isOver: (connection: Connection) => boolean): Watch[] {
  const { listeners } = audienceOf(history);
  return [...listeners].flatMap(([process, listener]) => {
    const connection = connectionsOf(history).get(process);
    if (connection && !isOver(connection)) return listener.settle(floor);
    listeners.delete(process);
    return [];
  });
}

function follow(
  listener: Listener,
  { calls }: Connection,
  events: WatchEvent[],
  isOwn: (index: number) => boolean,
): void {
  let next = 0;
  const hearEventsBefore = (index: number): void => {
    for (; (events[next]?.index ?? Infinity) < index; next++) listener.hearEvent(events[next] as WatchEvent);
  };
  for (const call of calls) {
    if (call.f === 'setWatches' && isOwn(call.invoked)) {
      hearEventsBefore(call.invoked);
      listener.restore(call);
    }
    // A login's reply may overtake others, and says nothing of the tree.
    if (call.type === 'info' || call.f === 'addAuth' || !isOwn(call.completed)) continue;
    hearEventsBefore(call.completed);
    listener.hearReply(call);
  }
  hearEventsBefore(Infinity);
  listener.finish();
}
