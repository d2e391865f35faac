import { secondsOf } from '../../../history/format.js';
import type { Bar } from './data.js';

export type State = Pick<Bar, 'style' | 'label' | 'detail'>;

/** A bar for each stretch in which `stateAfter` gives one state. */
export function stretches<Change extends { time: number }>(
  changes: Change[],
  end: number,
  stateAfter: (change: Change) => State | undefined,
): Bar[] {
  const bars: Bar[] = [];
  let open: Bar | undefined;
  for (const change of changes) {
    const state = stateAfter(change);
    if (state?.label === open?.label) continue;
    if (open) open.to = secondsOf(change.time);
    open = state && { ...state, from: secondsOf(change.time), to: end };
    if (open) bars.push(open);
  }
  return bars;
}
