import { availableParallelism } from 'node:os';
import { Random } from '../../harness/random.js';
import { NANOSECONDS_PER_MS } from '../../history/event.js';
import type { Anomaly, Verdict } from '../../history/result.js';
import { errorLineOf, signatureOf, traitsOf } from '../../results/signature.js';
import type { RunOptions } from '../../runs/plan.js';
import { freshSeed } from '../../runs/plan.js';
import type { FinishedRun } from '../../runs/run.js';
import { runTest } from '../../runs/run.js';
import { settingsOf, timingOf } from '../../systems/zookeeper/settings.js';
import { readConfigFile } from '../../systems/zookeeper/targets/config-file.js';
import { repeatUntil, verdictOfRounds } from '../repeat.js';
import { freshRound, type PlayedRound, type Round, variationOf } from './rounds.js';
import { StateSequences } from './states.js';

export interface HuntOptions extends Omit<RunOptions, 'observer'> {
  /** No round begins that would, like the last, end after this. By default 10 minutes. */
  timeLimitMs?: number;
  /** How many rounds run at once. By default one for each core, up to 4. */
  jobs?: number;
  /** Hears of slow work, such as fetching jars. */
  onStatus?(text: string): void;
  /** `news` are the kinds of finding that this round is the first to show. */
  onRound?(run: FinishedRun, news: FindingGroup[]): void;
}

/** Findings that share a signature, with the rounds that showed one. */
export interface FindingGroup {
  first: Anomaly;
  /** When the first of the rounds ended, since the hunt began. */
  foundAfterMs: number;
  runs: FinishedRun[];
}

export interface HuntResult {
  /** Invalid if any round is. Otherwise valid if most rounds are, since a round of harsh faults may prove little. */
  verdict: Verdict;
  runs: FinishedRun[];
  /** News before known bugs, and the rarest first. */
  groups: FindingGroup[];
  /** How many distinct sequences of protocol states the nodes went through. */
  sequences: number;
}

const RATE = 100;
const VARIATION_CHANCE = 0.25;

/** Findings of one signature are grouped. Where they give no cause, the same symptom under another theme is another bug. */
export function groupKeyOf(finding: Anomaly, theme: Round['theme']): string {
  if (finding.known) return finding.known;
  return signatureOf(traitsOf(finding)) + (errorLineOf(finding) ? '' : theme);
}

class Hunt {
  readonly runs: FinishedRun[] = [];
  readonly groups = new Map<string, FindingGroup>();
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
    const timedRound = async (): Promise<number> => {
      const before = this.elapsedMs();
      await this.play(this.nextRound(), signal);
      return this.elapsedMs() - before;
    };
    await repeatUntil(
      (took) => took.length > 0 && this.elapsedMs() + (took.at(-1) ?? 0) >= timeLimitMs,
      timedRound,
      signal,
    );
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

  private group(run: FinishedRun, theme: Round['theme']): FindingGroup[] {
    const news: FindingGroup[] = [];
    const { anomalies } = run.result;
    // Later findings of a type mostly follow from the first, in other words.
    for (const first of anomalies.filter(
      (one) => anomalies.find(({ type, known }) => type === one.type && known === one.known) === one,
    )) {
      const key = groupKeyOf(first, theme);
      const group = this.groups.get(key) ?? { first, foundAfterMs: this.elapsedMs(), runs: [] };
      if (group.runs.length === 0) news.push(group);
      if (!group.runs.includes(run)) group.runs.push(run);
      this.groups.set(key, group);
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
  const groups = [...state.groups.values()].sort(
    (a, b) => Number(!!a.first.known) - Number(!!b.first.known) || a.runs.length - b.runs.length,
  );
  const verdict = verdictOfRounds(runs.map(({ result }) => result.verdict));
  return { verdict, runs, groups, sequences: sequences.size };
}
