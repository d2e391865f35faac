import { distinct } from '../../history/collections.js';
import type { NoteEvent } from '../../history/event.js';
import { secondsOf } from '../../history/format.js';
import { type FaultCall, type History, notesOf, type OperationCall, type Span } from '../../history/history.js';
import type { NodeId } from '../../history/ids.js';
import type { Call } from '../../systems/zookeeper/history/requests.js';
import {
  describeFault,
  describeLanding,
  describeNote,
  describeOperation,
  describeReply,
  describeRequest,
  nodeName,
} from './describe.js';
import type { Excerpt } from './excerpt.js';
import { type Leadership, traceLeadership } from './leadership.js';
import { Totals } from './totals.js';

export type Happening = Call | OperationCall | FaultCall | NoteEvent;

/** One line of a story. */
export interface Moment {
  /** Left out for what only a server's log tells. */
  index?: number;
  seconds: number;
  who: string;
  what: string;
  outcome?: { type: 'ok' | 'fail' | 'info'; text: string };
}

export const HARNESS = 'harness';
/** The clients with which the runner sets up, probes nodes, reads replicas and asks after sessions. */
const OWN_CLIENTS = /^(?:setup|probe|operator|preload|witness|ghost|(?:reader|pulse)-\d+)$/;

export const isCall = (happening: Happening): happening is Call => 'xid' in happening;
export const isNote = (happening: Happening): happening is NoteEvent => 'kind' in happening;
export const indexOf = (happening: Happening): number => (isNote(happening) ? happening.index : happening.invoked);
export const startOf = (happening: Happening): number =>
  secondsOf(isNote(happening) ? happening.time : happening.invokedAt);

/** A run's history, with the look-ups that the parts of a report share. */
export class Recording {
  /** In seconds. */
  readonly end: number;
  readonly nodes: NodeId[];
  /** Until then, in seconds, the ensemble was only forming. */
  readonly formedAt: number;
  readonly leadership: Leadership;
  readonly totals: Totals;
  private readonly hasCopies: boolean;
  private readonly clients = new Map<number, string>();

  constructor(readonly history: History) {
    let end = history.notes.at(-1)?.time ?? 0;
    for (const spans of this.spanLists()) {
      for (const span of spans) end = Math.max(end, span.completedAt === Infinity ? span.invokedAt : span.completedAt);
    }
    this.end = secondsOf(end);
    this.totals = (history as Partial<Excerpt>).totals ?? new Totals().add(history);
    for (const call of history.calls) {
      if (call.f !== 'connect') continue;
      this.clients.set(call.process, OWN_CLIENTS.test(call.value.client) ? HARNESS : call.value.client);
    }
    const load = notesOf(history, 'phase').find((note) => note.value.name === 'load');
    // A scenario's load begins before it starts any node.
    const firstStep = notesOf(history, 'step')[0]?.value.startedAt;
    this.formedAt = secondsOf(firstStep ?? load?.time ?? 0);
    this.hasCopies = notesOf(history, 'program').some(({ value }) => value.copy);
    this.leadership = traceLeadership(history);
    const founders = notesOf(history, 'start').flatMap((note) => note.value.nodes);
    const started = notesOf(history, 'node').map((note) => note.value.node);
    this.nodes = distinct([...founders, ...started]).sort((a, b) => a - b);
  }

  clientOf(process: number): string {
    return this.clients.get(process) ?? `connection ${process}`;
  }

  /** The sessions of a program with no copies are all its own, whatever number they have. */
  copyName(copy: number | undefined): string {
    return this.hasCopies ? `copy ${copy}` : 'your program';
  }

  /** Older histories do not say which client a workload's operation was of. */
  ownerOf(call: Call | OperationCall): string {
    return isCall(call) ? this.clientOf(call.process) : (call.client ?? `process ${call.process}`);
  }

  /** What `result.json` counts as the run's operations. */
  get counted(): (Call | OperationCall)[] {
    return this.history.calls.length > 0 ? this.history.calls : this.history.operations;
  }

  endOf(span: Span): number {
    return Math.min(secondsOf(span.completedAt), this.end);
  }

  /** What the given events belong to, by index. Either event of a call gives that call. */
  happeningsAt(indexes: ReadonlySet<number>): Map<number, Happening> {
    const found = new Map<number, Happening>();
    if (indexes.size === 0) return found;
    for (const note of this.history.notes) if (indexes.has(note.index)) found.set(note.index, note);
    for (const spans of this.spanLists()) {
      for (const span of spans) {
        if (indexes.has(span.invoked)) found.set(span.invoked, span);
        if (indexes.has(span.completed)) found.set(span.completed, span);
      }
    }
    return found;
  }

  momentOf(happening: Happening, paths?: readonly string[]): Moment {
    const index = indexOf(happening);
    const seconds = startOf(happening);
    const term = isNote(happening) && this.leadership.terms.find(({ began }) => began === happening);
    if (term) {
      const what = term.epoch === undefined ? 'says that it leads' : `leads epoch ${term.epoch}`;
      return { index, seconds, who: nodeName(term.leader), what };
    }
    if (isNote(happening))
      return { index, seconds, who: this.subjectOf(happening), what: describeNote(happening, paths) };
    if (isCall(happening)) {
      const text = `${describeReply(happening)}${happening.zxid ? ` (zxid ${happening.zxid})` : ''}`;
      const what = `${describeRequest(happening)} on ${nodeName(happening.node)}`;
      return { index, seconds, who: this.clientOf(happening.process), what, outcome: { type: happening.type, text } };
    }
    if ('workload' in happening) {
      const { type } = happening;
      const text = { ok: 'ok', fail: 'failed', info: 'it may have taken effect' }[type];
      const what = describeOperation(happening);
      return { index, seconds, who: this.ownerOf(happening), what, outcome: { type, text } };
    }
    const outcome = { type: happening.landed ? 'ok' : 'fail', text: describeLanding(happening) } as const;
    return { index, seconds, who: 'fault', what: happening.landed ? describeFault(happening) : happening.f, outcome };
  }

  private subjectOf({ f, value }: NoteEvent): string {
    if (f === 'packet') return 'packet';
    if (f === 'rule') return 'fault';
    if ('copy' in value && value.copy !== undefined) return this.copyName(value.copy);
    if ('process' in value) return this.clientOf(value.process);
    return 'node' in value && value.node !== undefined ? nodeName(value.node) : HARNESS;
  }

  private spanLists(): Exclude<Happening, NoteEvent>[][] {
    return [this.history.calls, this.history.operations, this.history.faults];
  }
}
