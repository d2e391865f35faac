import { InputError } from '../../history/input-error.js';
import type { JepsenCall } from '../../history/jepsen/call.js';
import { fingerprint, show } from '../fingerprint.js';
import type { Model, Operation } from '../linearizability/index.js';

export type Key = string | number;

/** A model of one of Jepsen's objects, and how to read its calls. */
export interface JepsenObject<State, Action extends { key?: Key }> {
  model: Model<State, Action>;
  /** Throws an UnfitCall for a call that is none of this object's. */
  actionOf(call: JepsenCall, key: Key | undefined): Action;
}

export function keyOf({ key }: JepsenCall): Key | undefined {
  if (key === undefined || typeof key === 'number' || typeof key === 'string') return key;
  return fingerprint(key);
}

export function* operationsOf<Action extends { key?: Key }>(
  { actionOf }: Pick<JepsenObject<unknown, Action>, 'actionOf'>,
  calls: Iterable<JepsenCall>,
): Generator<Operation<Action>> {
  for (const call of calls) {
    const { process, type, invoked, completed } = call;
    yield { process, type, invoked, completed, action: actionOf(call, keyOf(call)) };
  }
}

export function badInitial(initial: unknown, expected: string): InputError {
  return new InputError(`The initial value must be ${expected}, not ${show(initial)}.`, 'Correct --initial.');
}
