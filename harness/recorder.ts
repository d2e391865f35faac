import { type Event, NANOSECONDS_PER_MS, type NoteEvent, type OperationEvent, type Stamp } from '../history/event.js';
import type { NoteName, Notes } from '../history/notes.js';
import type { Clock } from './env.js';

type Unstamped<E> = E extends Event ? Omit<E, keyof Stamp> : never;

export interface OperationEnd {
  type: 'ok' | 'fail' | 'info';
  /** By default, the value of the invocation. */
  value?: unknown;
}

/** Numbers and times a run's events, and hands each on at once. */
export class Recorder {
  private count = 0;
  private isClosed = false;
  private rules = 0;
  private operationProcesses = 0;
  private readonly idleProcesses: number[] = [];

  constructor(
    private readonly clock: Clock,
    private readonly onEvent: (event: Event) => void,
  ) {}

  get lastIndex(): number {
    return this.count - 1;
  }

  /** The time as events give it. */
  now(): number {
    return Math.round(this.clock.now() * NANOSECONDS_PER_MS);
  }

  /** Gives the event's index. */
  record(event: Unstamped<Event>): number {
    return this.stamp({ index: 0, time: 0, ...event } as Event);
  }

  /** As `record`, but fills in the event itself: copying objects of many shapes costs more than the rest of a request. */
  stamp(event: Event): number {
    event.index = this.count++;
    event.time = this.now();
    if (!this.isClosed) this.onEvent(event);
    return event.index;
  }

  /** What happens from now on is our own tearing down, which is no part of the history. */
  close(): void {
    this.isClosed = true;
  }

  note<F extends NoteName>(f: F, value: Notes[F]): void {
    this.record({ kind: 'note', process: 'harness', type: 'info', f, value } as Unstamped<NoteEvent>);
  }

  /** Notes that a rule came into force. Call the returned function when the rule is lifted. */
  rule(rule: Omit<Notes['rule'], 'id' | 'active'>): () => void {
    const id = this.rules++;
    this.note('rule', { id, active: true, ...rule });
    return () => this.note('rule', { id, active: false, ...rule });
  }

  /**
   * Records the requests that `perform` makes as one operation of a workload. As in Jepsen, a process has one open
   * operation at a time, and none after an `info`.
   */
  async operation(
    invocation: Pick<OperationEvent, 'workload' | 'f' | 'value' | 'client'>,
    perform: () => Promise<OperationEnd>,
  ): Promise<OperationEnd> {
    const process = this.idleProcesses.shift() ?? this.operationProcesses++;
    const call = this.record({ kind: 'operation', process, type: 'invoke', ...invocation });
    const end = await perform();
    this.record({ kind: 'operation', process, ...invocation, ...end, call });
    if (end.type !== 'info') this.idleProcesses.push(process);
    return end;
  }
}
