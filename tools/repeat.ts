import { majorityOf } from '../history/ids.js';
import type { Verdict } from '../history/result.js';
import { standingVerdict, worstVerdict } from '../history/result.js';
import type { FinishedRun } from '../runs/run.js';

/**
 * The one loop that repeats a run: it makes runs until `isEnough`, or until `signal` aborts. A run that the abort
 * ended before it had begun leaves nothing.
 */
export async function repeatUntil<Made>(
  isEnough: (made: Made[]) => boolean,
  makeRun: (round: number) => Promise<Made>,
  signal?: AbortSignal,
): Promise<Made[]> {
  const made: Made[] = [];
  try {
    while (!signal?.aborted && !isEnough(made)) made.push(await makeRun(made.length));
  } catch (error) {
    if (!signal?.aborted) throw error;
  }
  return made;
}

/** A run that was asked for and never made proves nothing. */
export function verdictOfSeries(runs: readonly FinishedRun[], count: number, allowKnown = false): Verdict {
  return worstVerdict([
    ...runs.map(({ result }) => standingVerdict(result, allowKnown)),
    runs.length < count ? 'unknown' : 'valid',
  ]);
}

/** Invalid if any round is. Otherwise valid if most rounds are, since a round of harsh faults may prove little. */
export function verdictOfRounds(rounds: readonly Verdict[]): Verdict {
  if (rounds.includes('invalid')) return 'invalid';
  return rounds.filter((verdict) => verdict === 'valid').length >= majorityOf(rounds.length) ? 'valid' : 'unknown';
}
