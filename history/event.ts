import type { NodeId } from './ids.js';
import type { NoteName, Notes } from './notes.js';

export type EventType = 'invoke' | 'ok' | 'fail' | 'info';

export const NANOSECONDS_PER_MS = 1e6;

export interface Stamp {
  /** The position in the history, from 0. This, and not `time`, gives the real-time order. */
  index: number;
  /** Nanoseconds since the run began, on the harness's monotonic clock. */
  time: number;
}

/** A system whose client records each request on the wire adds the type of those events here, and of their calls. */
// biome-ignore lint/suspicious/noEmptyInterface: It is filled by declaration merging.
export interface RequestKinds {}

export type AnyRequestEvent = RequestKinds[keyof RequestKinds]['event'];
export type AnyCall = RequestKinds[keyof RequestKinds]['call'];

/** An operation of a workload that spans several requests, such as a transaction, in Jepsen's terms. */
export interface OperationEvent extends Stamp {
  kind: 'operation';
  process: number;
  type: EventType;
  f: string;
  value: unknown;
  /** The workload that recorded it. */
  workload: string;
  /** The worker that performed it, by the name of its client. */
  client?: string;
  call?: number;
}

/** A fault: `invoke` as it begins; once it is healed, `ok` if it landed and `fail` if it did not. */
export interface FaultEvent extends Stamp {
  kind: 'fault';
  process: 'nemesis';
  type: 'invoke' | 'ok' | 'fail';
  /** The nemesis's name. */
  f: string;
  /** The fault as data, from which it can be replayed. */
  value: unknown;
  /** Set if it touches nothing but wall clocks, which excuses no outage. */
  disturbs?: 'clocks';
  call?: number;
  /** On a completion: the nodes that it struck, and what showed that it landed, or why it did not. */
  nodes?: NodeId[];
  evidence?: string;
}

export type NoteEvent<F extends NoteName = NoteName> = {
  [Name in F]: Stamp & { kind: 'note'; process: 'harness'; type: 'info'; f: Name; value: Notes[Name] };
}[F];

/** One line of `history.jsonl`. */
export type Event = AnyRequestEvent | OperationEvent | FaultEvent | NoteEvent;

/** A stretch of a run, in the time of its events. */
export interface Period {
  from: number;
  to: number;
}
