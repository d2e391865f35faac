import type { Findings, WitnessOperation } from '../../history/result.js';
import { Budget, BudgetSpent } from '../budget.js';
import { fingerprint } from '../fingerprint.js';
import type { Model, Operation } from './model.js';

export { Budget, type Limits } from '../budget.js';
export type { Effect, Model, Operation } from './model.js';

/** Reports one `non-linearizable` anomaly for each key whose operations, given in any order, fit no legal sequence. */
export function checkLinearizability<State, Action>(
  model: Model<State, Action>,
  operations: Iterable<Operation<Action>>,
  budget: Budget = new Budget(),
): Findings {
  const keys = new Map<string | number, Operation<Action>[]>();
  for (const operation of operations) {
    if (operation.type === 'fail' && !model.refuses) continue;
    if (operation.type === 'info' && model.effect?.(operation.action) === 'read') continue;
    const key = model.key?.(operation.action) ?? '';
    keys
      .set(key, keys.get(key) ?? [])
      .get(key)
      ?.push(operation);
  }
  const findings: Findings = { anomalies: [], figures: { keys: keys.size } };
  try {
    for (const ofKey of keys.values()) {
      const failure = sweep(model, ofKey, budget);
      if (!failure) continue;
      const { process, action, type, invoked, completed } = failure.operation;
      const label = (model.describeAction ?? fingerprint)(action);
      const unplaceable: WitnessOperation = { process: String(process), label, outcome: type, invoked, completed };
      const possibleStates = [...new Set(failure.states.map(model.describeState ?? fingerprint))];
      findings.anomalies.push({
        type: 'non-linearizable',
        message: `No order of the operations explains "${label}" by process ${process}.`,
        guarantee: 'Each operation takes effect at one instant between its invocation and its completion.',
        events: [invoked, completed],
        evidence: { kind: 'linearization', unplaceable, pinning: [], possibleStates },
      });
    }
  } catch (error) {
    if (!(error instanceof BudgetSpent)) throw error;
    findings.doubts = [error.doubt('the linearizability of some keys')];
  }
  return findings;
}

function sweep<State, Action>(
  model: Model<State, Action>,
  operations: Operation<Action>[],
  budget: Budget,
): { operation: Operation<Action>; states: State[] } | undefined {
  const returns = operations.filter(({ type }) => type !== 'info').sort((a, b) => a.completed - b.completed);
  let frontier = [{ state: model.initial, placed: [] as number[] }];
  const returned = new Set<Operation<Action>>();
  for (const returning of returns) {
    const target = operations.indexOf(returning);
    const pending = [...operations.entries()].filter(([, o]) => o.invoked <= returning.completed && !returned.has(o));
    const seen = new Set<string>();
    const next: typeof frontier = [];
    for (const { state, placed } of frontier) {
      budget.spend(10);
      if (placed.includes(target)) {
        next.push({ state, placed: placed.filter((index) => index !== target) });
        continue;
      }
      for (const [index, { type, action }] of pending) {
        if (placed.includes(index)) continue;
        const after =
          type === 'fail' ? (model.refuses?.(state, action) ? state : undefined) : model.step(state, action);
        if (after === undefined) continue;
        const child = { state: after, placed: [...placed, index].sort() };
        if (seen.size < seen.add(fingerprint(child)).size) frontier.push(child);
      }
    }
    if (next.length === 0) return { operation: returning, states: frontier.map(({ state }) => state) };
    frontier = next;
    returned.add(returning);
  }
  return undefined;
}
