import type { NodeSoftware } from '../../harness/cluster.js';
import type { Load } from '../../harness/package.js';
import type { Run } from '../../harness/run.js';
import { recoveryPatienceMs, takesWrites } from '../../harness/serving.js';
import type { NodeId } from '../../history/ids.js';

/** What all nodes run between two rolls. Its name is that of its release, or the keys in which it differs from the last. */
export interface Stage extends NodeSoftware {
  name: string;
}

/** The share of the time limit that is spent on the first and the last stage before anything is changed. */
const RUNNING_SHARE = 0.15;
/** The rollback begins no sooner than at this share of the time limit. */
const ROLLBACK_SHARE = 0.55;

/** An operator who takes the ensemble through some stages and back, a node at a time. */
export class Roll {
  constructor(
    private readonly run: Run,
    private readonly load: Load,
    private readonly timeLimitMs: number,
  ) {}

  /** Stops at the first node that does not come back, as an operator would. It outlasts the time limit if it must. */
  async perform(stages: Stage[]): Promise<void> {
    const [first, last] = [stages[0], stages.at(-1)] as [Stage, Stage];
    const changes = stages.slice(1).map((to, at) => {
      const from = stages[at] as Stage;
      return { from, to, isUpgrade: from.target !== to.target };
    });
    await this.runOn(first, RUNNING_SHARE);
    for (const { to, isUpgrade } of changes) {
      const nameOf = (node: NodeId): string => `${isUpgrade ? 'upgrade' : 'roll'} node ${node} to ${to.name}`;
      if (!(await this.roll(to, nameOf))) return this.load.stop();
    }
    await this.runOn(last, ROLLBACK_SHARE);
    for (const { from, to, isUpgrade } of changes.toReversed()) {
      const where = isUpgrade ? `to ${from.name}` : `from ${to.name}`;
      if (!(await this.roll(from, (node) => `roll node ${node} back ${where}`))) return this.load.stop();
    }
    await this.runOn(first, 1);
  }

  private async step(name: string, work: () => Promise<boolean>, node?: NodeId): Promise<boolean> {
    const { recorder } = this.run;
    const startedAt = recorder.now();
    const isDone = await work();
    // So that what a step did is seen before the next.
    if (isDone && this.load.faultsInForce === 0) await this.load.compareReplicas();
    recorder.note('step', { name, startedAt, outcome: isDone ? 'done' : 'not-reached', node });
    return isDone;
  }

  private async runOn({ name }: Stage, untilShare: number): Promise<void> {
    const { time } = this.run;
    const { timeLimitMs, load } = this;
    await this.step(`run on ${name}`, async () => {
      await time.sleep(Math.max(RUNNING_SHARE * timeLimitMs, untilShare * timeLimitMs - load.elapsedMs()));
      return true;
    });
  }

  private async roll({ target, settings }: Stage, nameOf: (node: NodeId) => string): Promise<boolean> {
    const { cluster } = this.run;
    const rolled = new Set(cluster.roster.everyone.filter((node) => !cluster.nodes.includes(node)));
    for (const spare of rolled) cluster.install(spare, { target, settings });
    for (;;) {
      // The leader goes last, so that there is one election and not several.
      const leader = await cluster.leader();
      const pending = cluster.nodes.filter((node) => !rolled.has(node));
      const node = pending.find((candidate) => candidate !== leader) ?? pending[0];
      if (node === undefined) break;
      rolled.add(node);
      cluster.install(node, { target, settings });
      if (!(await this.step(nameOf(node), () => this.comesBack(node), node))) return false;
    }
    // One that left the ensemble before its turn may return.
    for (const node of cluster.roster.everyone) if (!rolled.has(node)) cluster.install(node, { target, settings });
    return true;
  }

  /** Only time with no fault in force counts against the node. */
  private async comesBack(node: NodeId): Promise<boolean> {
    const { cluster, clients, time } = this.run;
    await cluster.refresh(node);
    const client = clients.make('operator');
    let calmSince = time.now();
    const outcome = await time.poll({ everyMs: cluster.timing.tickMs / 2 }, async () => {
      if (!cluster.nodes.includes(node) || (await takesWrites(this.run, client, node))) return 'back';
      if (this.load.faultsInForce > 0) calmSince = time.now();
      else if (cluster.state(node) === 'down' || time.now() - calmSince > recoveryPatienceMs(this.run)) return 'lost';
      return false;
    });
    return outcome === 'back';
  }
}
