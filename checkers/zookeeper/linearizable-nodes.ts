import type { Call, Checker, History } from '../../history/history.js';
import { Budget, checkLinearizability, type Model, type Operation } from '../linearizability/index.js';
import {
  ANY_VERSION,
  isBarrier,
  isFleeting,
  isSequential,
  isTreeRead,
  isTreeWrite,
  resultOf,
  type Step,
  stepsOf,
  type TreeRead,
  type TreeWrite,
  tellsOfState,
} from './calls.js';
import { sequencePrefixOf } from './paths.js';
import { describeStep, quote } from './wording.js';

type NodeState = { data: string; version: number } | null;

type Action =
  | { f: 'write'; path: string; step: Step; version: number | undefined }
  | { f: 'refusal'; path: string; step: Step; error: string }
  /** Without a version, it found no node. */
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

const nodeModel: Model<NodeState, Action> = {
  initial: null,
  step(state, action) {
    if (action.f === 'write') return afterWrite(state, action.step, action.version);
    if (action.f === 'refusal') return explainsRefusal(state, action.step, action.error) ? state : undefined;
    return state?.version === action.version && (action.data ?? state?.data) === state?.data ? state : undefined;
  },
  effect: (action) => (action.f === 'write' && action.step.f !== 'check' ? 'update' : 'read'),
  key: ({ path }) => path,
  describeAction(action) {
    if (action.f === 'refusal') return `${describeStep(action.step)} → ${action.error}`;
    const version = action.version === undefined ? undefined : `version ${action.version}`;
    if (action.f === 'write') return `${describeStep(action.step)}${version ? ` → ${version}` : ''}`;
    const data = action.data === undefined ? '' : `${quote(action.data)}, `;
    return `barrier and read(${action.path}) → ${data}${version ?? 'NoNode'}`;
  },
  describeState: (state) => (state ? `${quote(state.data)} at version ${state.version}` : 'no node'),
};

/**
 * Searches for an order of each persistent node's writes, refusals and barrier reads. It trusts no zxid, so it also
 * catches a server whose zxids tell a consistent but false story. A multi counts as its steps, node by node.
 */
export const linearizabilityChecker: Checker = {
  name: 'linearizability',
  check: (history, limits) => checkLinearizability(nodeModel, operationsOf(history), new Budget(limits)),
};

function operationsOf({ calls }: History): Operation<Action>[] {
  const operations: Operation<Action>[] = [];
  const fleeting = new Set<string>();
  const prefixes = new Set<string | undefined>();
  const barriers = new Map<number, Call>();
  const add = (call: Call, invoked: number, action: Action): void => {
    const type = call.type === 'info' ? 'info' : 'ok';
    operations.push({ process: call.process, type, invoked, completed: call.completed, action });
  };

  const addWrite = (write: TreeWrite): void => {
    const steps = stepsOf(write);
    if (write.type === 'fail') {
      const culprit = write.f === 'multi' ? (write.culprit ?? steps.length) : 0;
      const step = steps[culprit];
      if (step && isAboutNode(step, write.error) && !changesBefore(steps, culprit)) {
        add(write, write.invoked, { f: 'refusal', path: step.path, step, error: write.error });
      }
      return;
    }
    for (const [index, step] of steps.entries()) {
      if (step.f === 'setAcl' || (step.f === 'check' && step.version === ANY_VERSION)) continue;
      if (step.f === 'create' && isSequential(step)) prefixes.add(step.path);
      else if (step.f === 'create' && isFleeting(step)) fleeting.add(step.path);
      else
        add(write, write.invoked, { f: 'write', path: step.path, step, version: resultOf(write, index).stat?.version });
    }
  };

  for (const call of calls) {
    if (isTreeWrite(call)) {
      addWrite(call);
      if (isBarrier(call)) barriers.set(call.process, call);
    } else if (isTreeRead(call) && tellsOfState(call)) {
      const barrier = barriers.get(call.process);
      if (!barrier) continue;
      // Later reads are barrier reads too, but so wide that they would slow the search and rule out little.
      barriers.delete(call.process);
      for (const action of readsOf(call)) add(call, barrier.invoked, action);
    }
  }
  if (fleeting.size + prefixes.size === 0) return operations;
  return operations.filter(({ action: { path } }) => !fleeting.has(path) && !prefixes.has(sequencePrefixOf(path)));
}

/** Other refusals tell of the node's parent, its children or its ACL. */
function isAboutNode(step: Step, error: string): boolean {
  if (step.f === 'create') return error === 'NodeExists' && !isSequential(step);
  return error === 'NoNode' || (error === 'BadVersion' && step.f !== 'setAcl');
}

/** Whether the culprit of a multi may have met its own multi's changes, which were then undone. */
function changesBefore(steps: readonly Step[], culprit: number): boolean {
  const { path } = steps[culprit] as Step;
  return steps.some((step, index) => index < culprit && step.f !== 'check' && step.path === path);
}

function readsOf(read: TreeRead): Action[] {
  const found = (path: string, result: { data?: string; stat?: { version: number } }): Action => ({
    f: 'read',
    path,
    data: result.data,
    version: result.stat?.version,
  });
  if (read.f !== 'multiRead') return [found(read.value.path, read.type === 'ok' ? read.value : {})];
  if (read.type !== 'ok') return [];
  return read.value.results.flatMap((result, index) => {
    const path = read.value.paths[index] as string;
    return 'stat' in result ? [found(path, result)] : result.error === 'NoNode' ? [found(path, {})] : [];
  });
}
