import type { Event, FaultEvent, OperationEvent, RequestEvent } from './event.js';
import type { Call, FaultCall, History, OperationCall, Span } from './history.js';

/** Builds a History from events as they are read, so that no event need be kept. */
export class HistoryBuilder {
  readonly history: History = { calls: [], operations: [], faults: [], notes: [] };

  /** Throws a RangeError for a completion of a call that is not open. */
  add(event: Event): void {
    if (event.kind === 'note') this.history.notes.push(event);
    else if (event.type === 'invoke') this.begin(event);
    else this.complete(event);
  }

  private begin(event: RequestEvent | OperationEvent | FaultEvent): void {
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
      return;
    }
    const common = { invoked, invokedAt, completed: Infinity, completedAt: Infinity, f, value };
    if (event.kind === 'fault') {
      const fault: FaultCall = { ...common, landed: false };
      this.history.faults.push(fault);
      return;
    }
    const { process, workload } = event;
    const operation: OperationCall = { ...common, process, workload, type: 'info', input: value };
    this.history.operations.push(operation);
  }

  private complete(event: Exclude<RequestEvent, { type: 'invoke' }> | OperationEvent | FaultEvent): void {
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
    } else {
      const call = span as Span & Record<keyof Call | 'error' | 'culprit', unknown>;
      call.process = event.process;
      call.node = event.node;
      call.xid = event.xid;
      call.f = event.f;
      call.type = event.type;
      call.value = event.value;
      call.zxid = event.zxid;
      call.session = event.session;
      call.error = event.type === 'ok' ? undefined : event.error;
      if (event.type === 'fail' && event.culprit !== undefined) call.culprit = event.culprit;
    }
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
