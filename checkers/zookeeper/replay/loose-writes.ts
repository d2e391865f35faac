import { parentOf, sequencePrefixOf } from '../../../systems/zookeeper/history/paths.js';
import { append, countLeading } from '../../collections.js';
import { ANY_VERSION, type CreateStep, isSequential, type Step, stepsOf, type TreeWrite } from '../calls.js';
import type { Position, Timeline } from '../timeline.js';

/** A step of an unanswered write. It may take effect once, anywhere past `after`, or never. */
export interface LooseStep<S extends Step = Step> {
  write: TreeWrite;
  step: S;
  after: Position;
}

/**
 * The loose steps of one kind on one path. None has a latest position, so any that is open at some point stays open:
 * it is enough to count how many must have happened, and never to guess which.
 */
class Pool<S extends Step> {
  /** In order of `after`. */
  readonly steps: LooseStep<S>[] = [];
  spent = 0;

  openAt(at: Position): LooseStep<S>[] {
    return this.steps.slice(0, this.countAt(at));
  }

  countAt(at: Position): number {
    return countLeading(this.steps, ({ after }) => after < at);
  }

  leftAt(at: Position): number {
    return this.countAt(at) - this.spent;
  }
}

type Kind = Exclude<Step['f'], 'check'>;
type Pools = { [F in Kind]: Map<string, Pool<Extract<Step, { f: F }>>> };

/** The unanswered writes whose zxids nobody saw. They can excuse what the answered writes do not explain. */
export class LooseWrites {
  private readonly byPath: Pools = { create: new Map(), delete: new Map(), setData: new Map(), setAcl: new Map() };
  private readonly byPrefix: Pools['create'] = new Map();
  private readonly taken = new Set<string>();
  private readonly byParent = { create: new Map<string, Position[]>(), delete: new Map<string, Position[]>() };

  /** The writes are in order of sending. */
  constructor(writes: TreeWrite[], timeline: Timeline) {
    for (const write of writes) {
      const after = timeline.floor(write.invoked);
      for (const step of stepsOf(write)) {
        if (step.f === 'check') continue;
        const pools: Map<string, Pool<Step>> = step.f === 'create' && isSequential(step)
          ? this.byPrefix
          : this.byPath[step.f];
        const pool = pools.get(step.path) ?? new Pool();
        pools.set(step.path, pool);
        pool.steps.push({ write, step, after });
        // The prefix of a sequential create may end in a slash.
        if (step.f === 'create' || step.f === 'delete')
          append(this.byParent[step.f], parentOf(`${step.path}_`) as string, after);
      }
    }
  }

  /** Goes on from the previous part of the run. A step that has been dropped since may be the one that was spent. */
  resume(earlier: LooseWrites, staysTaken: (path: string) => boolean): void {
    const kinds = (loose: LooseWrites): Map<string, Pool<Step>>[] => [...Object.values(loose.byPath), loose.byPrefix];
    for (const [kind, pools] of kinds(this).entries()) {
      for (const [path, pool] of pools) {
        const before = kinds(earlier)[kind]?.get(path);
        if (!before?.spent) continue;
        const writes = new Set(pool.steps.map(({ write }) => write));
        pool.spent = Math.max(0, before.spent - before.steps.filter(({ write }) => !writes.has(write)).length);
      }
    }
    for (const path of earlier.taken) if (staysTaken(path)) this.ruleOutNumber(path);
  }

  /** A known write took this path's sequence number, so no sequential create here can ever make it. */
  ruleOutNumber(path: string): void {
    if (this.byPrefix.has(sequencePrefixOf(path) ?? '')) this.taken.add(path);
  }

  /** Those that could have made the znode by then, spent or not. */
  creates(path: string, at: Position): LooseStep<CreateStep>[] {
    return this.createPools(path).flatMap((pool) => pool.openAt(at));
  }

  sets(path: string, at: Position): LooseStep<Extract<Step, { f: 'setData' }>>[] {
    return this.byPath.setData.get(path)?.openAt(at) ?? [];
  }

  deletes(path: string, at: Position): LooseStep[] {
    return this.byPath.delete.get(path)?.openAt(at) ?? [];
  }

  countOf(kind: Exclude<Kind, 'create'>, path: string, at: Position): number {
    return this.byPath[kind].get(path)?.countAt(at) ?? 0;
  }

  /** Whether a write of this kind on the path could have happened by then, spent or not. */
  has(kind: Kind, path: string, at: Position): boolean {
    if (kind === 'create') return this.createPools(path).some((pool) => pool.countAt(at) > 0);
    return this.countOf(kind, path, at) > 0;
  }

  countUnder(kind: 'create' | 'delete', parent: string, at: Position): number {
    return countLeading(this.byParent[kind].get(parent) ?? [], (after) => after < at);
  }

  canCreate(path: string, at: Position): boolean {
    return this.createPools(path).some((pool) => pool.leftAt(at) > 0);
  }

  spendCreate(path: string): void {
    const [pool, other] = this.createPools(path);
    if (pool && !other) pool.spent++;
  }

  canDelete(path: string, at: Position): boolean {
    return (this.byPath.delete.get(path)?.leftAt(at) ?? 0) > 0;
  }

  spendDelete(path: string): void {
    const pool = this.byPath.delete.get(path);
    if (pool) pool.spent++;
  }

  /**
   * Spends `count` writes that each raised a version, if there are so many. A conditional one serves only if it asked
   * for a version from `low` up to, but not including, `high`.
   */
  spendUpdates(
    kind: 'setData' | 'setAcl',
    path: string,
    at: Position,
    count: number,
    low: number,
    high: number,
  ): boolean {
    const pool = this.byPath[kind].get(path);
    if (!pool) return false;
    const versions = pool.openAt(at).map(({ step }) => step.version);
    const conditional = new Set(versions.filter((version) => low <= version && version < high)).size;
    const needed = Math.max(0, count - conditional);
    if (needed > versions.filter((version) => version === ANY_VERSION).length - pool.spent) return false;
    pool.spent += needed;
    return true;
  }

  private createPools(path: string): Pool<CreateStep>[] {
    const prefix = this.byPrefix.size > 0 && !this.taken.has(path) ? sequencePrefixOf(path) : undefined;
    const pools = [this.byPath.create.get(path), prefix === undefined ? undefined : this.byPrefix.get(prefix)];
    return pools.filter((pool) => pool !== undefined);
  }
}
