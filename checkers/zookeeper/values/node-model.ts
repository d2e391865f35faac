import type { Model } from '../../linearizability/index.js';
import { ANY_VERSION, type Step } from '../calls.js';
import { describeStep, quote } from '../wording.js';

/** The data is undefined if a reading was not allowed to see it. */
export type NodeState = { data: string | undefined; version: number } | null;

export type Action =
  | { f: 'write'; path: string; step: Step; version: number | undefined }
  | { f: 'refusal'; path: string; step: Step; error: string }
  /** The reading at the end of the part before. */
  | { f: 'settled'; path: string; state: NodeState }
  /** Without a version, it found no znode. */
  | { f: 'read'; path: string; data: string | undefined; version: number | undefined };

const matches = (state: NodeState, version: number): boolean =>
  state !== null && (version === ANY_VERSION || version === state.version);

function afterWrite(state: NodeState, step: Step, answeredVersion: number | undefined): NodeState | undefined {
  if (step.f === 'create') return state === null ? { data: step.data, version: 0 } : undefined;
  if (state === null || !matches(state, step.version)) return undefined;
  if (step.f !== 'setData') return step.f === 'delete' ? null : state;
  const version = state.version + 1;
  return (answeredVersion ?? version) === version ? { data: step.data, version } : undefined;
}

function explainsRefusal(state: NodeState, step: Step, error: string): boolean {
  if (error === 'NoNode') return state === null;
  return state !== null && (step.f === 'create' || !matches(state, step.version));
}

function describeState(state: NodeState): string {
  if (!state) return 'no znode';
  return `${state.data === undefined ? 'some data' : quote(state.data)} at version ${state.version}`;
}

/** One persistent znode, as a register of data and a version. */
export const nodeModel: Model<NodeState, Action> = {
  initial: null,
  step(state, action) {
    if (action.f === 'settled') return action.state;
    if (action.f === 'write') return afterWrite(state, action.step, action.version);
    if (action.f === 'refusal') return explainsRefusal(state, action.step, action.error) ? state : undefined;
    return state?.version === action.version && (action.data ?? state?.data) === (state?.data ?? action.data)
      ? state
      : undefined;
  },
  effect: (action) =>
    action.f === 'settled' || (action.f === 'write' && action.step.f !== 'check') ? 'update' : 'read',
  key: ({ path }) => path,
  describeAction(action) {
    if (action.f === 'settled') return `reading of ${action.path} → ${describeState(action.state)}`;
    if (action.f === 'refusal') return `${describeStep(action.step)} → ${action.error}`;
    const version = action.version === undefined ? undefined : `version ${action.version}`;
    if (action.f === 'write') return `${describeStep(action.step)}${version ? ` → ${version}` : ''}`;
    const data = action.data === undefined ? '' : `${quote(action.data)}, `;
    return `barrier and read(${action.path}) → ${data}${version ?? 'NoNode'}`;
  },
  describeState,
};
