import { InputError } from '../input-error.js';
import type { OperationCounts } from '../result.js';
import { type JepsenCall, UnfitCall } from './call.js';
import { DataEvents, type EventReader } from './data-events.js';
import { LogEvents } from './log-events.js';
import { Source, STRAY } from './source.js';
import { TimeOrder } from './time-order.js';

interface JepsenEvent {
  process?: unknown;
  type?: unknown;
  f?: unknown;
  value?: unknown;
  key?: unknown;
  kind?: unknown;
  time?: unknown;
  'final?'?: unknown;
}

/** The process of events that name none. Nothing says that one client made those calls, so each gets a name of its own. */
const ANONYMOUS = '?';
const MEND = 'Mend the recorder of this history: each call is one invocation, and then at most one completion.';

/** A history in any of Jepsen's formats. The order of its events counts, and their `:time` must bear it out. */
export class HistoryFile {
  /** Of the calls read so far. */
  readonly counts: OperationCounts = { ok: 0, fail: 0, info: 0 };
  /** By position: the line on which each event begins. */
  readonly lines: number[] = [];
  /** Whether the file has been read to its end. */
  isRead = false;
  /** Set if the first call has no invocation. Then none may have one, as in the examples of Elle's manual. */
  firstLoneCompletion: { position: number; process: number | string } | undefined;
  private hasInvocations = false;
  /** By process. An entry stays between calls, since deleting it would have the Map rebuilt again and again. */
  private readonly open = new Map<unknown, JepsenCall | undefined>();

  private readonly times = new TimeOrder();

  constructor(
    readonly name: string,
    private readonly chunks: Generator<string>,
  ) {}

  /** Streams the calls of clients as they complete, and then those that never do. Throws an InputError for a bad file. */
  *calls(): Generator<JepsenCall> {
    try {
      const source = new Source(this.name, this.chunks);
      const events = readerFor(source);
      for (let event = events.next(); event !== undefined; event = events.next()) {
        const call = this.take(event as JepsenEvent | null, this.lines.push(events.line) - 1);
        if (!call) continue;
        if (source.hasStrayBytes) refuseStrayBytes(call);
        yield call;
      }
    } finally {
      this.chunks.return(undefined);
    }
    this.isRead = true;
    const unfinished = [...this.open.values()].filter((call) => call !== undefined);
    this.counts.info += unfinished.length;
    unfinished.forEach(refuseStrayBytes);
    yield* unfinished;
  }

  /** Says where in this file the call is. */
  locate({ event, reason, nextStep }: UnfitCall): InputError {
    return new InputError(`${this.name}, line ${this.lines[event]}: ${reason}`, nextStep);
  }

  private take(event: JepsenEvent | null, position: number): JepsenCall | undefined {
    const type = event?.type;
    if (!event || (type !== 'invoke' && type !== 'ok' && type !== 'fail' && type !== 'info')) {
      throw new UnfitCall(position, 'an event needs a :type of invoke, ok, fail or info.', MEND);
    }
    const process = event.process ?? ANONYMOUS;
    const f = event.f ?? '';
    if (process === 'nemesis') return undefined;
    if (event.kind === 'note' && process === 'harness') {
      throw new UnfitCall(
        position,
        "this is the history of one of zooquake's own runs.",
        "Give the run's folder instead.",
      );
    }
    if ((typeof process !== 'number' && typeof process !== 'string') || typeof f !== 'string') {
      throw new UnfitCall(position, 'a :process must be a number or a name, and an :f must be a name.', MEND);
    }

    const call = this.open.get(process);
    if (type === 'invoke') {
      if (call) {
        const reason = `process ${process} has two open calls: that of line ${this.lines[call.invoked]} has not completed.`;
        throw new UnfitCall(position, reason, MEND);
      }
      if (this.firstLoneCompletion) throw neverInvoked(this.firstLoneCompletion);
      this.hasInvocations = true;
      this.times.invoke(process);
      this.open.set(process, callOf(event, process, f, position));
      return undefined;
    }
    if (!call) {
      const isTransaction = !this.hasInvocations && (f === '' || f === 'txn') && Array.isArray(event.value);
      // Like the nemesis, a process with a name may just report what it does.
      if (type === 'info' && typeof event.process === 'string' && !isTransaction) return undefined;
      if (this.hasInvocations) throw neverInvoked({ position, process });
      this.firstLoneCompletion ??= { position, process };
      this.counts[type]++;
      return { ...callOf(event, process, f, position), type, value: event.value ?? null, completed: position };
    }
    if (f !== call.f && f !== '' && call.f !== '') {
      throw new UnfitCall(position, `process ${process} completes a ${f}, but invoked a ${call.f}.`, MEND);
    }
    if (call.key !== undefined && event.key != null && typeof call.key !== 'object' && event.key !== call.key) {
      throw new UnfitCall(position, `process ${process} completes a call with another :key than it invoked.`, MEND);
    }
    // Jepsen writes the completions of calls that it gave up on whenever it gets round to them.
    if (type !== 'info') this.times.complete(process, event.time, position);
    this.open.set(process, undefined);
    this.counts[type]++;
    call.type = type;
    call.f ||= f;
    call.value = event.value ?? null;
    call.completed = position;
    call.key ??= event.key;
    if (event['final?'] === true) call.isFinal = true;
    return call;
  }
}

function callOf(event: JepsenEvent, process: number | string, f: string, position: number): JepsenCall {
  const call: JepsenCall = {
    process: process === ANONYMOUS ? `${ANONYMOUS}${position}` : process,
    type: 'info',
    f,
    input: event.value ?? null,
    value: null,
    invoked: position,
    completed: Infinity,
    key: event.key,
  };
  if (event['final?'] === true) call.isFinal = true;
  return call;
}

function neverInvoked({ position, process }: { position: number; process: number | string }): UnfitCall {
  return new UnfitCall(position, `process ${process} completes a call that it never invoked.`, MEND);
}

function holdsStray(value: unknown): boolean {
  if (typeof value === 'string') return value.includes(STRAY);
  if (typeof value !== 'object' || value === null) return false;
  return (Symbol.iterator in value ? [...(value as Iterable<unknown>)] : Object.entries(value)).some(holdsStray);
}

/** All such bytes read as one character, so two values that differ could compare as equal. Elsewhere they do no harm. */
function refuseStrayBytes({ process, type, input, value, key, invoked, completed }: JepsenCall): void {
  const isInInvocation = holdsStray([process, input, key]);
  if (!isInInvocation && !(type === 'ok' && holdsStray(value))) return;
  throw new UnfitCall(
    isInInvocation ? invoked : completed,
    'its value holds bytes that are not UTF-8, or the character U+FFFD that stands for such bytes.',
    'Save the history as UTF-8, from the encoding in which it was recorded.',
  );
}

function readerFor(source: Source): EventReader {
  const opening = /\S/;
  while (!source.isComplete && !(opening.test(source.text) && source.text.length > 1)) source.extend();
  // UTF-16 and gzip, which would fail for a reason that only puzzles.
  if (source.text[1] === '\0' || (source.text[1] === STRAY && source.text[0] !== ';')) {
    throw new InputError(`${source.name}, line 1: it is not UTF-8 text.`, 'Unpack it, or save it as UTF-8.');
  }
  return /^\s*[[({#;]/.test(source.text) ? new DataEvents(source) : new LogEvents(source);
}
