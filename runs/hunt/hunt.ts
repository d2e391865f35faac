import { availableParallelism } from 'node:os';
import { Random } from '../../harness/random.js';
import { settingsOf, timingOf } from '../../harness/settings.js';
import { NANOSECONDS_PER_MS } from '../../history/event.js';
import type { Anomaly, Verdict } from '../../history/result.js';
import { errorLineOf, likenessOf } from '../../results/likeness.js';
import { readConfigFile } from '../config-file.js';
import type { FinishedRun } from '../execute.js';
import { freshSeed, type RunOptions } from '../prepare.js';
import { runTest } from '../run.js';
import { freshRound, type PlayedRound, type Round, variationOf } from './rounds.js';
import { StateSequences } from './states.js';
import { verdictOfRounds } from './verdict.js';

export interface HuntOptions extends Omit<RunOptions, 'observer'> {
  /** No round begins that would, like the last, end after this. By default 10 minutes. */
  timeLimitMs?: number;
  /** How many rounds run at once. By default one for each core, up to 4. */
  jobs?: number;
  /** Hears of slow work, such as fetching jars. */
  onStatus?(text: string): void;
  /** `news` are the kinds of finding that this round is the first to show. */
  onRound?(run: FinishedRun, news: Quarry[]): void;
}

/** Like findings. */
export interface Quarry {
  first: Anomaly;
  /** When the first of the rounds ended, since the hunt began. */
  foundAfterMs: number;
  runs: FinishedRun[];
}

export interface HuntResult {
  /** Invalid if any round is. Otherwise valid if most rounds are, since a round of harsh faults may prove little. */
  verdict: Verdict;
  runs: FinishedRun[];
  /** The rarest first. */
  quarries: Quarry[];
  /** How many distinct sequences of protocol states the nodes went through. */
  sequences: number;
}

const RATE = 100;
const VARIATION_CHANCE = 0.25;

/** Equal for findings that are likely to be one bug. A server's own reason for exiting says more than the theme does. */
export function kindOf(finding: Anomaly, theme: Round['theme']): string {
  return likenessOf(finding) + (errorLineOf(finding) ? '' : theme);
}

class Hunt {
  readonly runs: FinishedRun[] = [];
  readonly quarries = new Map<string, Quarry>();
  readonly sequences = new Set<string>();
  /** Rounds worth varying, each with how many sequences it was the first to reach. */
  private readonly promising: { round: PlayedRound; novelty: number }[] = [];
  private readonly startedAt = performance.now();
  private freshRounds = 0;

  constructor(
    private readonly options: HuntOptions,
    private readonly random: Random,
  ) {}

  async work(signal: AbortSignal): Promise<void> {
    const { timeLimitMs = 600_000 } = this.options;
    let lastRoundMs = 0;
    do {
      const before = this.elapsedMs();
      await this.play(this.nextRound(), signal);
      lastRoundMs = this.elapsedMs() - before;
    } while (!signal.aborted && this.elapsedMs() + lastRoundMs < timeLimitMs);
  }

  private elapsedMs(): number {
    return performance.now() - this.startedAt;
  }

  private nextRound(): Round {
    const { random } = this;
    const [best] = this.promising.sort((a, b) => b.novelty - a.novelty);
    if (!best || !random.chance(VARIATION_CHANCE)) return freshRound(random, this.freshRounds++);
    // So that one early round, to which everything was new, does not keep the lead.
    best.novelty /= 3;
    return variationOf(best.round, random);
  }

  private async play(round: Round, signal: AbortSignal): Promise<void> {
    const { options } = this;
    const { theme, ticks, ...test } = round;
    const { config } = readConfigFile(options, { isForScenario: false });
    // A user's own file is what they want tested, so it is not varied.
    const settings = { ...(config ? {} : round.settings), ...options.settings };
    const states = new StateSequences();
    const faults: PlayedRound['faults'] = [];
    let timing: PlayedRound['timing'] | undefined;
    let loadAt = 0;
    const run = await runTest({
      ...options,
      ...test,
      timeLimitMs: ticks * timingOf(settingsOf({ config, settings })).tickMs,
      rate: RATE,
      settings,
      signal,
      observer: {
        onStatus: (text) => this.runs.length === 0 && options.onStatus?.(text),
        onEvent(event) {
          states.observe(event);
          if (event.kind === 'note' && event.f === 'start') timing = event.value.timing;
          else if (event.kind === 'note' && event.f === 'phase' && event.value.name === 'load') loadAt = event.time;
          else if (event.kind === 'fault' && event.type === 'invoke') {
            faults.push({
              atMs: Math.round((event.time - loadAt) / NANOSECONDS_PER_MS),
              nemesis: event.f,
              fault: event.value,
            });
          }
        },
      },
    });
    this.runs.push(run);
    const news = this.group(run, theme);
    const known = this.sequences.size;
    for (const sequence of states.seen) this.sequences.add(sequence);
    // Varying a round that met a bug would mostly meet that bug again.
    if (timing && run.result.anomalies.length === 0 && this.sequences.size > known) {
      this.promising.push({ round: { ...round, faults, timing }, novelty: this.sequences.size - known });
    }
    options.onRound?.(run, news);
  }

  private group(run: FinishedRun, theme: Round['theme']): Quarry[] {
    const news: Quarry[] = [];
    const { anomalies } = run.result;
    // Later findings of a type mostly follow from the first, in other words.
    for (const first of anomalies.filter((one) => anomalies.find(({ type }) => type === one.type) === one)) {
      const likeness = kindOf(first, theme);
      const quarry = this.quarries.get(likeness) ?? { first, foundAfterMs: this.elapsedMs(), runs: [] };
      if (quarry.runs.length === 0) news.push(quarry);
      quarry.runs.push(run);
      this.quarries.set(likeness, quarry);
    }
    return news;
  }
}

/** Runs short rounds of varied faults until the time is up. Each round is stored and judged as any test is. */
export async function hunt(options: HuntOptions = {}): Promise<HuntResult> {
  const { seed = freshSeed(), jobs = Math.min(4, availableParallelism()) } = options;
  const state = new Hunt(options, new Random(seed));
  const failure = new AbortController();
  const signal = AbortSignal.any([failure.signal, ...(options.signal ? [options.signal] : [])]);
  // When one round cannot be made, the others still stop their servers first.
  await Promise.all(Array.from({ length: jobs }, () => state.work(signal).catch((error) => failure.abort(error))));
  if (failure.signal.aborted && !options.signal?.aborted) throw failure.signal.reason;

  const { runs, sequences } = state;
  const quarries = [...state.quarries.values()].sort((a, b) => a.runs.length - b.runs.length);
  const verdict = verdictOfRounds(runs.map(({ result }) => result.verdict));
  return { verdict, runs, quarries, sequences: sequences.size };
}
