import type { Period } from '../../../history/event.js';
import { type History, isDue, notesOf } from '../../../history/history.js';
import type { Call } from '../../../systems/zookeeper/history/requests.js';
import { isBarrier, isTreeWrite } from '../calls.js';

/** A time in which writes were tried and none was answered. */
export interface Outage extends Period {
  /** The write that was waiting as it began, and the answer that ended it. */
  events: number[];
}

/** A client with no connection tries for one in place of its write. */
const wantsQuorum = (call: Call): boolean => isTreeWrite(call) || call.f === 'connect';
const passedQuorum = (call: Call): boolean =>
  isBarrier(call) || (call.f === 'connect' && call.type === 'ok' && call.value.resume === undefined);

/** From the start of the load to its end, or to the end of what was recorded. */
export function loadPeriodOf(history: History): Period | undefined {
  const phases = notesOf(history, 'phase');
  const at = phases.findIndex(({ value }) => value.name === 'load');
  const from = phases[at]?.time;
  const last = Math.max(history.calls.at(-1)?.invokedAt ?? 0, history.notes.at(-1)?.time ?? 0);
  return from === undefined ? undefined : { from, to: phases[at + 1]?.time ?? last };
}

/** Those that end in this part, in order. The last one ends with the load at the latest, since nobody keeps trying after that. */
export function outagesOf(history: History, load: Period, leastLength: number): Outage[] {
  const tries = history.calls.filter((call) => call.invokedAt >= load.from && wantsQuorum(call));
  const answers = tries.filter(passedQuorum).sort((a, b) => a.completed - b.completed);
  const end = { completedAt: load.to, completed: Infinity };
  const outages: Outage[] = [];
  let lastAnswerAt = load.from;
  let next = 0;
  for (const { completedAt, completed } of [...answers, end]) {
    const to = Math.min(completedAt, load.to);
    // A resume that succeeded wanted no write, and a try that ended before the last answer says nothing of this gap.
    const isSpent = (call: Call): boolean =>
      call.completedAt <= lastAnswerAt || (call.type === 'ok' && !passedQuorum(call));
    while (next < tries.length && isSpent(tries[next] as Call)) next++;
    const waiting = tries[next];
    const from = Math.max(lastAnswerAt, waiting?.invokedAt ?? Infinity);
    if (from >= load.to) break;
    if (waiting && to - from >= leastLength && isDue(history, completed))
      outages.push({ from, to, events: [waiting.invoked, completed] });
    lastAnswerAt = to;
  }
  return outages;
}
