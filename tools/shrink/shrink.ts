import { hash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Fault } from '../../harness/nemesis.js';
import { distinct } from '../../history/collections.js';
import { NANOSECONDS_PER_MS } from '../../history/event.js';
import type { FaultCall, History } from '../../history/history.js';
import { notesOf } from '../../history/history.js';
import { InputError } from '../../history/input-error.js';
import type { ScheduledFault, ScheduledOperation } from '../../history/plan.js';
import type { Anomaly, Result } from '../../history/result.js';
import { errorLineOf, signatureOf } from '../../results/signature.js';
import { judgeStored } from '../../runs/check-run.js';
import { findNemeses, ownOr } from '../../runs/context.js';
import type { TestOptions } from '../../runs/plan.js';
import { plan, settle } from '../../runs/plan.js';
import { readTestPlan, replayOptions } from '../../runs/replay.js';
import type { FinishedRun } from '../../runs/run.js';
import { rehearse, runTest } from '../../runs/run.js';
import { repeatUntil } from '../repeat.js';
import { type Candidate, describeSize, faultsIn, optionsWith, type Size, sizeOf } from './candidate.js';
import type { Search } from './reductions.js';
import { reduce } from './reductions.js';

/** Code of your own must be given again: a workload, nemeses, checkers, a target, a program. The store is by default that of the run. */
export interface ShrinkOptions
  extends Pick<
    TestOptions,
    'system' | 'workload' | 'nemeses' | 'checkers' | 'store' | 'signal' | 'target' | 'exec' | 'jvmArgs'
  > {
  /** The type of finding to keep; by default that of the run's first. */
  anomaly?: string;
  /** By default 10 minutes. */
  timeLimitMs?: number;
  onStatus?(text: string): void;
}

export interface Shrinking {
  anomaly: string;
  /** The smallest run that showed it; undefined if no replay did. */
  run?: FinishedRun;
  from: Size;
  to: Size;
  /** How many runs were made in all. */
  trials: number;
  /** Whether it ended because nothing more could be taken out, and not because time was up. */
  isFinished: boolean;
  /** On real servers: how often fresh replays of the smallest schedule showed it. */
  hitRate?: { hits: number; runs: number };
}

const DEFAULT_TIME_LIMIT_MS = 600_000;
/** On real servers, the rest of the time goes to the hit rate. */
const SEARCH_SHARE = 0.7;
const MOST_MEASURING_RUNS = 10;
/** A candidate is taken if it hits this often before it has missed this often. */
const REAL_TRIES = 2;
/** Taking one thing out can change which node a client picks, and so look needed. Other seeds get around that. */
const SEEDS_AT_THE_END = 4;
const SEEDS_AFRESH = 24;

/** Unwinds the search. */
class TimeIsUp extends Error {}

class Shrinker {
  best: Candidate;
  trials = 0;
  /** On real servers, the last run that showed the anomaly. */
  private kept: FinishedRun | undefined;

  constructor(
    private readonly test: TestOptions,
    private readonly finding: Anomaly,
    private readonly suspects: Search['suspects'],
    private readonly options: ShrinkOptions,
    original: Candidate,
  ) {
    this.best = original;
  }

  /** Every trial is exact, so the smallest candidate is simply made once more, on disk. */
  async inSimulation(limitMs: number): Promise<Omit<Shrinking, 'anomaly' | 'to' | 'trials'>> {
    const signal = this.deadline(limitMs);
    const operations: ScheduledOperation[] = [];
    const { history, result } = await rehearse(plan(settle(this.test)), {
      ...this.test,
      observer: { onOperation: (each) => operations.push(each) },
    });
    this.trials++;
    this.best = { ...this.best, faults: faultsIn(history), operations };
    const from = sizeOf(this.best);
    if (!this.showsIn(result)) return { from, isFinished: true };

    const showsWith = (seeds: number) => async (candidate: Candidate, afresh: boolean) => {
      const tries = afresh ? seeds * SEEDS_AFRESH : seeds;
      const more = await firstHit(tries, async (more) => {
        const test = { ...this.begin({ ...candidate, seed: candidate.seed + more }, signal), signal };
        return this.showsIn((await rehearse(plan(settle(test)), test)).result) && !signal.aborted;
      });
      return more < 0 ? undefined : { ...candidate, seed: candidate.seed + more };
    };
    const isFinished = await withinTime(async () => {
      for (const seeds of [1, SEEDS_AT_THE_END]) await this.search(showsWith(seeds));
    });
    return { from, isFinished, run: await runTest(optionsWith(this.test, this.best)) };
  }

  /** A hit proves that a candidate fails, and a miss proves nothing, so each gets several tries. */
  async onRealServers(limitMs: number): Promise<Omit<Shrinking, 'anomaly' | 'to' | 'trials'>> {
    const from = sizeOf(this.best);
    const searching = this.deadline(SEARCH_SHARE * limitMs);
    const measuring = this.deadline(limitMs);
    const isFinished = await withinTime(async () => {
      // The stored run is a hit already, so no time goes to making it again.
      await this.search(async (candidate) => {
        // One lucky hit would trade a schedule that fails often for one that seldom does.
        let hits = 0;
        const attempt = async (round: number): Promise<void> => {
          const wouldSettle = hits === REAL_TRIES - 1;
          if (await this.replay({ ...candidate, seed: candidate.seed + round }, searching, wouldSettle)) hits++;
        };
        await repeatUntil(({ length }) => Math.max(hits, length - hits) === REAL_TRIES, attempt);
        return hits === REAL_TRIES ? candidate : undefined;
      });
    });
    // The runs of the search were picked for being hits, so they say nothing of the rate.
    const hitRate = { hits: 0, runs: 0 };
    const measure = async (): Promise<void> => {
      if (await this.replay(this.best, measuring)) hitRate.hits++;
      this.options.onStatus?.(`Measuring: ${++hitRate.runs} replayed, ${hitRate.hits} hit`);
    };
    await repeatUntil(({ length }) => length === MOST_MEASURING_RUNS, measure, measuring);
    return { from, isFinished, run: this.kept, hitRate };
  }

  /** `confirm` gives the candidate as it failed, if it did. */
  private search(confirm: (candidate: Candidate, afresh: boolean) => Promise<Candidate | undefined>): Promise<void> {
    const passed = new Set<string>();
    const search = {
      best: this.best,
      suspects: this.suspects,
      simplify: ({ nemesis, fault }: ScheduledFault) =>
        findNemeses([ownOr(nemesis, this.test.nemeses)])[0]?.simplify?.(fault as Fault) ?? [],
      attempt: async (change: Partial<Candidate>, afresh = false): Promise<boolean> => {
        const candidate = { ...this.best, ...change };
        const key = hash('sha1', JSON.stringify(candidate));
        const failing = passed.has(key) ? undefined : await confirm(candidate, afresh);
        if (!failing) passed.add(key);
        else {
          search.best = this.best = failing;
          this.options.onStatus?.(`${this.finding.type} with ${describeSize(sizeOf(failing))}`);
        }
        return failing !== undefined;
      },
    };
    return reduce(search);
  }

  /** Of the runs that this makes, only the last hit that `mayBeKept` stays in the store. */
  private async replay(candidate: Candidate, signal: AbortSignal, mayBeKept = true): Promise<boolean> {
    const run = await runTest({ ...this.begin(candidate, signal), signal }).catch((error) => {
      throw signal.aborted ? new TimeIsUp() : error;
    });
    const shows = this.showsIn(run.result) && !signal.aborted;
    const isKept = shows && mayBeKept;
    const discarded = isKept ? this.kept : run;
    if (discarded) rmSync(discarded.folder, { recursive: true, force: true });
    if (isKept) this.kept = run;
    if (signal.aborted) throw new TimeIsUp();
    if (!shows) this.options.onStatus?.(`a miss with ${describeSize(sizeOf(candidate))}`);
    return shows;
  }

  private begin(candidate: Candidate, signal: AbortSignal): TestOptions {
    if (signal.aborted) throw new TimeIsUp();
    this.trials++;
    return optionsWith(this.test, candidate);
  }

  private showsIn({ anomalies }: Result): boolean {
    // The same type of finding may come of another bug. A planted defect has no name, and its type must do.
    const { type, known } = this.finding;
    const causeOf = (finding: Anomaly): string | undefined =>
      known ? (finding.known ?? undefined) : finding.known || signatureOf({ type, errorLine: errorLineOf(finding) });
    return anomalies.some((finding) => finding.type === type && causeOf(finding) === causeOf(this.finding));
  }

  private deadline(ms: number): AbortSignal {
    const controller = new AbortController();
    const { signal } = this.options;
    setTimeout(() => controller.abort(), ms).unref();
    return AbortSignal.any([controller.signal, ...(signal ? [signal] : [])]);
  }
}

/** The number of the first try that hits, or -1. */
async function firstHit(tries: number, hits: (round: number) => Promise<boolean>): Promise<number> {
  return (await repeatUntil((made: boolean[]) => made.length >= tries || made.at(-1) === true, hits)).indexOf(true);
}

async function withinTime(work: () => Promise<void>): Promise<boolean> {
  try {
    await work();
    return true;
  } catch (error) {
    if (error instanceof TimeIsUp) return false;
    throw error;
  }
}

function chooseFinding(folder: string, { verdict, anomalies }: Result, wanted: string | undefined): Anomaly {
  if (anomalies.length === 0)
    throw new InputError(`${folder} is ${verdict}, so it has no failure to shrink.`, 'Give an invalid run.');
  const finding = anomalies.find(({ type }) => type === (wanted ?? type));
  if (finding) return finding;
  const types = distinct(anomalies.map(({ type }) => type));
  throw new InputError(`${folder} has no anomaly ${JSON.stringify(wanted)}.`, `Choose from: ${types.join(', ')}.`);
}

const MOST_SUSPECTS = 3;

/** The faults that landed before the harm was first seen, the latest first. A node that is down shows it at once. */
function suspectsIn(history: History, { events, nodes = [], evidence }: Anomaly): Search['suspects'] {
  const exit =
    evidence?.kind === 'log' &&
    notesOf(history, 'node').find(({ value }) => value.state === 'exited' && nodes.includes(value.node));
  const seenAt = exit ? exit.index : Math.max(...events);
  return faultsIn(history)
    .map((scheduled, at) => ({ ...scheduled, call: history.faults[at] as FaultCall }))
    .filter(({ call }) => call.landed && call.invoked < seenAt)
    .map(({ call, ...scheduled }) => ({
      ...scheduled,
      tookMs: (call.completedAt - call.invokedAt) / NANOSECONDS_PER_MS,
    }))
    .reverse()
    .slice(0, MOST_SUSPECTS);
}

/** Takes faults, clients, operations and time out of a stored test while its anomaly shows, and stores the smallest. */
export async function shrink(folder: string, options: ShrinkOptions = {}): Promise<Shrinking> {
  const plan = readTestPlan(folder);

  const { system, workload, checkers, target, exec, jvmArgs, timeLimitMs = DEFAULT_TIME_LIMIT_MS } = options;
  const { store = dirname(resolve(folder)) } = options;
  const test = replayOptions(plan, { system, workload, checkers, store, target, exec, jvmArgs });
  test.nemeses = test.nemeses?.map((name) => ownOr(name as string, options.nemeses));
  const { history, result } = await judgeStored(folder, test);
  const finding = chooseFinding(folder, result, options.anomaly);
  const faults = faultsIn(history);
  // The load runs on for a nemesis that has not landed.
  const lateEnds = faults
    .filter(({ atMs }) => atMs >= plan.drive.timeLimitMs)
    .map(({ atMs, fault }) => atMs + (fault as Fault).durationMs + 1);
  const { concurrency, rate, schedule } = plan.drive;
  const shrinker = new Shrinker(test, finding, suspectsIn(history, finding), options, {
    seed: plan.seed,
    faults,
    operations: schedule?.operations,
    concurrency,
    rate,
    timeLimitMs: Math.ceil(Math.max(plan.drive.timeLimitMs, ...lateEnds)),
  });
  const limitMs = Math.min(timeLimitMs, 2 ** 31 - 1);
  const outcome = await (plan.runtime === 'simulation'
    ? shrinker.inSimulation(limitMs)
    : shrinker.onRealServers(limitMs));
  return { anomaly: finding.type, ...outcome, to: sizeOf(shrinker.best), trials: shrinker.trials };
}
