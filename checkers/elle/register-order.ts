import { countBelow } from '../collections.js';
import { NONE } from './column.js';
import { Order } from './consistency.js';
import type { Dependencies } from './dependencies.js';
import { Edge } from './graph.js';
import type { Key, Transactions } from './transactions.js';

/** Says that the version at one step is older than that at another, and by what kind of order, if any. */
type Precede = (earlierStep: number, laterStep: number, basis: number) => void;

/**
 * A register's value does not show what it replaced, so its order is known only as far as these rules reach. `order`
 * is what the consistency model promises, and `keyOrder` is what the user says of each key by itself.
 */
export function addRegisterDependencies(dependencies: Dependencies, order: number, keyOrder: number): void {
  const { history } = dependencies;
  for (const key of history.keys) {
    const versions = [...key.versions.values()].filter((version) => dependencies.isInstalled(version));
    dependencies.addMissesOfAll(key.initial, versions);
    if (versions.length < 2) continue;

    const steps = stepsOn(history, versions);
    // The rules run from the one that assumes least, and the first to order a pair names the reason.
    const ordered = new Map(versions.map((version) => [version, new Set([version])]));
    const precede = (earlierStep: number, laterStep: number, basis: number, ww: number = Edge.presumedWw): void => {
      const earlier = history.version.at(earlierStep);
      const later = history.version.at(laterStep);
      const known = ordered.get(earlier);
      history.budget.spend();
      if (!known || known.size === known.add(later).size) return;
      dependencies.addOverwrite(earlierStep, laterStep, ww | basis);
      dependencies.addMisses(earlier, laterStep, Edge.rw | basis, earlierStep);
    };
    for (const version of versions) {
      const write = history.write.at(version);
      const read = readBefore(history, write);
      if (read !== NONE) precede(read, write, 0, Edge.ww);
    }
    const assuming =
      (basis: number): Precede =>
      (earlier, later) =>
        precede(earlier, later, basis, Edge.ww);
    if (keyOrder >= Order.process) orderByProcess(history, steps, assuming(Edge.sequentialKey));
    if (keyOrder >= Order.realtime) orderByRealTime(history, steps, assuming(Edge.linearizableKey));
    orderByAtomicity(history, key, steps, precede);
    if (order >= Order.process) orderByProcess(history, steps, precede);
    if (order >= Order.realtime) orderByRealTime(history, steps, precede);
  }
}

/** The writes of these versions, and the reads of them by others, in order of invocation. */
function stepsOn(history: Transactions, versions: number[]): number[] {
  const steps: number[] = [];
  for (const version of versions) {
    steps.push(history.write.at(version));
    for (let read = history.firstRead.at(version); read !== NONE; read = history.nextRead.at(read)) {
      if (history.owner.at(read) !== history.writerOf(version)) steps.push(read);
    }
  }
  history.budget.spend(steps.length);
  return steps.sort((a, b) => invokedAt(history, a) - invokedAt(history, b) || a - b);
}

/** The last read of the key before the transaction first wrote to it. */
function readBefore(history: Transactions, write: number): number {
  let firstWrite = write;
  for (let step = write; step !== NONE; step = history.previousOnKey.at(step)) {
    if (history.isWrite(step)) firstWrite = step;
  }
  return history.previousOnKey.at(firstWrite);
}

/** A reader that sees one write of a transaction sees each of its others too, or something newer. */
function orderByAtomicity(history: Transactions, key: Key, steps: number[], precede: Precede): void {
  const writes = new Map(steps.filter((step) => history.isWrite(step)).map((step) => [history.owner.at(step), step]));
  for (const read of steps) {
    if (history.isWrite(read)) continue;
    const reader = history.owner.at(read);
    for (let other = history.firstStep.at(reader); other < history.firstStep.at(reader + 1); other++) {
      history.budget.spend();
      const version = history.version.at(other);
      const source = history.writerOf(version);
      const write = source === reader || history.keyOf(version) === key ? undefined : writes.get(source);
      if (write !== undefined) precede(write, read, 0);
    }
  }
}

/** A process never goes back to an older version. */
function orderByProcess(history: Transactions, steps: number[], precede: Precede): void {
  const lastSteps = new Map<unknown, number>();
  for (const step of steps) {
    const process = history.processes[history.owner.at(step)];
    const last = lastSteps.get(process);
    if (last !== undefined && completedAt(history, last) < invokedAt(history, step)) precede(last, step, Edge.process);
    if (completedAt(history, step) < Infinity) lastSteps.set(process, step);
  }
}

/** Nobody goes back to a version older than one that a completed transaction has read or written. */
function orderByRealTime(history: Transactions, steps: number[], precede: Precede): void {
  const firstDone = new Map<number, number>();
  const lastBegun = new Map<number, number>();
  for (const step of steps) {
    const version = history.version.at(step);
    const first = firstDone.get(version);
    if (first === undefined || completedAt(history, step) < completedAt(history, first)) firstDone.set(version, step);
    lastBegun.set(version, step);
  }
  const laterSteps = steps.filter((step) => lastBegun.get(history.version.at(step)) === step);
  const beginnings = laterSteps.map((step) => invokedAt(history, step));
  for (const [version, earlier] of firstDone) {
    const done = completedAt(history, earlier);
    // What begins after one of this version's successors is done follows from that successor.
    let horizon = Infinity;
    for (let index = countBelow(beginnings, done); (beginnings[index] ?? Infinity) < horizon; index++) {
      const later = laterSteps[index] as number;
      if (history.version.at(later) === version || beginnings[index] === done) continue;
      precede(earlier, later, Edge.realtime);
      horizon = Math.min(horizon, completedAt(history, firstDone.get(history.version.at(later)) as number) + 1);
    }
  }
}

function invokedAt(history: Transactions, step: number): number {
  return history.invoked[history.owner.at(step)] as number;
}

/** An indeterminate transaction may take effect at any later time. */
function completedAt(history: Transactions, step: number): number {
  const transaction = history.owner.at(step);
  return history.types[transaction] === 'ok' ? (history.completed[transaction] as number) : Infinity;
}
