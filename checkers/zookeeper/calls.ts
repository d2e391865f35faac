import type { Span } from '../../history/history.js';
import type { Call, MultiStep, Requests, Stat } from '../../systems/zookeeper/history/requests.js';

export type TreeWrite = Call<'create' | 'delete' | 'setData' | 'setAcl' | 'multi'>;
export type TreeRead = Call<'exists' | 'getData' | 'getChildren' | 'getAcl' | 'multiRead'>;

/** One effect or condition of a write. Every write but a multi is a single step. */
export type Step = MultiStep | ({ f: 'setAcl' } & Requests['setAcl']['args']);
export type CreateStep = Extract<Step, { f: 'create' }>;

interface StepResult {
  created?: string;
  stat?: Stat;
}

export const ANY_VERSION = -1;

const STATE_REFUSALS = new Set(['NoNode', 'NodeExists', 'BadVersion', 'NotEmpty', 'NoChildrenForEphemerals']);

export function isTreeWrite(call: Call): call is TreeWrite {
  const { f } = call;
  return f === 'setData' || f === 'multi' || f === 'create' || f === 'delete' || f === 'setAcl';
}

export function isTreeRead(call: Call): call is TreeRead {
  const { f } = call;
  return f === 'getData' || f === 'getChildren' || f === 'exists' || f === 'getAcl' || f === 'multiRead';
}

/** Whether the server did the request, or refused it for the state of the tree. */
export function tellsOfState(call: Call): boolean {
  return call.type === 'ok' || (call.type === 'fail' && STATE_REFUSALS.has(call.error));
}

/** A write that the quorum judged. Later reads on its connection see all that was committed before it was sent. */
export function isBarrier(call: Call): boolean {
  return isTreeWrite(call) && tellsOfState(call);
}

export function stepsOf(write: TreeWrite): readonly Step[] {
  switch (write.f) {
    case 'multi':
      return write.value.steps;
    case 'create': {
      const { path, data, mode, acl, ttlMs } = write.value;
      return [{ f: 'create', path, data, mode, acl, ttlMs }];
    }
    case 'delete':
      return [{ f: 'delete', path: write.value.path, version: write.value.version }];
    case 'setData':
      return [{ f: 'setData', path: write.value.path, data: write.value.data, version: write.value.version }];
    case 'setAcl':
      return [{ f: 'setAcl', path: write.value.path, acl: write.value.acl, version: write.value.version }];
  }
}

const NO_RESULT: StepResult = {};

/** What the reply says of one step of a write: nothing, unless the write succeeded. */
export function resultOf(write: TreeWrite, step: number): StepResult {
  if (write.type !== 'ok') return NO_RESULT;
  return write.f === 'multi' ? (write.value.results[step] ?? NO_RESULT) : (write.value as StepResult);
}

export function isSequential({ mode }: CreateStep): boolean {
  return mode === 'persistent-sequential' || mode === 'ephemeral-sequential';
}

export function isEphemeral({ mode }: CreateStep): boolean {
  return mode === 'ephemeral' || mode === 'ephemeral-sequential';
}

/** Whether the znode can go with no delete. */
export function isFleeting({ mode }: CreateStep): boolean {
  return mode !== 'persistent' && mode !== 'persistent-sequential';
}

export function eventsOf(...calls: (Span | undefined)[]): number[] {
  return calls.flatMap((call) => (call ? [call.invoked, call.completed] : []));
}

/** Visits each znode whose Stat a successful call returned, with its data where the call tells that too. */
export function forEachStat(call: Call, visit: (call: Call, path: string, stat: Stat, data?: string) => void): void {
  if (call.type !== 'ok') return;
  switch (call.f) {
    case 'getData':
    case 'setData':
      visit(call, call.value.path, call.value.stat, call.value.data);
      break;
    case 'exists':
    case 'getChildren':
    case 'getAcl':
    case 'setAcl':
      visit(call, call.value.path, call.value.stat);
      break;
    case 'multi':
      for (let index = 0; index < call.value.steps.length; index++) {
        const step = call.value.steps[index];
        const stat = call.value.results[index]?.stat;
        if (stat && step?.f === 'setData') visit(call, step.path, stat, step.data);
      }
      break;
    case 'multiRead':
      for (const [index, result] of call.value.results.entries()) {
        if ('stat' in result) visit(call, call.value.paths[index] as string, result.stat, result.data);
      }
  }
}
