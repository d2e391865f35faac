import type { NoteEvent, Stamp } from './event.js';
import type { History, Span } from './history.js';
import type { NoteName } from './notes.js';
import type { Anomaly } from './result.js';

export type Happening = Span | NoteEvent;

/** Knows where a system's history can be parted, and which of its requests still matter after that. */
export interface Settler {
  /** The notes that grow with the load. They are forgotten as calls are, and all others are kept. */
  forgets: readonly NoteName[];
  /** The last event of the first quiet point at which a part may end, if there is one yet, and it `isFarEnough`. */
  endOfPart(history: History, isFarEnough: (end: Stamp) => boolean): Stamp | undefined;
  /** Words, such as session ids, by which to find the forgotten events that this part needs after all. */
  misses(part: History): string[];
  /** A finding that leaves the rest of the run with no state to settle on. */
  obstacle(part: History): Anomaly | undefined;
  /** Once a part is judged: from which event on the next must be whole, and what it needs from before that. */
  settle(part: History): { wholeFrom: number; kept: Iterable<Happening> };
}

const firstIndexOf = (happening: Happening): number => ('invoked' in happening ? happening.invoked : happening.index);

function union<Item extends Happening>(own: Item[], others: Item[]): Item[] {
  if (others.length === 0) return own;
  const all = [...own, ...others].sort((a, b) => firstIndexOf(a) - firstIndexOf(b));
  return all.filter((item, at) => at === 0 || firstIndexOf(item) !== firstIndexOf(all[at - 1] as Item));
}

/** Two histories of one run as one. The result has no `part`. */
export function joined(history: History, other: History): History {
  return {
    calls: union(history.calls, other.calls),
    operations: union(history.operations, other.operations),
    faults: union(history.faults, other.faults),
    notes: union(history.notes, other.notes),
    damage: history.damage,
  };
}

/** A history that holds all events of these findings, some of which a part may have forgotten. */
export function withProofs(history: History, findings: readonly Anomaly[]): History {
  const { wholeFrom = 0, recall } = history.part ?? {};
  const at = findings.flatMap(({ events }) => events.filter((index) => index < wholeFrom));
  return recall && at.length > 0 ? joined(history, recall({ at })) : history;
}
