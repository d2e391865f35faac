// The ways to make a failing test smaller. None knows what a failure is, or where a test runs.
import type { Fault } from '../../harness/nemesis.js';
import type { ScheduledOperation } from '../../harness/runner/load.js';
import type { Operation } from '../../harness/workload.js';
import type { Candidate } from './candidate.js';

export interface Search {
  /** The smallest so far. */
  readonly best: Candidate;
  /** Tries `best` with this change, and keeps the change if the test still fails. */
  attempt(change: Partial<Candidate>): Promise<boolean>;
}

/** Time is not worth a run to cut finer than this. */
const GRAIN_MS = 500;
/** Any fewer, and a run has next to no operations. */
const LEAST_RATE = 10;
/** Where a run with no limit on its rate gets one. */
const FIRST_RATE = 1000;

/** Delta debugging: drops all the items, then each half, each quarter and so on, down to single ones. */
async function thinOut<T>(items: readonly T[], failsWith: (rest: T[]) => Promise<boolean>): Promise<void> {
  let kept = items;
  for (let size = kept.length; size > 0; size = size === 1 ? 0 : Math.ceil(Math.min(size, kept.length) / 2)) {
    // From the end, since what comes late changes least of the rest.
    for (let end = kept.length; end > 0; end -= size) {
      const rest = [...kept.slice(0, Math.max(0, end - size)), ...kept.slice(end)];
      if (await failsWith(rest)) kept = rest;
    }
  }
}

async function endEarlier(search: Search): Promise<void> {
  // Generated load means real servers, where each run is dear.
  const grainMs = (): number => Math.max(GRAIN_MS, search.best.operations ? 0 : search.best.timeLimitMs / 4);
  for (let tooShort = 0; search.best.timeLimitMs - tooShort > grainMs(); ) {
    const { faults, operations } = search.best;
    const timeLimitMs = Math.round((tooShort + search.best.timeLimitMs) / 2);
    const isInTime = ({ atMs }: { atMs: number }): boolean => atMs < timeLimitMs;
    const change = { timeLimitMs, faults: faults.filter(isInTime), operations: operations?.filter(isInTime) };
    if (!(await search.attempt(change))) tooShort = timeLimitMs;
  }
}

function dropFaults(search: Search): Promise<void> {
  return thinOut(search.best.faults, (faults) => search.attempt({ faults }));
}

async function dropClients(search: Search): Promise<void> {
  const { operations } = search.best;
  if (!operations) {
    while (search.best.concurrency > 1 && (await search.attempt({ concurrency: search.best.concurrency >> 1 })));
    return;
  }
  // Clients that do the same kind of work are needed together or not at all, so they are put side by side.
  const kindOf = ({ operation }: ScheduledOperation): string => (operation as Operation).f;
  const byKind = operations.toSorted((a, b) => Number(kindOf(a) > kindOf(b)) - Number(kindOf(a) < kindOf(b)));
  await thinOut([...new Set(byKind.map(({ worker }) => worker))], (workers) =>
    search.attempt({ operations: operations.filter(({ worker }) => workers.includes(worker)) }),
  );
}

async function dropOperations(search: Search): Promise<void> {
  const { operations } = search.best;
  if (operations) return thinOut(operations, (rest) => search.attempt({ operations: rest }));
  const halved = (): number => search.best.rate >> 1 || FIRST_RATE;
  while (search.best.rate !== 1 && halved() >= LEAST_RATE && (await search.attempt({ rate: halved() })));
}

/** Takes out stretches in which no fault is in force and nothing is listed to begin, or else half of each. */
async function closeGaps(search: Search): Promise<void> {
  const { faults, operations = [] } = search.best;
  const spans = [
    ...faults.map(({ atMs, fault }) => ({ from: atMs, to: atMs + (fault as Fault).durationMs })),
    ...operations.map(({ atMs }) => ({ from: atMs, to: atMs })),
  ].sort((a, b) => a.from - b.from);
  const gaps: { from: number; ms: number }[] = [];
  let busyUntil = 0;
  for (const { from, to } of spans) {
    gaps.push({ from: busyUntil, ms: Math.floor(from - busyUntil - GRAIN_MS) });
    busyUntil = Math.max(busyUntil, to);
  }
  // The latest first, so that the others stay where they were measured.
  for (const gap of gaps.reverse()) {
    for (const ms of [gap.ms, gap.ms >> 1].filter((length) => length >= GRAIN_MS)) {
      const { best } = search;
      const moved = <T extends { atMs: number }>(item: T): T =>
        item.atMs > gap.from ? { ...item, atMs: Number((item.atMs - ms).toFixed(3)) } : item;
      const schedule = { faults: best.faults.map(moved), operations: best.operations?.map(moved) };
      if (await search.attempt({ ...schedule, timeLimitMs: best.timeLimitMs - ms })) break;
    }
  }
}

/** Applies every reduction, again and again, until none of them gains anything. */
export async function reduce(search: Search): Promise<void> {
  // A listed client goes cheaply and makes every later run cheaper. Generated load is what makes a fault bite.
  const reductions = search.best.operations
    ? [endEarlier, dropClients, dropFaults, dropOperations, closeGaps]
    : [endEarlier, dropFaults, closeGaps, dropClients, dropOperations];
  for (let turn = 0, fruitless = 0; fruitless < reductions.length; turn++) {
    const before = search.best;
    await reductions[turn % reductions.length]?.(search);
    fruitless = search.best === before ? fruitless + 1 : 0;
  }
}
