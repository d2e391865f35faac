import { InputError } from '../input-error.js';

/** An invocation joined to its completion, in Jepsen's terms. A run's `History.operations` have this shape. */
export interface JepsenCall {
  process: number | string;
  /** `ok` took effect once, `fail` had no effect, and `info` may take effect at any later time, or never. */
  type: 'ok' | 'fail' | 'info';
  f: string;
  /** The value of the invocation. */
  input: unknown;
  /** The value of the completion. It counts only if the type is `ok`. */
  value: unknown;
  /** The invocation's position in the history. */
  invoked: number;
  /** The completion's position, or Infinity if there is none. */
  completed: number;
  /** The object that it acts on, in a history of several independent ones. */
  key?: unknown;
  /** Marked `:final?`, as Maelstrom marks the reads that it makes once all is quiet. */
  isFinal?: boolean;
}

/** A call that breaks an assumption of its checker, so that no verdict can be given. */
export class UnfitCall extends InputError {
  constructor(
    /** The position of the event at fault. */
    readonly event: number,
    readonly reason: string,
    nextStep = 'Check that the model is the one that this history was recorded for.',
  ) {
    super(`Event ${event}: ${reason}`, nextStep);
  }
}

/** The value that says most about a call: only an `ok` completion can be trusted to repeat the arguments. */
export function bestValue(call: JepsenCall): unknown {
  return call.type === 'ok' ? call.value : call.input;
}

/** What a write was asked to do. Some recorders say that only once it has succeeded. */
export function argumentOf(call: JepsenCall): unknown {
  return call.input ?? bestValue(call);
}

/** The position of the event that holds the best value. */
export function bestEvent(call: JepsenCall): number {
  return call.type === 'ok' ? call.completed : call.invoked;
}

/** Whether this is a step of a transaction: a name, a key and a value. A read may leave out a value of nil. */
export function isStep(step: unknown): step is [f: unknown, key: unknown, value?: unknown] {
  return Array.isArray(step) && (step.length === 3 || (step.length === 2 && (step[0] === 'r' || step[0] === 'read')));
}
