import { type Checker, notesOf } from '../../../history/history.js';
import type { Anomaly } from '../../../history/result.js';
import { append } from '../../collections.js';
import { type Connection, connectionsOf } from '../connections.js';
import { watchingOf } from '../replay/change-log.js';
import { replayOf } from '../replay/index.js';
import { beforeRewind } from '../rewind.js';
import { timelineOf } from '../timeline.js';
import { Listener, type WatchEvent } from './listener.js';
import { Triggers } from './triggers.js';

/**
 * Finds missed, extra, mistyped and reordered watch events. It needs no timeout: an event is missed once a reply that
 * shows its change has arrived before it.
 */
export const watchChecker: Checker = {
  name: 'watches',
  check(whole) {
    const history = beforeRewind(whole);
    const events = notesOf(history, 'watch');
    const figures = { events: events.length };
    if (events.length === 0 && replayOf(history).logs.size === 0) return { anomalies: [], figures };
    const eventsByConnection = new Map<number, WatchEvent[]>();
    for (const event of events) append(eventsByConnection, event.value.process, event);
    const triggers = new Triggers(history);
    const anomalies: Anomaly[] = [];
    for (const [process, connection] of connectionsOf(history)) {
      const heard = eventsByConnection.get(process) ?? [];
      if (heard.length === 0 && !watchingOf(history).connections.has(process)) continue;
      const listener = new Listener(triggers, timelineOf(history));
      follow(listener, connection, heard);
      if (listener.finding) anomalies.push(listener.finding);
    }
    return { anomalies, figures };
  },
};

function follow(listener: Listener, { calls }: Connection, events: WatchEvent[]): void {
  let next = 0;
  const hearEventsBefore = (index: number): void => {
    for (; (events[next]?.index ?? Infinity) < index; next++) listener.hearEvent(events[next] as WatchEvent);
  };
  for (const call of calls) {
    if (call.f === 'setWatches') {
      hearEventsBefore(call.invoked);
      listener.restore(call);
    }
    // A login's reply may overtake others, and says nothing of the tree.
    if (call.type === 'info' || call.f === 'addAuth') continue;
    hearEventsBefore(call.completed);
    listener.hearReply(call);
  }
  hearEventsBefore(Infinity);
  listener.finish();
}
