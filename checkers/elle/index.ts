import type { JepsenCall } from '../../history/jepsen/call.js';
import type { Doubt, Findings } from '../../history/result.js';
import { Budget, BudgetSpent } from '../budget.js';
import { AnomalyLog } from './anomalies.js';
import { type Consistency, consistencyNamed, DEFAULT_CONSISTENCY, Order } from './consistency.js';
import { findCycles } from './cycles.js';
import { Dependencies } from './dependencies.js';
import { explainCycle } from './explain.js';
import { Graph } from './graph.js';
import { addListDependencies } from './list-order.js';
import { checkReads } from './reads.js';
import { addRegisterDependencies } from './register-order.js';
import { addProcessOrder, addRealTimeOrder } from './time-order.js';
import { type Datatype, Transactions } from './transactions.js';
import { addWriteConflicts } from './write-conflicts.js';

export type { Consistency } from './consistency.js';

export interface TransactionOptions {
  /** What the history must satisfy: `strict-serializable` unless given. */
  consistency?: Consistency | readonly Consistency[];
  /** For registers, as Elle's `:sequential-keys?`: each key by itself is taken to be sequentially consistent. */
  sequentialKeys?: boolean;
  /** Likewise `:linearizable-keys?`: each key by itself is taken to be linearizable. */
  linearizableKeys?: boolean;
  /** The positions give the order within each process, and say nothing of real time. */
  completionsOnly?: boolean;
  budget?: Budget;
}

export interface TransactionFindings extends Findings {
  /** Every consistency model that forbids one of the anomalies, weakest first. */
  ruledOut: Consistency[];
}

/**
 * Judges transactions, given in any order, whose values are lists of `['append', key, element]` and
 * `['r', key, list]`. Throws an InputError for any other value, and if an element is appended to a key twice.
 */
export function checkListAppend(calls: Iterable<JepsenCall>, options: TransactionOptions = {}): TransactionFindings {
  return checkTransactions('list', calls, options);
}

/** As `checkListAppend`, for lists of `['w', key, value]` and `['r', key, value]`. Each key starts as null. */
export function checkRwRegister(calls: Iterable<JepsenCall>, options: TransactionOptions = {}): TransactionFindings {
  return checkTransactions('register', calls, options);
}

function checkTransactions(
  datatype: Datatype,
  calls: Iterable<JepsenCall>,
  { consistency = [], budget = new Budget(), ...known }: TransactionOptions,
): TransactionFindings {
  const models = [consistency].flat().map(consistencyNamed);
  const log = new AnomalyLog(models.length > 0 ? models : [DEFAULT_CONSISTENCY]);
  const history = new Transactions(datatype, budget);
  const doubts: Doubt[] = [];
  let unchecked = 'the whole history';
  try {
    for (const call of calls) history.add(call);
    unchecked = 'some of the reads, and all cycles among the transactions';
    checkReads(history, log);
    unchecked = 'cycles among the transactions';
    findCycles(graphOf(history, log, known), log, (name, order, hops) => {
      const { message, evidence } = explainCycle(history, hops);
      log.add(name, order, message, evidence);
    });
  } catch (error) {
    if (!(error instanceof BudgetSpent)) throw error;
    doubts.push(error.doubt(unchecked));
  }
  const figures = { transactions: history.count, keys: history.keys.length };
  return { anomalies: log.anomalies(), doubts, figures, ruledOut: log.ruledOut() };
}

function graphOf(history: Transactions, log: AnomalyLog, known: TransactionOptions): Graph {
  const graph = new Graph(history.count, history.budget);
  const recorded = known.completionsOnly ? [Order.process] : [Order.realtime, Order.process];
  const order = recorded.find((each) => log.forbids('G0', each)) ?? Order.none;
  const assumed = known.linearizableKeys ? Order.realtime : known.sequentialKeys ? Order.process : Order.none;
  const keyOrder = recorded.find((each) => each <= assumed) ?? Order.none;
  const dependencies = new Dependencies(history, graph, log.forbids('G1a'));
  dependencies.addReadsFrom();
  if (history.datatype === 'list') addListDependencies(dependencies);
  else addRegisterDependencies(dependencies, order, keyOrder);
  if (log.forbids('G-single')) addWriteConflicts(history, graph);
  if (order >= Order.process) addProcessOrder(history, graph);
  if (order >= Order.realtime) addRealTimeOrder(history, graph);
  return graph;
}
