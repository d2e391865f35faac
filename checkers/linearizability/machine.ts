import { BudgetSpent } from '../budget.js';
import { type Identity, identityOf, show } from '../fingerprint.js';
import type { Effect, Model, Operation } from './model.js';

export const NONE = -1;

/** A Map holds no more. */
const MOST_STATES = 2 ** 24;

/** A failed operation changes nothing, whatever it asked for. */
export function effectOf<Action>(model: Model<unknown, Action>, { type, action }: Operation<Action>): Effect {
  return type === 'fail' ? 'read' : (model.effect?.(action) ?? 'update');
}

/** A model with its states, and the operations on one key, numbered. States are numbered as they turn up; 0 is the first. */
export class Machine<State = unknown, Action = unknown> {
  readonly states: State[] = [];
  readonly effects: Effect[];
  private readonly stateNumbers = new Map<Identity, number>();
  private readonly classNumbers = new Map<Identity, number>();
  private readonly classes: Int32Array;
  /** By overwrite: the state that it has left so far. */
  private readonly overwritten: Int32Array;
  /** Recent transitions as (operation, state, result). A newer one takes an older one's place, so this never grows. */
  private readonly recent: Int32Array;
  private readonly recentMask: number;

  constructor(
    readonly model: Model<State, Action>,
    readonly operations: readonly Operation<Action>[],
  ) {
    this.numberOf(model.initial);
    this.effects = operations.map((operation) => effectOf(model, operation));
    this.classes = new Int32Array(operations.length).fill(NONE);
    this.overwritten = new Int32Array(operations.length).fill(NONE);
    this.recentMask = 2 ** Math.min(14, 34 - Math.clz32(operations.length)) - 1;
    this.recent = new Int32Array(3 * (this.recentMask + 1)).fill(NONE);
  }

  /** The state after an operation, or NONE if it cannot happen in this one. */
  next(state: number, operation: number): number {
    const { recent } = this;
    const at = 3 * ((Math.imul(state, 0x9e3779b1) + operation) & this.recentMask);
    if (recent[at] !== operation || recent[at + 1] !== state) {
      recent[at + 2] = this.compute(state, operation);
      recent[at] = operation;
      recent[at + 1] = state;
    }
    return recent[at + 2] as number;
  }

  /** The same number for operations with the same action. Many searches never ask, so it is found on demand. */
  classOf(operation: number): number {
    if (this.classes[operation] === NONE) {
      const action = identityOf(this.operations[operation]?.action);
      if (!this.classNumbers.has(action)) this.classNumbers.set(action, operation);
      this.classes[operation] = this.classNumbers.get(action) as number;
    }
    return this.classes[operation] as number;
  }

  private compute(state: number, operation: number): number {
    const { type, action } = this.operations[operation] as Operation<Action>;
    const before = this.states[state] as State;
    if (type === 'fail') return this.model.refuses?.(before, action) ? state : NONE;
    const after = this.model.step(before, action);
    const result = after === undefined ? NONE : after === before ? state : this.numberOf(after);

    // The search trusts the declared effect, so a false one would give a false verdict.
    const effect = this.effects[operation];
    if (effect === 'overwrite' && this.overwritten[operation] === NONE) this.overwritten[operation] = result;
    const isFalse =
      effect === 'read'
        ? result !== NONE && result !== state
        : effect === 'overwrite' && (result === NONE || result !== this.overwritten[operation]);
    if (isFalse) throw new TypeError(`The model gives ${show(action)} the effect "${effect}", but it is an update.`);
    return result;
  }

  private numberOf(state: State): number {
    const identity = identityOf(state);
    let number = this.stateNumbers.get(identity);
    if (number === undefined) {
      if (this.states.length === MOST_STATES) {
        throw new BudgetSpent(`The search met ${MOST_STATES} states.`, 'Record fewer operations on each key.');
      }
      number = this.states.push(state) - 1;
      this.stateNumbers.set(identity, number);
    }
    return number;
  }
}
