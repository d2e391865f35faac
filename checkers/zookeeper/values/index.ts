import type { Call, Checker, History } from '../../../history/history.js';
import { Budget, checkLinearizability, type Operation } from '../../linearizability/index.js';
import { isBarrier, isTreeRead, isTreeWrite, tellsOfState } from '../calls.js';
import { unnamedChangesOf } from '../lifetimes.js';
import { replyOrderOf } from '../reply-order.js';
import { timelineOf } from '../timeline.js';
import { actionsOfRead, actionsOfWrite } from './actions.js';
import { Candidate } from './candidate.js';
import { type Action, nodeModel } from './node-model.js';

const NO_BARRIER = -1;
const NO_ACTIONS: Action[] = [];

/**
 * Looks for an order of each persistent node's writes, refusals and barrier reads. It trusts no zxid, so it also
 * catches a server whose zxids tell a consistent but false story: they only say which order to try before searching.
 */
export const linearizabilityChecker: Checker = {
  name: 'linearizability',
  check(history, limits) {
    const starts = startsOf(history);
    const candidates = tryOrderOfZxids(history, starts);
    const hasUnnamedChanges = unnamedChangesOf(history);
    const figures = { keys: 0, operations: 0 };
    const unsettled = new Set<string>();
    for (const [path, { holds, operations }] of candidates) {
      if (hasUnnamedChanges(path)) continue;
      figures.keys++;
      figures.operations += operations;
      if (!holds) unsettled.add(path);
    }
    const operations: Operation<Action>[] = [];
    for (let place = 0; place < starts.length && unsettled.size > 0; place++) {
      const [call, start] = [history.calls[place] as Call, starts[place] as number];
      for (const action of actionsOf(call, start)) {
        if (unsettled.has(action.path)) operations.push(operationOf(call, start, action));
      }
    }
    return { ...checkLinearizability(nodeModel, operations, new Budget(limits)), figures };
  },
};

/** By a call's place: the event from which it may have taken effect. For a read, that is the sending of its barrier. */
function startsOf({ calls }: History): Int32Array {
  const starts = new Int32Array(calls.length).fill(NO_BARRIER);
  const barriers = new Map<number, number>();
  for (let place = 0; place < calls.length; place++) {
    const call = calls[place] as Call;
    if (isTreeWrite(call)) {
      starts[place] = call.invoked;
      if (isBarrier(call)) barriers.set(call.process, call.invoked);
    } else if (isTreeRead(call) && tellsOfState(call)) {
      starts[place] = barriers.get(call.process) ?? NO_BARRIER;
      // Later reads are barrier reads too, but so wide that they would slow the search and rule out little.
      barriers.set(call.process, NO_BARRIER);
    }
  }
  return starts;
}

function actionsOf(call: Call, start: number): Action[] {
  if (start === NO_BARRIER) return NO_ACTIONS;
  return isTreeWrite(call) ? actionsOfWrite(call) : isTreeRead(call) ? actionsOfRead(call) : NO_ACTIONS;
}

function operationOf({ process, type, completed }: Call, invoked: number, action: Action): Operation<Action> {
  return { process, type: type === 'info' ? 'info' : 'ok', invoked, completed, action };
}

function tryOrderOfZxids(history: History, starts: Int32Array): Map<string, Candidate> {
  const timeline = timelineOf(history);
  const candidates = new Map<string, Candidate>();
  const candidateFor = ({ path }: Action): Candidate => {
    let candidate = candidates.get(path);
    if (!candidate) {
      candidate = new Candidate();
      candidates.set(path, candidate);
    }
    return candidate;
  };
  for (const call of history.calls) {
    if (!isTreeWrite(call) || timeline.isDated(call)) continue;
    for (const action of actionsOfWrite(call)) {
      candidateFor(action).offer(operationOf(call, call.invoked, action));
      // An answer with no zxid has no place in the order.
      if (call.type !== 'info') candidateFor(action).holds = false;
    }
  }
  for (const place of replyOrderOf(history).places) {
    const [call, start] = [history.calls[place] as Call, starts[place] as number];
    for (const action of actionsOf(call, start)) candidateFor(action).append(action, start, call.completed);
  }
  return candidates;
}
