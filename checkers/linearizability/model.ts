/** One call on the object under test. */
export interface Operation<Action> {
  process: number | string;
  /** `ok` took effect once, `fail` had no effect, and `info` may take effect at any later time, or never. */
  type: 'ok' | 'fail' | 'info';
  /** A position in the history. One operation precedes another if it completed strictly before that was invoked. */
  invoked: number;
  /** For `info` this bounds nothing, and may be Infinity. */
  completed: number;
  /** What was asked and, unless the type is `info`, what was answered. Plain data. */
  action: Action;
}

/**
 * - `read` never changes the state.
 * - `overwrite` is possible in every state, and leaves the same state whatever it found.
 * - `update` is anything else.
 */
export type Effect = 'read' | 'overwrite' | 'update';

/**
 * How the object behaves when it is called by one client at a time. States and actions are plain data: primitives,
 * and arrays, plain objects, Maps and Sets of plain data. They are compared by content, and must never be changed.
 */
export interface Model<State, Action> {
  initial: State;
  /** The state after the action, or undefined if the action cannot happen, with that answer, in this state. */
  step(state: State, action: Action): State | undefined;
  /** Whether this state explains why the action failed. Without it, failed operations are left out. */
  refuses?(state: State, action: Action): boolean;
  /** Makes the search much faster, and must be true. Without it, every action is an `update`. */
  effect?(action: Action): Effect;
  /** Actions with different keys act on separate objects, each of which starts in the initial state. */
  key?(action: Action): string | number | undefined;
  describeAction?(action: Action): string;
  describeState?(state: State): string;
}
