import { NANOSECONDS_PER_MS } from '../../history/event.js';
import { type History, notesOf } from '../../history/history.js';
import type { Anomaly, Doubt, Findings } from '../../history/result.js';
import { memoized } from './collections.js';
import { duration } from './wording.js';

/** When the harness does not run, the servers beside it may not run either, and its proxy passes nothing. */
const TOLERABLE_SHARE = 0.1;

/** A finding that something did not happen between two times. */
export interface TimedFinding {
  finding: Anomaly;
  from: number;
  to: number;
}

const stallsOf = memoized((history: History) => notesOf(history, 'stall'));

/** Turns the findings of a period in which the harness was starved into doubts. */
export function weighStalls(history: History, timed: TimedFinding[]): Required<Pick<Findings, 'anomalies' | 'doubts'>> {
  const anomalies: Anomaly[] = [];
  const doubts = new Map<string, Doubt>();
  for (const { finding, from, to } of timed) {
    let stalled = 0;
    for (const { time, value } of stallsOf(history)) {
      stalled += Math.max(0, Math.min(time, to) - Math.max(time - value.ms * NANOSECONDS_PER_MS, from));
    }
    if (stalled <= (to - from) * TOLERABLE_SHARE) anomalies.push(finding);
    else if (!doubts.has(finding.type)) {
      doubts.set(finding.type, {
        cause: `${finding.message} But the harness itself stalled for ${duration(stalled)} of that time.`,
        nextStep: 'Repeat the run on a machine with less load.',
        ...(finding.evidence?.kind === 'log' && { log: finding.evidence.lines }),
      });
    }
  }
  return { anomalies, doubts: [...doubts.values()] };
}
