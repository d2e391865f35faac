import type { Event, FaultEvent, NoteEvent, OperationEvent, RequestContext, RequestEvent } from './event.js';
import type { NoteName } from './notes.js';
import type { Outcome, RequestName } from './requests.js';
import type { Findings } from './result.js';

/** When a call began and ended, as indexes and as times. One that never completed ends at Infinity, as `info`. */
export interface Span {
  invoked: number;
  invokedAt: number;
  completed: number;
  completedAt: number;
}

/** A request together with its outcome. */
export type Call<F extends RequestName = RequestName> = {
  [Name in F]: Span & Omit<RequestContext, 'kind'> & { f: Name } & Outcome<Name>;
}[F];

export interface OperationCall extends Span, Pick<OperationEvent, 'process' | 'f' | 'workload'> {
  type: 'ok' | 'fail' | 'info';
  /** The value of the invocation. */
  input: unknown;
  /** The value of the completion. */
  value: unknown;
}

export interface FaultCall extends Span, Pick<FaultEvent, 'f' | 'value' | 'nodes' | 'evidence'> {
  landed: boolean;
}

/** A run's events with each invocation joined to its completion. Every list is in order of invocation. */
export interface History {
  calls: Call[];
  operations: OperationCall[];
  faults: FaultCall[];
  notes: NoteEvent[];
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
}

export function notesOf<F extends NoteName>(history: History, name: F): NoteEvent<F>[] {
  return history.notes.filter((note) => note.f === name) as NoteEvent<F>[];
}

/** Builds a History from events as they are read, so that no event need be kept. */
export class HistoryBuilder {
  readonly history: History = { calls: [], operations: [], faults: [], notes: [] };
  private readonly open = new Map<number, Span>();

  /** Throws a RangeError for a completion of a call that is not open. */
  add(event: Event): void {
    if (event.kind === 'note') this.history.notes.push(event);
    else if (event.type === 'invoke') this.open.set(event.index, this.begin(event));
    else this.complete(event);
  }

  private begin(event: RequestEvent | OperationEvent | FaultEvent): Span {
    const { index: invoked, time: invokedAt, f, value } = event;
    if (event.kind === 'request') {
      // Spelt out, so that every call has the same shape: there can be millions.
      const call = {
        invoked,
        invokedAt,
        completed: Infinity,
        completedAt: Infinity,
        process: event.process,
        node: event.node,
        session: event.session,
        xid: event.xid,
        f,
        type: 'info',
        value,
        error: 'Unfinished',
        zxid: undefined,
      } as Call;
      this.history.calls.push(call);
      return call;
    }
    const common = { invoked, invokedAt, completed: Infinity, completedAt: Infinity, f, value };
    if (event.kind === 'fault') {
      const fault: FaultCall = { ...common, landed: false };
      this.history.faults.push(fault);
      return fault;
    }
    const { process, workload } = event;
    const operation: OperationCall = { ...common, process, workload, type: 'info', input: value };
    this.history.operations.push(operation);
    return operation;
  }

  private complete(event: Exclude<RequestEvent, { type: 'invoke' }> | OperationEvent | FaultEvent): void {
    const span = this.open.get(event.call ?? -1);
    if (!span) throw new RangeError(`it completes event ${event.call}, which is not an open call`);
    this.open.delete(span.invoked);
    span.completed = event.index;
    span.completedAt = event.time;
    if (event.kind === 'fault') {
      Object.assign(span, { landed: event.type === 'ok', nodes: event.nodes, evidence: event.evidence });
    } else if (event.kind === 'operation') {
      Object.assign(span, { type: event.type, value: event.value });
    } else {
      const call = span as Span & Record<'type' | 'value' | 'zxid' | 'session' | 'error' | 'culprit', unknown>;
      call.type = event.type;
      call.value = event.value;
      call.zxid = event.zxid;
      call.session = event.session;
      call.error = event.type === 'ok' ? undefined : event.error;
      if (event.type === 'fail' && event.culprit !== undefined) call.culprit = event.culprit;
    }
  }
}

export function historyOf(events: Iterable<Event>): History {
  const builder = new HistoryBuilder();
  for (const event of events) builder.add(event);
  return builder.history;
}
