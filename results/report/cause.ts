import { instant } from '../../history/format.js';
import type { Plan } from '../../history/plan.js';
import type { Clues } from './clues.js';
import { describeFault } from './describe.js';
import { type Recording, startOf } from './recording.js';

/** What a run tells of a finding's cause, where the finding itself tells nothing. */
export function circumstanceOf(
  { finding, stretch, proofs }: Clues,
  { history }: Recording,
  { drive }: Plan,
): string | undefined {
  if (drive.kind === 'scenario' && finding.anomaly.known === drive.id) return drive.account;
  if (finding.anomaly.known || finding.anomaly.regressionOf) return undefined;
  if (drive.kind === 'scenario') return "It has not been traced. The scenario's steps led up to it.";
  // A finding in a program's own history is dated only by that program's start and end.
  if (!stretch || proofs.every(({ f }) => f === 'program')) return undefined;
  const fault = history.faults.findLast((each) => each.landed && startOf(each) <= stretch.to);
  if (!fault) return 'It has not been traced. No fault had landed when it was seen.';
  return `It has not been traced. The last fault before it was seen was the ${describeFault(fault)}, at ${instant(startOf(fault))}.`;
}
