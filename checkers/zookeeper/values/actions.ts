import { ANY_VERSION, isSequential, resultOf, type Step, stepsOf, type TreeRead, type TreeWrite } from '../calls.js';
import type { Action } from './node-model.js';

/** What a write did to single znodes, or found them to be. A multi counts as its steps. */
export function actionsOfWrite(write: TreeWrite): Action[] {
  const steps = stepsOf(write);
  if (write.type === 'fail') {
    const { error } = write;
    const culprit = write.f === 'multi' ? (write.culprit ?? steps.length) : 0;
    const step = steps[culprit];
    if (!step || !isAboutNode(step, error) || changesBefore(steps, culprit)) return [];
    return [{ f: 'refusal', path: step.path, step, error }];
  }
  const actions: Action[] = [];
  for (let index = 0; index < steps.length; index++) {
    const step = steps[index] as Step;
    if (step.f === 'setAcl' || (step.f === 'check' && step.version === ANY_VERSION)) continue;
    if (step.f === 'create' && isSequential(step)) continue;
    actions.push({ f: 'write', path: step.path, step, version: resultOf(write, index).stat?.version });
  }
  return actions;
}

/** Other refusals tell of the znode's parent, its children or its ACL. */
function isAboutNode(step: Step, error: string): boolean {
  if (step.f === 'create') return error === 'NodeExists' && !isSequential(step);
  return error === 'NoNode' || (error === 'BadVersion' && step.f !== 'setAcl');
}

/** Whether the culprit of a multi may have met its own multi's changes, which were then undone. */
function changesBefore(steps: readonly Step[], culprit: number): boolean {
  const { path } = steps[culprit] as Step;
  return steps.some((step, index) => index < culprit && step.f !== 'check' && step.path === path);
}

export function actionsOfRead(read: TreeRead): Action[] {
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
