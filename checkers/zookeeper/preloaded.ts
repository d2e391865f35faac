import { type Checker, notesOf } from '../../history/history.js';
import { anomaly } from './guarantees.js';

/** Finds the replicas that no longer hold all of the preloaded tree. */
export const preloadChecker: Checker = {
  name: 'preload',
  check(history) {
    const audits = notesOf(history, 'preload');
    const anomalies = audits
      .filter(({ value }) => value.lost > 0)
      .map(({ index, value: { node, lost, written, examples } }) => {
        const message = `Node ${node} has lost or altered ${lost} of the ${written} preloaded nodes, such as ${examples.join(', ')}.`;
        return anomaly('lost-write', message, [index]);
      });
    return { anomalies, figures: { audits: audits.length } };
  },
};
