import type { Checker, History } from '../history/history.js';
import type { NodeId } from '../history/ids.js';
import type { Capability, StartNote } from '../history/notes.js';
import type { Settler } from '../history/parts.js';
import type { Plan } from '../history/plan.js';
import type { Result } from '../history/result.js';
import type { Run } from './run.js';
import type { Ability } from './runtime.js';
import type { Preparation } from './system.js';
import type { Target } from './target.js';
import type { Time } from './time.js';

export type Need = Capability | Ability;

/** When replicas are read: with the load paused, at the end, and once more after each node was restarted. */
export type Occasion = 'quiet' | 'final' | 'restarted';

/**
 * One feature of a run, with all that it does and checks: a workload, the faults, an upgrade, a user's program. The
 * runner calls each hook on all packages, in the order of their list. Making a package does nothing yet.
 */
export interface Package<R extends Run = Run> {
  needs?: Need[];
  /** Before anything is started: may change the target that the nodes begin with, and fill in the plan. */
  prepare?(target: Target, plan: Plan, context: Preparation): Promise<Target>;
  /** Before any node starts. What it gives is added to the history's first note. */
  open?(run: R): Promise<Partial<StartNote>>;
  /** As soon as these nodes take writes for the first time. */
  formed?(run: R, nodes: readonly NodeId[]): Promise<void>;
  setUp?(run: R): Promise<void>;
  /** Works beside the others, until the load's time stops. */
  run?(run: R, load: Load): Promise<unknown>;
  /** Faults begin once this has resolved: a client that is struck before it has begun to work is not tested. */
  warmUp?(run: R, load: Load): Promise<unknown>;
  /** The load lasts until this has resolved on each package in turn. */
  last?(run: R, load: Load): Promise<unknown>;
  /** Often, while the load goes on: looks at what may be wrong only for a moment. */
  inspect?(run: R, load: Load): Promise<void>;
  /** Once faults are healed and nodes have had time to recover. */
  finish?(run: R): Promise<void>;
  /** Brings the data to rest before it is read for the last time. */
  settle?(run: R, nodes: readonly NodeId[]): Promise<void>;
  /** Records what these nodes hold. It may wait up to `withinMs` for them to come to rest. */
  audit?(run: R, nodes: readonly NodeId[], occasion: Occasion, withinMs: number): Promise<void>;
  /** However the run ended. */
  close?(): Promise<void>;

  /** Reads what its checkers need from a stored run's folder, besides the history. */
  read?(folder: string): Promise<void>;
  checkers?: Checker[];
  /** Lets a long run be judged in parts. */
  settler?: Settler;
  /** Adds to the result, after each part of a long run. It does not change the verdict. */
  summarize?(result: Result, history: History, folder: string | undefined): Partial<Result>;
}

/** The part of a run in which clients work and faults strike. */
export class Load {
  faultsInForce = 0;
  /** While replicas are being compared. Workers wait for it before each operation. */
  quietPoint?: Promise<void>;
  /** Whether each kind of operation has succeeded at least once. The workload's package replaces this function. */
  hasDoneAllKinds = (): boolean => true;
  private inspection?: Promise<void>;
  private readonly startedAt: number;

  /** `time` stops when the load is over. */
  constructor(
    private readonly run: Run,
    readonly time: Time,
    readonly stop: () => void,
  ) {
    this.startedAt = time.now();
  }

  elapsedMs(): number {
    return this.time.now() - this.startedAt;
  }

  /** Has every package inspect the ensemble, once any inspection that is under way has ended. */
  async inspect(): Promise<void> {
    const inspect = (): Promise<void> => inTurn(this.run, (each) => each.inspect?.(this.run, this));
    this.inspection = this.inspection?.then(inspect) ?? inspect();
    await this.inspection;
  }

  /** Holds the workers and the faults back while the replicas are read. */
  async compareReplicas(nodes = this.run.cluster.nodes, withinMs = this.run.cluster.timing.tickMs): Promise<void> {
    await this.holdBack(() => inTurn(this.run, (each) => each.audit?.(this.run, nodes, 'quiet', withinMs)));
  }

  /** Does this work while no operation and no fault begins. If they are held back already, it waits for that instead. */
  async holdBack(work: () => Promise<void>): Promise<void> {
    this.quietPoint ??= work();
    await this.quietPoint;
    this.quietPoint = undefined;
  }
}

/** Calls a hook on each package, one after another. */
export async function inTurn({ packages }: Run, hook: (each: Package) => Promise<unknown> | undefined): Promise<void> {
  for (const each of packages) await hook(each);
}
