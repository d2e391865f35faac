import type { AnyCall, AnyRequestEvent, Event, FaultEvent, OperationEvent } from './event.js';
import type { History, OperationCall, Span } from './history.js';

type Completion = Exclude<AnyRequestEvent, { type: 'invoke' }>;

/** Joins the two events of a request into a call. A system may bring one that knows its requests, and so is faster. */
export interface CallReader {
  parse?(line: string, mayBeTorn: boolean): Event;
  begin(invocation: AnyRequestEvent): AnyCall;
  complete(call: AnyCall, completion: Completion): void;
  /** Is given each call that is still open when the history is to be judged. */
  finish?(call: AnyCall): void;
}

export const PLAIN_CALLS: CallReader = {
  begin: ({ index: invoked, time: invokedAt, kind, ...request }) =>
    ({
      invoked,
      invokedAt,
      completed: Infinity,
      completedAt: Infinity,
      ...request,
      type: 'info',
      error: 'Unfinished',
    }) as AnyCall,
  complete: (open, { index, time, kind, call, ...outcome }) => void Object.assign(open, { error: undefined }, outcome),
};

/** Builds a History from events as they are read, so that no event need be kept. */
export class HistoryBuilder {
  /** It may be replaced by one that has the same open calls. */
  history: History = { calls: [], operations: [], faults: [], notes: [] };

  constructor(readonly calls: CallReader = PLAIN_CALLS) {}

  /** Throws a RangeError for a completion of a call that is not open. */
  add(event: Event): void {
    if (event.kind === 'note') this.history.notes.push(event);
    else if (event.type === 'invoke') this.begin(event);
    else this.complete(event);
  }

  /** The history so far, ready to be judged. Throws a RangeError for an invocation that cannot be read. */
  finished(): History {
    for (const call of this.history.calls) {
      try {
        if (call.completed === Infinity) this.calls.finish?.(call);
      } catch (error) {
        throw new RangeError(`event ${call.invoked}: ${(error as Error).message}`);
      }
    }
    return this.history;
  }

  private begin(event: AnyRequestEvent | OperationEvent | FaultEvent): void {
    if (event.kind === 'request') {
      this.history.calls.push(this.calls.begin(event));
      return;
    }
    const { index: invoked, time: invokedAt, f, value } = event;
    const common = { invoked, invokedAt, completed: Infinity, completedAt: Infinity, f, value };
    if (event.kind === 'fault') {
      // Histories of the first release do not say what a fault disturbs.
      const { disturbs = f === 'clock' ? 'clocks' : undefined } = event;
      this.history.faults.push({ ...common, disturbs, landed: false });
      return;
    }
    const { process, workload, client } = event;
    const operation: OperationCall = { ...common, process, workload, client, type: 'info', input: value };
    this.history.operations.push(operation);
  }

  private complete(event: Completion | OperationEvent | FaultEvent): void {
    const { calls, operations, faults } = this.history;
    const span = spanInvokedAt(
      event.kind === 'request' ? calls : event.kind === 'fault' ? faults : operations,
      event.call ?? -1,
    );
    if (span?.completed !== Infinity)
      throw new RangeError(`it completes event ${event.call}, which is not an open call`);
    span.completed = event.index;
    span.completedAt = event.time;
    if (event.kind === 'fault') {
      Object.assign(span, { landed: event.type === 'ok', nodes: event.nodes, evidence: event.evidence });
    } else if (event.kind === 'operation') {
      Object.assign(span, { type: event.type, value: event.value });
    } else this.calls.complete(span as AnyCall, event);
  }
}

/** Searches from the end, where the open calls mostly are. A Map that changes this often would fill the heap with garbage. */
function spanInvokedAt(spans: readonly Span[], index: number): Span | undefined {
  let high = spans.length;
  let low = high;
  for (let step = 8; low > 0 && (spans[low]?.invoked ?? Infinity) > index; step *= 2) low = Math.max(0, low - step);
  while (high - low > 1) {
    const middle = (low + high) >>> 1;
    if ((spans[middle] as Span).invoked <= index) low = middle;
    else high = middle;
  }
  return spans[low]?.invoked === index ? spans[low] : undefined;
}
