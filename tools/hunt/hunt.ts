import { availableParallelism } from 'node:os';
import { Random } from '../../harness/random.js';
import type { Settings } from '../../harness/target.js';
import type { Capability, Timing } from '../../history/notes.js';
import type { Schedule } from '../../history/plan.js';
import type { Anomaly, Verdict } from '../../history/result.js';
import { protocol } from '../../nemesis/zookeeper/protocol/index.js';
import { errorLineOf, signatureOf, traitsOf } from '../../results/signature.js';
import { findNemeses } from '../../runs/context.js';
import { planFaults } from '../../runs/packages/faults.js';
import type { RunOptions } from '../../runs/plan.js';
import { freshSeed, plan, settle } from '../../runs/plan.js';
import { prepare } from '../../runs/prepare.js';
import type { FinishedRun } from '../../runs/run.js';
import { runTest } from '../../runs/run.js';
import { settingsOf, timingOf } from '../../systems/zookeeper/settings.js';
import { readConfigFile } from '../../systems/zookeeper/targets/config-file.js';
import { keepsUsualContract, propertiesIn } from '../../systems/zookeeper/targets/setting-rules.js';
import { repeatUntil, verdictOfRounds } from '../repeat.js';
import { hazardsOf, KnownCauses } from './known-causes.js';
import { RoundWatch } from './round-watch.js';
import { dealRounds, type Round } from './rounds.js';
import { StateSequences } from './states.js';

export interface HuntOptions extends Omit<RunOptions, 'observer'> {
  /** Rounds are cut to end by then, at the pace of the earlier ones. By default 10 minutes. */
  timeLimitMs?: number;
  /** How many rounds run at once. By default three for every two cores, up to 6. */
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

/** A round of episodes spends much of its time waiting for timeouts and elections. */
const JOBS = { perCore: 1.5, most: 6 };
/** While one round is judged, the clients of the others stand still. `check` can give a stored round more. */
const SEARCH_MS = 5000;
/** A round is cut to the time that is left, but a shorter one could not try every kind of operation. */
const LEAST_TICKS = 75;

/** Findings of one signature are grouped. Where they give no cause, the same symptom under another theme is another bug. */
export function groupKeyOf(finding: Anomaly, theme: Round['theme']): string {
  if (finding.known) return finding.known;
  return signatureOf(traitsOf(finding)) + (errorLineOf(finding) ? '' : theme);
}

/** Rounds of one kind meet the same known bugs. */
const kindOf = ({ theme, workload }: Round): string => `${theme} ${workload}`;

class Hunt {
  readonly runs: FinishedRun[] = [];
  readonly groups = new Map<string, FindingGroup>();
  readonly sequences = new Set<string>();
  private readonly knownCauses = new KnownCauses();
  private readonly startedAt = performance.now();
  private readonly deal: () => Round;

  constructor(
    private readonly options: HuntOptions,
    private readonly random: Random,
    capabilities: readonly Capability[],
  ) {
    const { config } = readConfigFile(options, { isForScenario: false });
    const isUsual = keepsUsualContract({
      ...propertiesIn(options.jvmArgs ?? []),
      ...config?.settings,
      ...options.settings,
    });
    const usable = capabilities.filter((each) => isUsual || each !== 'usual-contract');
    this.deal = dealRounds(random.fork('rounds'), usable);
  }

  async work(signal: AbortSignal): Promise<void> {
    const { timeLimitMs = 600_000 } = this.options;
    /** Over this job's rounds so far, and with all that they took besides their load. */
    const spent = { ms: 0, ticks: 0 };
    const ticksLeft = (): number =>
      (timeLimitMs - this.elapsedMs()) / (spent.ticks > 0 ? spent.ms / spent.ticks : this.timingWith({}).tickMs);
    const timedRound = async (): Promise<void> => {
      const round = this.nextRound();
      const ticks = Math.min(round.ticks, Math.max(LEAST_TICKS, Math.floor(ticksLeft())));
      const before = this.elapsedMs();
      await this.play({ ...round, ticks }, signal);
      spent.ms += this.elapsedMs() - before;
      spent.ticks += ticks;
    };
    await repeatUntil((made) => made.length > 0 && ticksLeft() < LEAST_TICKS, timedRound, signal);
  }

  private elapsedMs(): number {
    return performance.now() - this.startedAt;
  }

  private nextRound(): Round {
    const round = this.deal();
    return this.knownCauses.admits([kindOf(round)], this.random) ? round : this.nextRound();
  }

  /** A user's own file is what they want tested, so it is not varied. */
  private settingsWith(tuning: Settings): Settings {
    return { ...(this.options.config ? {} : tuning), ...this.options.settings };
  }

  private timingWith(tuning: Settings): Timing {
    const { config } = readConfigFile(this.options, { isForScenario: false });
    return timingOf(settingsOf({ config, settings: this.settingsWith(tuning) }));
  }

  /** With nothing to avoid there is none, and the round's seed alone repeats it. */
  private scheduleFor({ seed, nemeses, nodes, observers = 0, settings, ticks }: Round): Schedule | undefined {
    if (this.knownCauses.isEmpty || !nemeses.includes(protocol.name)) return undefined;
    const timing = this.timingWith(settings);
    const faults = planFaults(
      findNemeses(nemeses).map((nemesis) => this.knownCauses.avoidedBy(nemesis)),
      {
        random: new Random(seed),
        timing,
        nodes: Array.from({ length: nodes + observers }, (_, at) => at + 1),
        timeLimitMs: ticks * timing.tickMs,
      },
    );
    return { faults };
  }

  private async play(round: Round, signal: AbortSignal): Promise<void> {
    const { options } = this;
    const { theme, ticks, ...test } = round;
    const { tickMs } = this.timingWith(round.settings);
    const states = new StateSequences();
    const watch = new RoundWatch();
    const run = await runTest({
      ...options,
      ...test,
      timeLimitMs: ticks * tickMs,
      settings: this.settingsWith(round.settings),
      schedule: this.scheduleFor(round),
      enough: watch.spoilt,
      limits: { timeMs: SEARCH_MS },
      signal,
      observer: {
        onStatus: (text) => this.runs.length === 0 && options.onStatus?.(text),
        onEvent(event) {
          states.observe(event);
          watch.observe(event);
        },
      },
    });
    this.runs.push(run);
    for (const sequence of states.seen) this.sequences.add(sequence);
    if (run.result.anomalies.some(({ known }) => known))
      this.knownCauses.blame(watch.suspects.length > 0 ? watch.suspects.flatMap(hazardsOf) : [kindOf(round)]);
    const news = this.group(run, theme);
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
  const { seed = freshSeed(), jobs = Math.min(JOBS.most, Math.floor(JOBS.perCore * availableParallelism())) } = options;
  const context = { signal: options.signal, observer: { onStatus: options.onStatus } };
  const { target } = await prepare(plan(settle({ ...options, nemeses: [protocol.name] })), context);
  const state = new Hunt(options, new Random(seed), target.capabilities);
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
