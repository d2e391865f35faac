import type { Call } from '../../systems/zookeeper/history/requests.js';
import { isTreeWrite, type Step, stepsOf } from './calls.js';
import type { Witness } from './proof.js';

const LONGEST_QUOTE = 40;
const MOST_STEPS = 3;

export function quote(data: string): string {
  return JSON.stringify(data.length > LONGEST_QUOTE ? `${data.slice(0, LONGEST_QUOTE)}…` : data);
}

export function describeWitness(witness: Witness): string {
  return witness.f === 'replica' ? `a reading of node ${witness.value.node}'s whole tree` : describeCall(witness);
}

export function describeStep(step: Step): string {
  const data = 'data' in step ? `, ${quote(step.data)}` : '';
  const version = 'version' in step && step.version >= 0 ? `, version ${step.version}` : '';
  return `${step.f}(${step.path}${data}${version})`;
}

/** Such as `setData(/a, "x", version 3) on node 2`. */
export function describeCall(call: Call): string {
  return `${describeRequest(call)} on node ${call.node}`;
}

function describeRequest(call: Call): string {
  if (isTreeWrite(call)) {
    const steps = stepsOf(call);
    const shown = steps.slice(0, MOST_STEPS).map(describeStep).join(', ');
    return call.f === 'multi' ? `multi(${shown}${steps.length > MOST_STEPS ? ', …' : ''})` : shown;
  }
  return 'path' in call.value ? `${call.f}(${call.value.path})` : call.f;
}
