// The ways to make a failing test smaller. None knows what a failure is, or where a test runs.

import type { Fault } from '../../harness/nemesis.js';
import type { Operation } from '../../harness/workload.js';
import type { ScheduledFault, ScheduledOperation } from '../../history/plan.js';
import type { Candidate } from './candidate.js';

export interface Search {
  /** The smallest so far. */
  readonly best: Candidate;
  /** Variants of a fault that each do one thing less. */
  simplify?(fault: ScheduledFault): unknown[];
  /** The faults that most likely caused the finding, each with how long it really lasted. */
  suspects?: (ScheduledFault & { tookMs: number })[];
  /** Tries `best` with this change, and keeps the change if the test still fails. `afresh` asks for many seeds. */
  attempt(change: Partial<Candidate>, afresh?: boolean): Promise<boolean>;
}

/** Time is not worth a run to cut finer than this. */
const GRAIN_MS = 500;
/** Long lists are cut coarsely first: a fault or a client that goes meanwhile saves many runs on single operations. */
const PIECES = [8, 32, Infinity];
/** For clients to connect before a fault. */
const LEAD_IN_MS = 1000;
/** Any fewer, and a run has next to no operations. */
const LEAST_RATE = 10;
/** Where a run with no limit on its rate gets one. */
const FIRST_RATE = 1000;

/** Delta debugging: drops all the items, then each half, each quarter and so on, down to single ones or `mostPieces`. */
async function thinOut<T>(
  items: readonly T[],
  failsWith: (rest: T[]) => Promise<boolean>,
  mostPieces = Infinity,
): Promise<void> {
  let kept = items;
  for (let size = kept.length; size > 0; size = size === 1 ? 0 : Math.ceil(Math.min(size, kept.length) / 2)) {
    if (kept.length > size * mostPieces) return;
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

/** A real run is dear, and most findings need one fault alone. So the likeliest are tried first, each as a test of its own. */
async function isolateFault(search: Search): Promise<void> {
  for (const { tookMs, nemesis, fault } of search.best.faults.length > 1 ? (search.suspects ?? []) : []) {
    const change = {
      faults: [{ atMs: LEAD_IN_MS, nemesis, fault }],
      timeLimitMs: Math.ceil(LEAD_IN_MS + tookMs + GRAIN_MS),
    };
    if (await search.attempt(change)) return;
  }
}

async function simplifyFaults(search: Search): Promise<void> {
  for (let place = 0; place < search.best.faults.length; place++) {
    const { faults } = search.best;
    const entry = faults[place] as ScheduledFault;
    for (const fault of search.simplify?.(entry) ?? []) {
      if (await search.attempt({ faults: faults.with(place, { ...entry, fault }) })) return simplifyFaults(search);
    }
  }
}

async function dropClients(search: Search, mostPieces: number): Promise<void> {
  const { operations } = search.best;
  if (!operations) {
    while (search.best.concurrency > 1 && (await search.attempt({ concurrency: search.best.concurrency >> 1 })));
    return;
  }
  // Clients that do the same kind of work are needed together or not at all, so they are put side by side.
  const kindOf = ({ operation }: ScheduledOperation): string => (operation as Operation).f;
  const byKind = operations.toSorted((a, b) => Number(kindOf(a) > kindOf(b)) - Number(kindOf(a) < kindOf(b)));
  await thinOut(
    [...new Set(byKind.map(({ worker }) => worker))],
    (workers) => search.attempt({ operations: operations.filter(({ worker }) => workers.includes(worker)) }),
    mostPieces,
  );
}

async function dropOperations(search: Search, mostPieces: number): Promise<void> {
  const { operations } = search.best;
  if (operations) return thinOut(operations, (rest) => search.attempt({ operations: rest }), mostPieces);
  const halved = (): number => search.best.rate >> 1 || FIRST_RATE;
  while (search.best.rate !== 1 && halved() >= LEAST_RATE && (await search.attempt({ rate: halved() })));
}

/** Cuts the `ms` after `from` out of a test, with all that begins in them. */
function withoutStretch({ faults, operations, timeLimitMs }: Candidate, from: number, ms: number): Partial<Candidate> {
  const cut = <T extends { atMs: number }>(item: T): T[] => {
    if (item.atMs <= from) return [item];
    return item.atMs < from + ms ? [] : [{ ...item, atMs: Number((item.atMs - ms).toFixed(3)) }];
  };
  return { faults: faults.flatMap(cut), operations: operations?.flatMap(cut), timeLimitMs: timeLimitMs - ms };
}

/**
 * A narrow race is lost with any change to what comes before it, so that everything looks needed. Its last fault or two
 * are a short test of their own, though, in which the race can be looked for again.
 */
async function startLater(search: Search): Promise<void> {
  for (const { atMs } of search.best.faults.slice(1).slice(-2).reverse()) {
    const ms = Math.floor(atMs - LEAD_IN_MS);
    if (ms > 0 && (await search.attempt(withoutStretch(search.best, -1, ms), true))) return;
  }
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
      if (await search.attempt(withoutStretch(search.best, gap.from, ms))) break;
    }
  }
}

/** Applies every reduction, again and again, until none of them gains anything. */
export async function reduce(search: Search): Promise<void> {
  // A listed client goes cheaply and makes every later run cheaper. Generated load is what makes a fault bite.
  const reductions: ((search: Search, mostPieces: number) => Promise<void>)[] = search.best.operations
    ? [endEarlier, dropClients, dropFaults, startLater, simplifyFaults, dropOperations, closeGaps]
    : [dropFaults, simplifyFaults, endEarlier, closeGaps, dropClients, dropOperations];
  if (!search.best.operations) await isolateFault(search);
  for (const mostPieces of PIECES) {
    for (let turn = 0, fruitless = 0; fruitless < reductions.length; turn++) {
      const before = search.best;
      await reductions[turn % reductions.length]?.(search, mostPieces);
      fruitless = search.best === before ? fruitless + 1 : 0;
    }
  }
}
