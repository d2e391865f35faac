import type { Verdict } from '../../history/result.js';

/** Invalid if any round is. Otherwise valid if most rounds are, since a round of harsh faults may prove little. */
export function verdictOfRounds(rounds: readonly Verdict[]): Verdict {
  if (rounds.includes('invalid')) return 'invalid';
  return 2 * rounds.filter((verdict) => verdict === 'valid').length > rounds.length ? 'valid' : 'unknown';
}
