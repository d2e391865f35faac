import { collectGarbage } from '../checkers/garbage.js';
import { judge } from '../checkers/judge.js';
import { workloadCheckers } from '../checkers/workloads/index.js';
import type { Package } from '../harness/package.js';
import { distinct } from '../history/collections.js';
import type { Event, Stamp } from '../history/event.js';
import { NANOSECONDS_PER_MS } from '../history/event.js';
import type { Checker, History, Part, Span } from '../history/history.js';
import { HistoryBuilder } from '../history/history-builder.js';
import type { Settler } from '../history/parts.js';
import { joined } from '../history/parts.js';
import type { NewPlan, Plan } from '../history/plan.js';
import { recallIn } from '../history/recall.js';
import type { Anomaly, Result } from '../history/result.js';
import { ExcerptBuilder } from '../results/report/excerpt.js';
import type { RunContext } from './context.js';
import { systemOf } from './context.js';
import { describeRun } from './describe.js';
import { packagesFor } from './packages/index.js';

/** A part can end once it has lasted this long, or has this many events. So most runs of a minute are judged whole. */
export const LEAST_PART = { ms: 50_000, events: 75_000 };
/** The settler is asked for the end of a part this many times in the span of LEAST_PART. */
const LOOKS = 50;

const isApart = (earlier: Stamp, later: Stamp, least: typeof LEAST_PART, share = 1): boolean =>
  later.index > earlier.index &&
  (later.index - earlier.index >= share * least.events ||
    later.time - earlier.time >= share * least.ms * NANOSECONDS_PER_MS);

export interface JudgingContext extends RunContext {
  /** Where the run is stored, unless it is made in memory. */
  folder?: string;
  leastPart?: typeof LEAST_PART;
  /** Hears, after each part but the last, how far the run is judged and which anomalies that part added. */
  onPart?(time: number, anomalies: Anomaly[]): void;
}

export interface Judgement {
  /** With all anomalies. */
  result: Result;
  /** The whole of a short run, and an excerpt of a long one. */
  history: History;
  /** A checker of the user's own was not at hand, so the stored result may have findings that this one lacks. */
  lacksChecker: boolean;
}

/**
 * Judges a run from its events, as they happen or as they are read. A long run is judged a part at a time, and what can
 * no longer matter is then forgotten. Of the plan, only what chooses the checkers and their limits reaches them.
 */
export class Judging {
  readonly builder: HistoryBuilder;
  private readonly packages: Package[];
  private readonly checkers: Checker[];
  private readonly lacksChecker: boolean;
  private readonly excerpt = new ExcerptBuilder();
  private settler: Settler | undefined;
  private found: Pick<Result, 'anomalies' | 'notes'> = { anomalies: [], notes: [] };
  private settled: Stamp = { index: -1, time: 0 };
  private looked = this.settled;
  private wholeFrom = 0;

  constructor(
    private readonly plan: Plan,
    private readonly context: JudgingContext,
  ) {
    this.packages = packagesFor(plan, context, 'judging');
    const { checkers, missing } = checkersOf(plan, context, this.packages);
    this.checkers = [...checkers, ...missing.map(absent)];
    this.lacksChecker = missing.length > 0;
    if (this.checkers.every(({ reads }) => reads)) this.settler = this.packages.find((each) => each.settler)?.settler;
    this.builder = new HistoryBuilder(systemOf(plan, context)?.callReader?.(!this.settler));
  }

  add(event: Event): void {
    this.builder.add(event);
    this.look(event);
  }

  /** Judges a part if this event completes one. The builder must have been given the event already. */
  look(event: Stamp): void {
    const { settler, builder, context } = this;
    const { leastPart = LEAST_PART } = context;
    if (!settler || !isApart(this.looked, event, leastPart, 1 / LOOKS)) return;
    this.looked = event;
    const end = settler.endOfPart(builder.history, (at) => isApart(this.settled, at, leastPart));
    const isOpen = ({ invoked, completed }: Span): boolean => completed === Infinity && invoked <= (end?.index ?? -1);
    if (!end || builder.history.calls.some(isOpen) || builder.history.operations.some(isOpen)) return;
    const anomalies = this.judgeAndForget(settler, end);
    // Node would let the heap grow to several times what is alive, and least is alive now.
    if (leastPart === LEAST_PART) collectGarbage();
    context.onPart?.(end.time, anomalies);
  }

  /** Judges the rest. */
  async finish(): Promise<Judgement> {
    const { folder } = this.context;
    for (const each of this.packages) if (folder) await each.read?.(folder);
    const isWhole = this.settled.index < 0;
    const history = isWhole ? this.builder.finished() : this.partUpTo(Infinity);
    const result = this.judgePart(history);
    const { lacksChecker } = this;
    return { result, history: isWhole ? history : this.excerpt.finish(history, result), lacksChecker };
  }

  judgePart(history: History): Result {
    const { plan, context, found } = this;
    const { verdict, ...added } = judge(history, this.checkers, { strict: plan.strict, limits: context.limits });
    const result: Result = {
      verdict,
      tested: describeRun(plan, history),
      ...added,
      anomalies: [...found.anomalies, ...added.anomalies],
      notes: [...found.notes, ...added.notes],
    };
    for (const each of this.packages) Object.assign(result, each.summarize?.(result, history, context.folder));
    this.found = result;
    return result;
  }

  private judgeAndForget(settler: Settler, end: Stamp): Anomaly[] {
    const part = this.partUpTo(end.index);
    const obstacle = settler.obstacle(part);
    if (obstacle) {
      this.settler = undefined;
      return [obstacle];
    }
    const earlier = this.found.anomalies.length;
    const { anomalies } = this.judgePart(part);
    this.excerpt.add(part);
    const { wholeFrom, kept } = settler.settle(part);
    const needed = new Set([...kept, ...this.checkers.flatMap((checker) => checker.keeps?.(part, wholeFrom) ?? [])]);
    const stays = (span: Span): boolean => span.completed >= wholeFrom || needed.has(span);
    this.builder.history = {
      calls: part.calls.filter(stays),
      operations: part.operations.filter(stays),
      faults: part.faults,
      notes: part.notes.filter(
        (note) => note.index >= wholeFrom || !settler.forgets.includes(note.f) || needed.has(note),
      ),
    };
    this.wholeFrom = wholeFrom;
    this.settled = end;
    return anomalies.slice(earlier);
  }

  private partUpTo(to: number): History {
    const { builder, wholeFrom } = this;
    const part: Part = {
      from: this.settled.index,
      to,
      wholeFrom,
      run: this,
      recall: recallIn(this.context.folder, wholeFrom),
    };
    const words = this.settler?.misses({ ...builder.finished(), part }) ?? [];
    const history = builder.finished();
    if (part.recall && words.length > 0) builder.history = joined(history, part.recall({ words }));
    return { ...builder.history, part };
  }
}

/** A run that a user's own checker judged is not valid just because that checker is not at hand. */
function absent(name: string): Checker {
  const doubt = {
    cause: `The checker "${name}" judges this run, and is not one of zooquake's own.`,
    nextStep: 'Pass it to checkRun() from the program that made the run.',
  };
  return { name, reads: 'notes', check: () => ({ anomalies: [], doubts: [doubt] }) };
}

/** The checkers of a run's packages, and those that its plan names. */
export function checkersOf(
  plan: NewPlan,
  { checkers: own = [] }: RunContext,
  packages: Package[],
): { checkers: Checker[]; missing: string[] } {
  const standing = packages.flatMap(({ checkers = [] }) => checkers);
  const known = [...own, ...workloadCheckers, ...standing];
  const named = plan.checkers.flatMap((name) => known.find((checker) => checker.name === name) ?? []);
  const missing = plan.checkers.filter((name) => !named.some((checker) => checker.name === name));
  return { checkers: distinct([...standing, ...named]), missing };
}
