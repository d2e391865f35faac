import type { Anomaly, Doubt, Findings } from '../../history/result.js';
import { Budget, BudgetSpent } from '../budget.js';
import { append } from '../collections.js';
import { NOTHING_ANSWERED } from '../findings.js';
import { nameKeys, show } from '../fingerprint.js';
import { decide } from './decide.js';
import type { Search } from './dive.js';
import { explain } from './explain.js';
import { effectOf } from './machine.js';
import type { Model, Operation } from './model.js';
import { Spares } from './spares.js';
import { Timeline } from './timeline.js';

export type { Effect, Model, Operation } from './model.js';

type Key = string | number | undefined;

const MOST_ANOMALIES = 10;
/** Keys take turns, so that a hard one hides no other. A turn is this much work, and some more for each operation. */
const WORK_PER_ROUND = 200_000;
const WORK_PER_OPERATION = 100;

/**
 * Judges operations, given in any order. Reports a `non-linearizable` anomaly for each key, up to ten, whose
 * operations fit no sequence that the model allows and that keeps their order in real time.
 */
export function checkLinearizability<State, Action>(
  model: Model<State, Action>,
  operations: Iterable<Operation<Action>>,
  budget: Budget = new Budget(),
): Findings {
  const anomalies: Anomaly[] = [];
  const doubts: Doubt[] = [];
  const figures = { keys: 0, operations: 0 };
  const undecided = new Map<Key, { search: Search<Anomaly | undefined>; share: number }>();
  try {
    const keys = partition(model, operations, budget);
    if ([...keys.values()].every((ofKey) => ofKey.every(({ type }) => type === 'info'))) doubts.push(NOTHING_ANSWERED);
    for (const [key, ofKey] of keys) {
      figures.keys++;
      figures.operations += ofKey.length;
      const share = WORK_PER_ROUND + WORK_PER_OPERATION * ofKey.length;
      undecided.set(key, { search: checkKey(model, ofKey, budget, key), share });
    }
    // One anomaly settles the verdict, so hard keys get no further round after it.
    while (undecided.size > 0 && anomalies.length === 0) {
      for (const [key, { search, share }] of undecided) {
        let turn = search.next();
        for (let work = 0; !turn.done && work < share; turn = search.next()) work += turn.value;
        if (!turn.done) continue;
        undecided.delete(key);
        if (turn.value && anomalies.push(turn.value) === MOST_ANOMALIES) break;
      }
    }
    if (undecided.size > 0) {
      const cause = `The check stopped once the verdict was certain. Left unchecked: ${nameKeys([...undecided.keys()])}.`;
      doubts.push({ cause, nextStep: 'Fix what was found, and check a new history.' });
    }
  } catch (error) {
    if (!(error instanceof BudgetSpent)) throw error;
    doubts.push(error.doubt(nameKeys([...undecided.keys()])));
  }
  return { anomalies, doubts, figures };
}

function partition<State, Action>(
  model: Model<State, Action>,
  operations: Iterable<Operation<Action>>,
  budget: Budget,
): Map<Key, Operation<Action>[]> {
  const keys = new Map<Key, Operation<Action>[]>();
  for (const operation of operations) {
    budget.spend();
    const { type, invoked, completed, action } = operation;
    const isTimed = type === 'info' ? invoked <= Infinity : (type === 'ok' || type === 'fail') && invoked <= completed;
    if (!isTimed) {
      throw new RangeError(
        `${show(action)} needs a type of ok, fail or info and the numbers "invoked" and "completed", and must not complete before it is invoked.`,
      );
    }
    if (type === 'fail' ? !model.refuses : type === 'info' && effectOf(model, operation) === 'read') continue;
    append(keys, model.key?.(action), operation);
  }
  return keys;
}

function* checkKey<State, Action>(
  model: Model<State, Action>,
  operations: Operation<Action>[],
  budget: Budget,
  key: Key,
): Search<Anomaly | undefined> {
  budget.spend(operations.length);
  const timeline = new Timeline(model, operations);
  const problem = { timeline, spares: new Spares(timeline), budget };
  const decision = yield* decide(problem);
  return decision === 'linearizable' ? undefined : explain(problem, decision, key);
}
