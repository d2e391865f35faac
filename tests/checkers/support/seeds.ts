import fc from 'fast-check';
import { seededRandom } from '../../support/synthetic/random.js';

/** `PROPERTY_RUNS=20` makes every property twenty times as thorough. */
const scale = Number(process.env.PROPERTY_RUNS ?? 1);

export const runs = (count) => ({ seed: 20_240_607, numRuns: count * scale });

/** Checks a property of histories that are simulated from a seed, which a failure prints. */
export function forSeeds(count, property) {
  fc.assert(
    fc.property(fc.noBias(fc.noShrink(fc.integer())), (seed) => void property(seededRandom(seed), seed)),
    runs(count),
  );
}
