import type { Checker, History } from '../../../history/history.js';
import type { Call } from '../../../systems/zookeeper/history/requests.js';
import { Budget } from '../../budget.js';
import { runningTotals } from '../../collections.js';
import { NOTHING_ANSWERED } from '../../findings.js';
import { checkLinearizability, type Operation } from '../../linearizability/index.js';
import { isBarrier, isTreeRead, isTreeWrite, tellsOfState } from '../calls.js';
import { unnamedChangesOf } from '../lifetimes.js';
import { entriesOf } from '../replicas.js';
import { replyOrderOf } from '../reply-order.js';
import { settledOf } from '../settled.js';
import { actionsOfRead, actionsOfWrite } from './actions.js';
import { Candidate } from './candidate.js';
import type { NodeState } from './node-model.js';
import { type Action, nodeModel } from './node-model.js';

const NO_BARRIER = -1;
const totalsOf = runningTotals();

/**
 * Looks for an order of each persistent znode's writes, refusals and barrier reads. It trusts no zxid, so it also
 * catches a server whose zxids tell a consistent but false story: they only say which order to try before searching.
 */
export const linearizabilityChecker: Checker = {
  name: 'linearizability',
  reads: 'parts',
  check(history, limits) {
    const starts = startsOf(history);
    const candidates = tryOrderOfZxids(history, starts);
    const figures = { keys: 0, operations: 0 };
    const operations: Operation<Action>[] = [];
    for (const [path, candidate] of candidates) {
      figures.keys++;
      figures.operations += candidate.places.length;
      if (!candidate.holds) operations.push(...settledOperationOf(history, path));
      for (const place of candidate.holds ? [] : Int32Array.from(new Set(candidate.places)).sort()) {
        const [call, start] = [history.calls[place] as Call, starts[place] as number];
        for (const action of actionsOf(call)) {
          if (action.path === path) operations.push(operationOf(call, start, action));
        }
      }
    }
    operations.sort((a, b) => Number(b.action.f === 'settled') - Number(a.action.f === 'settled'));
    const { anomalies, doubts = [] } = checkLinearizability(nodeModel, operations, new Budget(limits));
    const located = anomalies.map((found) => ({
      ...found,
      paths: found.evidence?.kind === 'linearization' ? [`${found.evidence.key}`] : [],
    }));
    // Most znodes fit the order of their zxids, so often nothing is left to search.
    const open = doubts.filter((doubt) => doubt !== NOTHING_ANSWERED);
    return { anomalies: located, doubts: open, figures: totalsOf(history, figures) };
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

/** The znode as the replicas had it where the part before ended. */
function settledStateOf(history: History, path: string): NodeState {
  const reading = settledOf(history)?.reading;
  const entry = reading && entriesOf(reading).get(path);
  if (!entry) return null;
  return 'stat' in entry
    ? { data: entry.data, version: entry.stat.version }
    : { data: undefined, version: entry.outline?.stat.version ?? 0 };
}

function settledOperationOf(history: History, path: string): Operation<Action>[] {
  const [settled, state] = [settledOf(history), settledStateOf(history, path)];
  if (!settled || !state) return [];
  const action = { f: 'settled', path, state } as const;
  return [
    {
      process: 'harness',
      type: 'ok',
      invoked: Math.min(settled.horizon, settled.reading.index - 1),
      completed: settled.reading.index,
      action,
    },
  ];
}

function actionsOf(call: Call): Action[] {
  return isTreeWrite(call) ? actionsOfWrite(call) : isTreeRead(call) ? actionsOfRead(call) : [];
}

function operationOf({ process, type, completed }: Call, invoked: number, action: Action): Operation<Action> {
  return { process, type: type === 'info' ? 'info' : 'ok', invoked, completed, action };
}

function tryOrderOfZxids(history: History, starts: Int32Array): Map<string, Candidate> {
  const { places, undated } = replyOrderOf(history);
  const hasUnnamedChanges = unnamedChangesOf(history);
  const candidates = new Map<string, Candidate>();
  const candidateFor = ({ path }: Action, place: number): Candidate | undefined => {
    let candidate = candidates.get(path);
    if (!candidate) {
      if (hasUnnamedChanges(path)) return undefined;
      candidate = new Candidate(settledStateOf(history, path));
      candidates.set(path, candidate);
    }
    candidate.places.push(place);
    return candidate;
  };
  for (const place of undated) {
    const call = history.calls[place] as Call;
    for (const action of actionsOf(call)) {
      const candidate = candidateFor(action, place);
      if (call.type === 'info') candidate?.offer(operationOf(call, call.invoked, action));
      else candidate?.giveUp();
    }
  }
  for (const place of places) {
    const start = starts[place] as number;
    if (start === NO_BARRIER) continue;
    const call = history.calls[place] as Call;
    for (const action of actionsOf(call)) candidateFor(action, place)?.append(action, start, call.completed);
  }
  return candidates;
}
