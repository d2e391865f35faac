// Spells out the entries of a campaign's file as single runs.

import type { RuntimeName, TargetChoice } from '../../history/plan.js';
import type { Job } from '../../results/campaigns/record.js';
import { formatDuration } from '../../runs/duration.js';
import { flagName } from '../../runs/options.js';
import type { ScenarioOptions, TestOptions } from '../../runs/plan.js';
import { choiceOf } from '../../runs/plan.js';
import { findScenario, type LoadedScenario, namesFile } from '../../runs/scenarios.js';
import { usualRuntime } from '../../runs/target-options.js';
import { scenarios as catalog } from '../../scenarios/index.js';
import type { Subject } from '../../scenarios/support/scenario.js';
import { DEFAULT_WORKLOAD } from '../../workloads/index.js';
import type { HuntOptions } from '../hunt/hunt.js';
import type { Expectation } from './expectations.js';
import type { CampaignFile, Place } from './file.js';
import type { Entry, HuntsEntry, ScenariosEntry, TestsEntry } from './schema.js';
import { ENTRY_OPTIONS } from './schema.js';
import { findTargets, type NamedTarget, runsIn, vet } from './targets.js';

const MOST_RUNS = 10_000;
const MOST_NAMED_NEMESES = 3;
/** What a run takes besides its load, and what a scenario takes: rough, and only for sharing out the work. */
const OVERHEAD_MS = 15_000;
const USUAL_LOAD_MS = 30_000;
const USUAL_HUNT_MS = 600_000;

/** What a worker is asked to do. It is plain data. */
export type Task =
  | { kind: 'test'; options: TestOptions }
  | { kind: 'scenario'; id: string; options: ScenarioOptions }
  | { kind: 'hunt'; options: HuntOptions };

/** One job of the campaign, before a night gives it its seed and its shard. */
export interface Cell extends Omit<Job, 'digest' | 'shard' | 'outcome'>, Pick<NamedTarget, 'written'> {
  task: Task;
  /** Undefined on a scenario's own affected side and control. */
  targetName: string | undefined;
  runtime: RuntimeName;
  /** For a scenario: the findings that show its bug. */
  symptoms?: string[];
  control?: boolean;
  estimateMs: number;
  expectations: Expectation[];
}

function labelOf(name: string, target: TargetChoice, runtime: RuntimeName): string {
  return runtime === usualRuntime(target) ? name : `${name} (${runtime})`;
}

function describeFaults(nemeses: string[] | undefined): string {
  if (!nemeses) return '';
  const names = nemeses.length > MOST_NAMED_NEMESES ? `${nemeses.length} kinds of fault` : nemeses.join('+');
  return names === 'none' ? ' with no faults' : ` under ${names === 'all' ? 'all faults' : names}`;
}

function ownTarget(subject: Subject): NamedTarget {
  const name = subject.zookeeper ?? subject.defect ?? 'builtin';
  return { name, written: subject, options: { target: choiceOf(subject) } };
}

/** The options that all runs of an entry share, and how their names tell of them. */
function loadOf(entry: TestsEntry): { options: TestOptions; particulars: string[] } {
  const values = ENTRY_OPTIONS.map(([key, row]) => ({
    key,
    row,
    value: (entry as Record<string, unknown>)[flagName(row)],
  }));
  const labels = values.flatMap(({ row, value }) =>
    value === undefined || value === row.off ? [] : (row.label?.(value) ?? []),
  );
  const options = Object.fromEntries(values.map(({ key, value }) => [key, value]));
  return { options: { ...options, strict: entry.strict }, particulars: entry.strict ? [...labels, 'strict'] : labels };
}

/** The file's matrix, built an entry at a time. */
export class Matrix {
  readonly cells: Cell[] = [];

  constructor(
    private readonly file: CampaignFile,
    private readonly targets: NamedTarget[],
  ) {}

  async addTests(entry: TestsEntry, place: Place): Promise<void> {
    const { particulars, options } = loadOf(entry);
    const estimateMs = (options.timeLimitMs ?? USUAL_LOAD_MS) + OVERHEAD_MS;
    const upgrade = options.upgradeTo ? ` to ${options.upgradeTo}` : '';
    for (const { ofTarget, ...venue } of await this.venuesOf(entry, place, upgrade)) {
      for (const workload of entry.workloads ?? [DEFAULT_WORKLOAD]) {
        for (const nemeses of entry.nemeses ?? [undefined]) {
          const name = [`${workload} on ${venue.target}${describeFaults(nemeses)}`, ...particulars].join(', ');
          const task: Task = { kind: 'test', options: { ...ofTarget, ...options, workload, nemeses } };
          await this.file.within(place, () => vet(task.options));
          const written = { ...venue.written, nemeses };
          this.add({ ...venue, written, kind: 'test', name, topic: workload, task, estimateMs }, entry, place);
        }
      }
    }
  }

  async addHunts(entry: HuntsEntry, place: Place): Promise<void> {
    const { 'time-limit': timeLimitMs = USUAL_HUNT_MS, jobs, strict } = entry;
    for (const { ofTarget, ...venue } of await this.venuesOf(entry, place)) {
      const name = `a hunt on ${venue.target}, ${formatDuration(timeLimitMs)}${strict ? ', strict' : ''}`;
      const task: Task = { kind: 'hunt', options: { ...ofTarget, timeLimitMs, jobs, strict } };
      this.add({ ...venue, kind: 'hunt', name, topic: 'hunt', task, estimateMs: timeLimitMs }, entry, place);
    }
  }

  async addScenarios(entry: ScenariosEntry, place: Place): Promise<void> {
    const targets = entry.targets && (await this.targetsOf(entry.targets, place));
    for (const scenario of await this.scenariosOf(entry.ids, [...place, 'ids'])) {
      if (targets) for (const target of targets) this.addScenario(scenario, target, undefined, entry, place);
      else {
        this.addScenario(scenario, ownTarget(scenario.affected), 'affected target', entry, place);
        if (scenario.control) this.addScenario(scenario, ownTarget(scenario.control), 'control', entry, place);
      }
    }
  }

  async scenariosOf(ids: string[], place: Place): Promise<LoadedScenario[]> {
    const found: LoadedScenario[] = [];
    for (const [at, id] of ids.entries()) {
      const find = () => findScenario(namesFile(id) ? this.file.resolve(id) : id);
      found.push(...(id.toLowerCase() === 'all' ? catalog : [await this.file.within([...place, at], find)]));
    }
    return found;
  }

  targetsOf(names: string[], place: Place): Promise<NamedTarget[]> {
    return findTargets(this.file, this.targets, names, [...place, 'targets']);
  }

  private addScenario(
    { id, file, title, anomaly, alsoShowsAs = [], needs }: LoadedScenario,
    { name: targetName, written, options: ofTarget }: NamedTarget,
    side: 'affected target' | 'control' | undefined,
    entry: ScenariosEntry,
    place: Place,
  ): void {
    const { strict } = entry;
    const control = side === 'control';
    const symptoms = [anomaly, ...alsoShowsAs];
    for (const runtime of this.runtimesOf(entry, targetName, ofTarget.target, place, needs)) {
      const target = labelOf(targetName, ofTarget.target, runtime);
      const cell: Cell = {
        kind: 'scenario',
        name: [`${id} on ${target}`, side && `its ${side}`, strict && 'strict'].filter(Boolean).join(', '),
        target,
        topic: id,
        title,
        symptoms,
        control,
        targetName: side ? undefined : targetName,
        written,
        runtime,
        task: { kind: 'scenario', id: file ?? id, options: { ...ofTarget, runtime, control, strict } },
        estimateMs: OVERHEAD_MS,
        expectations: side === 'affected target' ? [{ reason: title, anomalies: symptoms, claimed: true }] : [],
      };
      this.add(cell, entry, place);
    }
  }

  /** Each of an entry's targets in each of its runtimes. `suffix` goes after the target's name. */
  private async venuesOf(entry: Entry, place: Place, suffix = '') {
    const targets = entry.targets ? await this.targetsOf(entry.targets, place) : this.targets;
    if (targets.length === 0) throw this.file.mistake(place, 'This entry has no target.', 'Name one under `targets`.');
    return targets.flatMap(({ name: targetName, written, options }) =>
      this.runtimesOf(entry, targetName, options.target, place).map((runtime) => ({
        target: labelOf(`${targetName}${suffix}`, options.target, runtime),
        targetName,
        written,
        runtime,
        expectations: [],
        ofTarget: { ...options, runtime },
      })),
    );
  }

  private runtimesOf(entry: Entry, name: string, target: TargetChoice, place: Place, needs?: string[]): RuntimeName[] {
    const runtimes = entry.runtimes ?? [usualRuntime(target, needs)];
    const unfit = runtimes.findIndex((runtime) => !runsIn(target, runtime));
    if (unfit === -1) return runtimes;
    const cause = `The target ${name} cannot run in the ${runtimes[unfit]} runtime.`;
    throw this.file.mistake([...place, 'runtimes', unfit], cause, 'Give it an entry of its own.');
  }

  private add(cell: Cell, { repeat = 1, seed }: Entry, place: Place): void {
    if (this.cells.length + repeat > MOST_RUNS) {
      throw this.file.mistake(place, `This takes the campaign past ${MOST_RUNS} runs.`, 'Split it into several files.');
    }
    for (let round = 0; round < repeat; round++) {
      const copy = structuredClone(cell);
      if (seed !== undefined) copy.task.options.seed = seed + round;
      this.cells.push(copy);
    }
  }
}
