// What the runs of scenarios come to. For a pair and a bisection, `invalid` means that the bug did not show as claimed.

import type { Verdict } from '../../history/result.js';
import { worstVerdict } from '../../history/result.js';
import type { FinishedRun } from '../../runs/run.js';
import { verdictOfSeries } from '../repeat.js';
import type { Line } from './bisect.js';
import type { Symptoms } from './claims.js';
import { reproduces } from './claims.js';
import type { Trial } from './trial.js';

/** A scenario's affected side must show its bug, and its control, if it has one, must be valid. */
export function verdictOfPair(
  scenario: Symptoms,
  affected: FinishedRun[],
  controls: FinishedRun[] | undefined,
  count: number,
): Verdict {
  const isInconclusive =
    affected.length < count || affected.some(({ result }) => result.verdict === 'unknown' || !result.isStaged);
  const missed = isInconclusive ? 'unknown' : 'invalid';
  const shown = affected.some(({ result }) => reproduces(scenario, result)) ? 'valid' : missed;
  return worstVerdict([shown, controls ? verdictOfSeries(controls, count) : 'valid']);
}

/** An audit judges its target, as a test does. */
export function verdictOfAudit(trials: readonly Trial[]): Verdict {
  const runs = trials.flatMap((trial) => trial.runs);
  if (runs.some(({ result }) => result.verdict === 'invalid')) return 'invalid';
  return runs.length === 0 || trials.some(({ outcome }) => outcome === 'inconclusive') ? 'unknown' : 'valid';
}

export function verdictOfBisection(lines: readonly Line[]): Verdict {
  const outcomes = lines.flatMap(({ findings }) => findings.map(({ outcome }) => outcome));
  if (outcomes.includes('inconclusive')) return 'unknown';
  if (outcomes.includes('reproduced')) return 'valid';
  return outcomes.includes('not reproduced') ? 'invalid' : 'unknown';
}

/** Trials that could make no run at all were given bad input. */
export function throwIfAllRefused(trials: readonly Trial[]): void {
  const refusal = trials.find((trial) => trial.refusal)?.refusal;
  if (refusal && trials.every(({ runs }) => runs.length === 0)) throw refusal;
}
