import { NANOSECONDS_PER_MS } from '../../history/event.js';
import { secondsOf } from '../../history/format.js';
import { type History, isDue, type Span } from '../../history/history.js';

const MOST_SLICES = 400;
const NARROWEST_SECONDS = 0.1;

/** The calls that ended in one slice of a run. */
export interface Slice {
  counts: Record<'ok' | 'fail' | 'info', number>;
  /** How many were answered in each number of milliseconds, to two digits. */
  latencies: Map<number, number>;
}

const addTo = (counts: Map<number, number>, key: number, count: number): unknown =>
  counts.set(key, (counts.get(key) ?? 0) + count);

function roundToTwoDigits(ms: number): number {
  if (ms >= 100) return Number(ms.toPrecision(2));
  const scale = ms >= 10 ? 1 : ms >= 1 ? 10 : ms >= 0.1 ? 100 : 1000;
  return Math.round(ms * scale) / scale;
}

/** The figures of a report that count every call. They take the same room however long the run is. */
export class Totals {
  /** What `result.json` counts as the run's operations. */
  counted = 0;
  readonly sessions = { opened: 0, resumed: 0, expired: 0 };
  slices: Slice[] = [];
  /** Of each slice, in seconds. */
  width = NARROWEST_SECONDS;
  private lastExpired = new Set<string | undefined>();

  /** Takes a whole history, or each part of one. */
  add(history: History): this {
    const { calls, operations, notes } = history;
    const isOwn = ({ completed }: Span): boolean => isDue(history, completed);
    const end = Math.max(notes.at(-1)?.time ?? 0, calls.at(-1)?.invokedAt ?? 0, operations.at(-1)?.invokedAt ?? 0);
    for (const span of calls.length > 0 ? calls : operations) if (isOwn(span)) this.counted++;
    // A workload that brings a client of its own records operations alone.
    for (const span of calls.length >= operations.length ? calls : operations) {
      if (!isOwn(span)) continue;
      const slice = this.sliceAt(secondsOf(span.completedAt < Infinity ? span.completedAt : end));
      slice.counts[span.type]++;
      if (span.type === 'info' || ('error' in span && span.error === 'NotSent')) continue;
      addTo(slice.latencies, roundToTwoDigits((span.completedAt - span.invokedAt) / NANOSECONDS_PER_MS), 1);
    }
    this.sliceAt(secondsOf(end));
    const expired = new Set<string | undefined>();
    for (const call of calls) {
      if (call.type !== 'ok') {
        if (call.error === 'SessionExpired' && isOwn(call)) expired.add(call.session);
      } else if (call.f === 'connect' && isOwn(call)) this.sessions[call.value.resume ? 'resumed' : 'opened']++;
    }
    for (const session of expired) if (!this.lastExpired.has(session)) this.sessions.expired++;
    this.lastExpired = expired;
    return this;
  }

  private sliceAt(seconds: number): Slice {
    while (seconds >= MOST_SLICES * this.width) this.widen();
    const place = Math.floor(seconds / this.width);
    while (this.slices.length <= place) this.slices.push({ counts: { ok: 0, fail: 0, info: 0 }, latencies: new Map() });
    return this.slices[place] as Slice;
  }

  private widen(): void {
    this.width *= 2;
    for (const [place, { counts, latencies }] of this.slices.entries()) {
      const into = this.slices[place - 1];
      if (place % 2 === 0 || !into) continue;
      for (const type of ['ok', 'fail', 'info'] as const) into.counts[type] += counts[type];
      for (const [ms, count] of latencies) addTo(into.latencies, ms, count);
    }
    this.slices = this.slices.filter((_, place) => place % 2 === 0);
  }
}
