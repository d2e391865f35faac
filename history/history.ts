import type { AnyCall, FaultEvent, NoteEvent, OperationEvent } from './event.js';
import type { NoteName } from './notes.js';
import type { Anomaly, Findings } from './result.js';

/** When a call began and ended, as indexes and as times. One that never completed ends at Infinity, as `info`. */
export interface Span {
  invoked: number;
  invokedAt: number;
  completed: number;
  completedAt: number;
}

export interface OperationCall extends Span, Pick<OperationEvent, 'process' | 'f' | 'workload' | 'client'> {
  type: 'ok' | 'fail' | 'info';
  /** The value of the invocation. */
  input: unknown;
  /** The value of the completion. */
  value: unknown;
}

export interface FaultCall extends Span, Pick<FaultEvent, 'f' | 'value' | 'disturbs' | 'nodes' | 'evidence'> {
  landed: boolean;
}

/** A run's events with each invocation joined to its completion. Every list is in order of invocation. */
export interface History {
  calls: AnyCall[];
  operations: OperationCall[];
  faults: FaultCall[];
  notes: NoteEvent[];
  /** Where a stored history stops making sense. Only what came before that is here. */
  damage?: string;
  /** Set if this is one part of a long run. */
  part?: Part;
}

/**
 * A long run is judged a part at a time, from one quiet point to another, so that its memory follows what is alive and
 * not its length. A part holds its own events, those of a margin on each side, and the older ones that still matter.
 */
export interface Part {
  /** Its own events are those past `from` and up to `to`, which is Infinity for the last part. */
  from: number;
  to: number;
  /** From this event on, none has been forgotten. */
  wholeFrom: number;
  /** The same object in all parts of a run. What checkers carry from one part to the next hangs on it. */
  run: object;
  /** Reads forgotten events again, where the run has a file. */
  recall?(wanted: Wanted): History;
}

/** Calls and notes, by the indexes of their events, by nearness to such an index, or by a word that they have. */
export interface Wanted {
  at?: number[];
  around?: number[];
  words?: string[];
}

/** Whether this part is the one to judge and to count an event. A call that never completed falls to the last. */
export function isDue({ part }: History, index: number): boolean {
  return !part || (part.from < index && index <= part.to);
}

export function isLastPart({ part }: History): boolean {
  return !part || part.to === Infinity;
}

/** What a search may take. Past either limit, its verdict is unknown. */
export interface Limits {
  /** Counted from the start of the check. */
  timeMs: number;
  /** For the whole process. Node's own limit on its heap also applies. */
  memoryMb: number;
}

/** A pure judge. It is told nothing of the target's release, the scenario or the expected answer. */
export interface Checker {
  name: string;
  check(history: History, limits?: Partial<Limits>): Findings;
  /** Given what all checkers found, leaves out what merely follows from a finding of this one. */
  fold?(anomalies: Anomaly[], history: History): Anomaly[];
  /**
   * What it needs of a long run: one part at a time, or only the faults and the notes that are never forgotten. A run
   * with a checker that says neither is held whole.
   */
  reads?: 'parts' | 'notes';
  /** Once a part is judged: its operations before event `wholeFrom` that the next part needs. */
  keeps?(history: History, wholeFrom: number): OperationCall[];
}

/** A long run has hundreds of thousands of notes, and is asked for them by name all the time. Notes are only added. */
const noteIndexes = new WeakMap<NoteEvent[], { indexed: number; byName: Map<NoteName, NoteEvent[]> }>();

export function notesOf<F extends NoteName>({ notes }: History, name: F): NoteEvent<F>[] {
  const index = noteIndexes.get(notes) ?? { indexed: 0, byName: new Map() };
  noteIndexes.set(notes, index);
  for (; index.indexed < notes.length; index.indexed++) {
    const note = notes[index.indexed] as NoteEvent;
    if (!index.byName.get(note.f)?.push(note)) index.byName.set(note.f, [note]);
  }
  return index.byName.get(name)?.slice() ?? [];
}
