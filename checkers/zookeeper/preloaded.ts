import { type Checker, notesOf } from '../../history/history.js';
import { finding } from './sentences.js';

/** Finds the replicas that no longer hold all of the preloaded tree. */
export const preloadChecker: Checker = {
  name: 'preload',
  reads: 'notes',
  check(history) {
    const audits = notesOf(history, 'preload');
    const anomalies = audits
      .filter(({ value }) => value.lost > 0)
      .map(({ index, value }) =>
        finding('lost-write/preloaded', { ...value, examples: value.examples.join(', ') }, [index]),
      );
    return { anomalies, figures: { audits: audits.length } };
  },
};
