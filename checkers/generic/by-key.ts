import type { JepsenCall } from '../../history/jepsen/call.js';
import { BudgetSpent } from '../budget.js';
import { CONSISTENCY_MODELS } from '../elle/consistency.js';
import { show } from '../fingerprint.js';
import type { ModelCheck } from '../models.js';
import { type Key, keyOf } from './objects.js';

const MOST_FINDINGS = 10;

/** Judges the calls of each key as a history of their own. */
export function byKey(check: ModelCheck): ModelCheck {
  return (calls, options) => {
    const keys = new Map<Key | undefined, JepsenCall[]>();
    try {
      for (const call of calls) {
        options.budget.spend();
        const ofKey = keys.get(keyOf(call));
        if (ofKey) ofKey.push(call);
        else keys.set(keyOf(call), [call]);
      }
    } catch (error) {
      if (!(error instanceof BudgetSpent)) throw error;
      return { anomalies: [], doubts: [error.doubt('the whole history')] };
    }
    const results = Array.from(keys, ([key, ofKey]) => ({ prefix: `Key ${show(key)}: `, ...check(ofKey, options) }));
    const anomalies = results.flatMap(({ prefix, anomalies }) =>
      anomalies.map((anomaly) => ({ ...anomaly, message: prefix + anomaly.message })),
    );
    const doubts = results.flatMap(({ prefix, doubts = [] }) =>
      doubts.map((doubt) => ({ ...doubt, cause: prefix + doubt.cause })),
    );
    const ruledOut = CONSISTENCY_MODELS.filter((model) => results.some((result) => result.ruledOut?.includes(model)));
    return {
      anomalies: anomalies.slice(0, MOST_FINDINGS),
      doubts: doubts.slice(0, MOST_FINDINGS),
      figures: { keys: keys.size, anomalies: anomalies.length, doubts: doubts.length },
      ...(results[0]?.ruledOut && { ruledOut }),
    };
  };
}
