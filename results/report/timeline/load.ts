import { NANOSECONDS_PER_MS } from '../../../history/event.js';
import type { Recording } from '../recording.js';
import type { Load } from './data.js';

const MOST_SLICES = 400;
const SLICE_SECONDS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60];

/** Throughput and latency, from every request of the run. Each counts in the slice in which it ended. */
export function measureLoad(recording: Recording): Load {
  const { calls, operations } = recording.history;
  const narrowest = recording.end / MOST_SLICES;
  const width = SLICE_SECONDS.find((seconds) => seconds >= narrowest) ?? narrowest;
  const slices = Array.from({ length: Math.floor(recording.end / width) + 1 }, () => ({
    counts: { ok: 0, fail: 0, info: 0 },
    latencies: [] as number[],
  }));
  // A workload that brings a client of its own records operations alone.
  for (const span of calls.length >= operations.length ? calls : operations) {
    const slice = slices[Math.floor(recording.endOf(span) / width)] as (typeof slices)[number];
    slice.counts[span.type]++;
    const answered = span.type !== 'info' && !('error' in span && span.error === 'NotSent');
    if (answered) slice.latencies.push((span.completedAt - span.invokedAt) / NANOSECONDS_PER_MS);
  }
  const latencies = slices.map((slice) => Float64Array.from(slice.latencies).sort());
  const quantile = (fraction: number): (number | null)[] =>
    // A logarithmic axis has no place for zero, which a simulated clock can give.
    latencies.map((sorted) => sorted[Math.ceil(fraction * sorted.length) - 1] || null);
  const rate = (type: 'ok' | 'fail' | 'info'): number[] => slices.map((slice) => slice.counts[type] / width);
  return {
    times: slices.map((_, at) => (at + 0.5) * width),
    ok: rate('ok'),
    fail: rate('fail'),
    info: rate('info'),
    median: quantile(0.5),
    p99: quantile(0.99),
  };
}
