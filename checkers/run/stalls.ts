import { NANOSECONDS_PER_MS, type NoteEvent } from '../../history/event.js';
import { duration } from '../../history/format.js';
import { type History, notesOf } from '../../history/history.js';
import type { Anomaly, Doubt, Findings } from '../../history/result.js';
import { countLeading, memoized } from '../collections.js';
import { conditionsOf } from './conditions.js';

/** When the harness does not run, the servers beside it may not run either, and its proxy passes nothing. */
const TOLERABLE_SHARE = 0.1;

/** A finding that something did not happen between two times. */
export interface TimedFinding {
  finding: Anomaly;
  from: number;
  to: number;
}

const stallsOf = memoized((history: History) => notesOf(history, 'stall'));

/** For how much of a period the harness did not run. */
export function stalledBetween(history: History, from: number, to: number): number {
  const stalls = stallsOf(history);
  let stalled = 0;
  for (let place = countLeading(stalls, ({ time }) => time <= from); place < stalls.length; place++) {
    const { time, value } = stalls[place] as NoteEvent<'stall'>;
    const start = time - value.ms * NANOSECONDS_PER_MS;
    if (start >= to) break;
    stalled += Math.min(time, to) - Math.max(start, from);
  }
  return stalled;
}

/** Turns findings into doubts where the harness was starved, or where it cannot know that no fault was in force. */
export function weighStalls(history: History, timed: TimedFinding[]): Required<Pick<Findings, 'anomalies' | 'doubts'>> {
  const anomalies: Anomaly[] = [];
  const doubts = new Map<string, Doubt>();
  const { isForeign, limits } = conditionsOf(history);
  for (const { finding, from, to } of timed) {
    // The next part knows more of what happened in this one's margin.
    if (Math.max(...finding.events) > (history.part?.to ?? Infinity)) continue;
    if (isForeign) {
      const cause = `${finding.message} But the ensemble is not ours, and may have had a fault that we cannot see.`;
      doubts.set(finding.type, { cause, nextStep: "Look in the servers' logs for that time, and repeat the run." });
      continue;
    }
    if (limits.length > 0 && finding.type !== 'never-expired' && finding.type !== 'long-outage') {
      const cause = `${finding.message} But under ${limits.join(' and ')} a correct server may turn our clients away.`;
      doubts.set(finding.type, {
        cause,
        nextStep: 'Leave that out: all clients come from one address, and often reconnect.',
      });
      continue;
    }
    const stalled = stalledBetween(history, from, to);
    if (stalled <= (to - from) * TOLERABLE_SHARE) anomalies.push(finding);
    else if (!doubts.has(finding.type)) {
      doubts.set(finding.type, {
        cause: `${finding.message} But the harness itself stalled for ${duration(stalled / NANOSECONDS_PER_MS)} of that time.`,
        nextStep: 'Repeat the run on a machine with less load.',
        ...(finding.evidence?.kind === 'log' && { log: finding.evidence.lines }),
      });
    }
  }
  return { anomalies, doubts: [...doubts.values()] };
}
