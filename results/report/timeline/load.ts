import type { Slice, Totals } from '../totals.js';
import type { Load } from './data.js';

function quantileOf({ latencies }: Slice, fraction: number): number | null {
  const sorted = [...latencies].sort(([a], [b]) => a - b);
  let left = fraction * sorted.reduce((sum, [, count]) => sum + count, 0);
  for (const [ms, count] of sorted) {
    left -= count;
    // A logarithmic axis has no place for zero, which a simulated clock can give.
    if (left <= 0) return ms || null;
  }
  return null;
}

/** Throughput and latency, from every request of the run. Each counts in the slice in which it ended. */
export function measureLoad({ slices, width }: Totals): Load {
  const rate = (type: 'ok' | 'fail' | 'info'): number[] => slices.map((slice) => slice.counts[type] / width);
  return {
    times: slices.map((_, at) => (at + 0.5) * width),
    ok: rate('ok'),
    fail: rate('fail'),
    info: rate('info'),
    median: slices.map((slice) => quantileOf(slice, 0.5)),
    p99: slices.map((slice) => quantileOf(slice, 0.99)),
  };
}
