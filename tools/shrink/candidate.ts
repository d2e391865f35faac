import type { Operation } from '../../harness/workload.js';
import { NANOSECONDS_PER_MS } from '../../history/event.js';
import { duration, plural } from '../../history/format.js';
import { type History, notesOf } from '../../history/history.js';
import type { Plan, ScheduledFault, ScheduledOperation } from '../../history/plan.js';
import { ownOr } from '../../runs/context.js';
import type { TestOptions } from '../../runs/plan.js';

/** The part of a test that shrinking edits. */
export interface Candidate {
  seed: number;
  faults: ScheduledFault[];
  /** Without a list, they are generated from the seed, at the concurrency and the rate. */
  operations?: ScheduledOperation[];
  concurrency: number;
  rate: number;
  timeLimitMs: number;
}

export interface Size {
  faults: number;
  clients: number;
  /** Only where they are listed. */
  operations?: number;
  rate?: number;
  timeLimitMs: number;
}

export function sizeOf({ faults, operations, concurrency, rate, timeLimitMs }: Candidate): Size {
  const load = operations
    ? { clients: new Set(operations.map(({ worker }) => worker)).size, operations: operations.length }
    : { clients: concurrency, rate };
  return { faults: faults.length, ...load, timeLimitMs };
}

export function describeSize({ faults, clients, operations, rate, timeLimitMs }: Size): string {
  const generated = rate ? `${plural(rate, 'operation')} a second` : 'unlimited operations';
  const load = operations === undefined ? generated : plural(operations, 'operation');
  return `${plural(faults, 'fault')}, ${plural(clients, 'client')} and ${load} in ${duration(timeLimitMs)}`;
}

/** The faults that a run really began, when it began them. */
export function faultsIn(history: History): ScheduledFault[] {
  const loadAt = notesOf(history, 'phase').find(({ value }) => value.name === 'load')?.time ?? 0;
  return history.faults.map(({ invokedAt, f, value }) => ({
    atMs: (invokedAt - loadAt) / NANOSECONDS_PER_MS,
    nemesis: f,
    fault: value,
  }));
}

/** The test's options with the candidate in them. A nemesis with no fault left is no longer part of it. */
export function optionsWith(test: TestOptions, { faults, operations, ...load }: Candidate): TestOptions {
  const nemeses = [...new Set(faults.map(({ nemesis }) => nemesis))].map((name) => ownOr(name, test.nemeses));
  return { ...test, ...load, nemeses, schedule: { faults, operations } };
}

const MOST_STEPS_SHOWN = 40;

/** A line for each fault and listed operation of a plan, in the order of time. */
export function describeSchedule({ drive }: Plan): string[] {
  const { faults = [], operations = [] } = (drive.kind === 'test' && drive.schedule) || {};
  const shown = faults.length + operations.length > MOST_STEPS_SHOWN ? [] : operations;
  return [
    ...faults.map(({ atMs, nemesis, fault }) => ({ atMs, text: `${nemesis} ${JSON.stringify(fault)}` })),
    ...shown.map(({ atMs, worker, operation }) => ({ atMs, text: `client ${worker}: ${(operation as Operation).f}` })),
  ]
    .sort((a, b) => a.atMs - b.atMs)
    .map(({ atMs, text }) => `${(atMs / 1000).toFixed(3).padStart(9)} s  ${text}`);
}
