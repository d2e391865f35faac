import { distinct, groupBy } from '../../history/collections.js';
import type { Stamp } from '../../history/event.js';
import type { Wanted } from '../../history/history.js';
import { type History, isDue, notesOf, type OperationCall, type Span } from '../../history/history.js';
import { HistoryBuilder } from '../../history/history-builder.js';
import { joined } from '../../history/parts.js';
import { EVENTS_AROUND, recallIn } from '../../history/recall.js';
import type { Anomaly, Result } from '../../history/result.js';
import { readInto } from '../../history/run-files.js';
import { NOTES_OF_THE_LOAD } from '../../systems/zookeeper/history/notes.js';
import type { Call } from '../../systems/zookeeper/history/requests.js';
import { MOST_PATHS, MOST_PROOFS } from './clues.js';
import { Totals } from './totals.js';

/** What a report needs of a long run: its faults and lasting notes, a sample of its calls, and all near its findings. */
export interface Excerpt extends History {
  totals: Totals;
}

/** More than a report draws. */
const MOST_SAMPLED = 24_000;
const MOST_UNANSWERED = 4000;
const MOST_FINDINGS = 40;
/** A stored history with more events is read in parts. */
const PART_EVENTS = 400_000;

/** Keeps every so many of the items, and thins them by half whenever they come to be too many. */
class Sample<Item> {
  items: Item[] = [];
  private step = 1;
  private seen = 0;

  constructor(private readonly most: number) {}

  offer(make: () => Item): void {
    if (this.seen++ % this.step !== 0) return;
    if (this.items.push(make()) < this.most) return;
    this.items = this.items.filter((_, at) => at % 2 === 0);
    this.step *= 2;
  }
}

/** Makes an excerpt from the parts of a run, which must be added in their order. */
export class ExcerptBuilder {
  private readonly totals = new Totals();
  /** Each call with its handshake, which names its client. */
  private readonly sample = new Sample<(Call | OperationCall | undefined)[]>(MOST_SAMPLED);
  private readonly unanswered = new Sample<(Call | OperationCall | undefined)[]>(MOST_UNANSWERED);
  private readonly ofReaders: Call[] = [];

  add(part: History): void {
    this.totals.add(part);
    const handshakes = new Map<number, Call<'connect'>>();
    for (const call of part.calls) {
      if (call.f === 'connect') handshakes.set(call.process, call);
      if (!isDue(part, call.completed)) continue;
      const handshake = handshakes.get(call.process);
      if (handshake?.value.client.startsWith('reader-')) this.ofReaders.push(call);
      else (call.type === 'info' ? this.unanswered : this.sample).offer(() => [handshake, call]);
    }
    for (const operation of part.operations) if (isDue(part, operation.completed)) this.sample.offer(() => [operation]);
  }

  finish(last: History, result: Pick<Result, 'anomalies' | 'notes'>): Excerpt {
    this.add(last);
    const sampled = [...this.sample.items, ...this.unanswered.items].flat().filter((span) => span !== undefined);
    const empty = { calls: [], operations: [], faults: [], notes: [] };
    const operations = sampled.filter((span) => 'workload' in span);
    const calls = [...this.ofReaders, ...sampled.filter((span) => 'xid' in span)];
    const near = last.part?.recall?.(wantedFor(result)) ?? empty;
    // The last part is thinned as the others are, but for what is near its findings.
    const isNear = nearnessTo(result);
    const rest = { ...last, calls: last.calls.filter(isNear), operations: last.operations.filter(isNear) };
    const history = joined(joined(rest, { ...empty, calls, operations }), near);
    const named = new Set(history.calls.map(({ process }) => process));
    const handshakes = last.calls.filter(({ f, process }) => f === 'connect' && named.has(process));
    return { ...joined(history, { ...empty, calls: handshakes }), totals: this.totals };
  }
}

function shownOf({ anomalies, notes }: Pick<Result, 'anomalies' | 'notes'>): Anomaly[] {
  const ofEachType = [...groupBy([...anomalies, ...notes], ({ type, known }) => `${type} ${known}`).values()];
  return ofEachType.flatMap((alike) => alike.slice(0, 5)).slice(0, MOST_FINDINGS);
}

function wantedFor(result: Pick<Result, 'anomalies' | 'notes'>): Required<Wanted> {
  const shown = shownOf(result);
  const proofs = shown.map(({ events }) => events.slice(0, MOST_PROOFS));
  return {
    at: proofs.flat(),
    around: proofs.flatMap((events) => events.slice(-1)),
    words: distinct(
      shown.flatMap(({ evidence, paths = [] }) =>
        evidence?.kind === 'session'
          ? evidence.session
          : evidence?.kind === 'replicas'
            ? paths.slice(0, MOST_PATHS)
            : [],
      ),
    ),
  };
}

function nearnessTo(result: Pick<Result, 'anomalies' | 'notes'>): (span: Span) => boolean {
  const { at, around, words } = wantedFor(result);
  const cited = new Set(at);
  const hasWord = (text: string): boolean => words.some((word) => text.includes(JSON.stringify(word)));
  return (span) =>
    cited.has(span.invoked) ||
    cited.has(span.completed) ||
    around.some((index) => Math.abs(index - span.invoked) < EVENTS_AROUND) ||
    (words.length > 0 && hasWord(JSON.stringify(span)));
}

/** The whole of a short stored run, and an excerpt of a long one. */
export async function readExcerpt(folder: string, result: Result): Promise<History> {
  const builder = new HistoryBuilder();
  const excerpt = new ExcerptBuilder();
  let from = -1;
  const partUpTo = (to: number): History => ({
    ...builder.history,
    part: { from, to, wholeFrom: from + 1, run: excerpt, recall: recallIn(folder, from + 1) },
  });
  const onAdded = ({ index }: Stamp): void => {
    if (index - from < PART_EVENTS) return;
    const { calls, operations, faults, notes } = builder.history;
    excerpt.add(partUpTo(index));
    const ended = new Set(notesOf(builder.history, 'disconnect').map(({ value }) => value.process));
    builder.history = {
      calls: calls.filter(
        (call) =>
          call.completed === Infinity || (call.f === 'connect' && call.type === 'ok' && !ended.has(call.process)),
      ),
      operations: operations.filter(({ completed }) => completed === Infinity),
      faults,
      notes: notes.filter(({ f }) => !NOTES_OF_THE_LOAD.includes(f)),
    };
    from = index;
  };
  const history = await readInto(builder, folder, { onAdded });
  return from < 0 ? history : excerpt.finish(partUpTo(Infinity), result);
}
