import { type Checker, isDue, type OperationCall } from '../../history/history.js';
import type { Anomaly } from '../../history/result.js';
import { QUOTA_LIMITS, type QuotaWrite, type Usage } from '../../systems/zookeeper/history/quota.js';
import { runningTotals } from '../collections.js';
import { eventsOfWitnesses, witnessOf } from '../witness.js';
import { finding } from '../zookeeper/sentences.js';

const describe = ({ count, bytes }: Usage): string => `${count} znodes and ${bytes} bytes`;
const totalsOf = runningTotals();

export const quotaChecker: Checker = {
  name: 'quota',
  reads: 'parts',
  check(history) {
    const writes = history.operations.filter(
      ({ workload, type, completed }) => workload === 'quota' && type === 'ok' && isDue(history, completed),
    );
    return { anomalies: writes.flatMap(breachIn), figures: totalsOf(history, { writes: writes.length }) };
  },
};

function breachIn(call: OperationCall): Anomaly | [] {
  const { folder: path, isEnforced, replicas, adds, isRefused = false } = call.value as QuotaWrite;
  const operations = [witnessOf(call, `${call.f} under ${path}`)];
  const proof = [eventsOfWitnesses(operations), { kind: 'operations', operations }] as [number[], Anomaly['evidence']];
  const wrong = replicas.find(({ held, counted }) => describe(held) !== describe(counted));
  if (wrong) {
    const facts = { node: wrong.node, path, found: describe(wrong.counted), expected: describe(wrong.held) };
    return finding('wrong-quota/count', facts, ...proof);
  }
  const { held } = replicas[0] as QuotaWrite['replicas'][number];
  const after = { count: held.count + adds.count, bytes: held.bytes + adds.bytes };
  const exceeds = after.count > QUOTA_LIMITS.count || after.bytes > QUOTA_LIMITS.bytes;
  if (isRefused === (isEnforced && exceeds)) return [];
  const limits = isEnforced ? `the hard limits are ${describe(QUOTA_LIMITS)}` : 'enforceQuota is off';
  const facts = { path, outcome: isRefused ? 'refused' : 'allowed', found: describe(after), limits };
  return finding('wrong-quota/limit', facts, ...proof);
}
