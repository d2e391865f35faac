import type { JepsenCall } from '../../history/jepsen/call.js';
import { BudgetSpent } from '../budget.js';
import { append } from '../collections.js';
import { CONSISTENCY_MODELS } from '../elle/consistency.js';
import { nameKeys, show } from '../fingerprint.js';
import type { ModelCheck, ModelFindings } from '../models.js';
import { type Key, keyOf } from './objects.js';

const MOST_FINDINGS = 10;

/** Judges the calls of each key as a history of their own. */
export function byKey(check: ModelCheck): ModelCheck {
  return (calls, options) => {
    const keys = new Map<Key | undefined, JepsenCall[]>();
    const results: (ModelFindings & { prefix: string })[] = [];
    try {
      for (const call of calls) {
        options.budget.spend();
        append(keys, keyOf(call), call);
      }
      for (const [key, ofKey] of keys) {
        // A check that runs out of budget says so in a doubt, and the next must then not begin.
        if (results.at(-1)?.doubts?.length) options.budget.reserve(0);
        results.push({ prefix: `Key ${show(key)}: `, ...check(ofKey, options) });
      }
    } catch (error) {
      if (!(error instanceof BudgetSpent)) throw error;
      const left = results.length > 0 ? [...keys.keys()].slice(results.length) : [];
      results.unshift({ prefix: '', anomalies: [], doubts: [error.doubt(nameKeys(left))] });
    }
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
      ...(results.at(-1)?.ruledOut && { ruledOut }),
    };
  };
}
