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
