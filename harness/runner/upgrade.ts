import type { NodeId } from '../../history/ids.js';
import type { Target } from '../target.js';
import type { Run } from './run.js';
import { recoveryPatienceMs, takesWrites } from './serving.js';

/** What an upgrade needs of the load that goes on beside it. */
export interface Surroundings {
  timeLimitMs: number;
  hasFault(): boolean;
  /** Compares the replicas, so that what a step did is seen before the next. */
  compare(): Promise<void>;
}

/** The share of the time limit that is spent on each release before anything is changed. */
const RUNNING_SHARE = 0.15;

/** Rolls the ensemble to another release and back, a node at a time. */
export class Upgrade {
  private readonly startedAt: number;

  constructor(
    private readonly run: Run,
    private readonly around: Surroundings,
  ) {
    this.startedAt = run.time.now();
  }

  /** Stops at the first node that does not come back, as an operator would. It outlasts the time limit if it must. */
  async perform(newer: Target): Promise<void> {
    const { cluster } = this.run;
    const older = cluster.target(cluster.nodes[0] as NodeId);
    await this.runOn(older, RUNNING_SHARE);
    if (!(await this.roll(newer, (node) => `upgrade node ${node}`))) return;
    await this.runOn(newer, 0.55);
    if (!(await this.roll(older, (node) => `roll node ${node} back`))) return;
    await this.runOn(older, 1);
  }

  private async step(name: string, work: () => Promise<boolean>, node?: NodeId): Promise<boolean> {
    const { recorder } = this.run;
    const startedAt = recorder.now();
    const isDone = await work();
    if (isDone && !this.around.hasFault()) await this.around.compare();
    recorder.note('step', { name, startedAt, outcome: isDone ? 'done' : 'not-reached', node });
    return isDone;
  }

  private async runOn({ subject }: Target, untilShare: number): Promise<void> {
    const { time } = this.run;
    const { timeLimitMs } = this.around;
    await this.step(`run on ${subject.name}`, async () => {
      await time.sleep(Math.max(RUNNING_SHARE * timeLimitMs, this.startedAt + untilShare * timeLimitMs - time.now()));
      return true;
    });
  }

  private async roll(target: Target, verbOf: (node: NodeId) => string): Promise<boolean> {
    const { cluster } = this.run;
    const spares = cluster.roster.everyone.filter((node) => !cluster.nodes.includes(node));
    for (const node of spares) cluster.install(node, { target });
    for (;;) {
      // The leader goes last, so that there is one election and not several.
      const leader = await cluster.leader();
      const pending = cluster.nodes.filter((node) => cluster.target(node) !== target);
      const node = pending.find((candidate) => candidate !== leader) ?? pending[0];
      if (node === undefined) return true;
      const name = `${verbOf(node)} to ${target.subject.name}`;
      cluster.install(node, { target });
      if (!(await this.step(name, () => this.comesBack(node), node))) return false;
    }
  }

  /** Only time with no fault in force counts against the node. */
  private async comesBack(node: NodeId): Promise<boolean> {
    const { cluster, clients, time } = this.run;
    await cluster.refresh(node);
    const client = clients.make('operator');
    let calmSince = time.now();
    const outcome = await time.poll({ everyMs: cluster.timing.tickMs / 2 }, async () => {
      if (!cluster.nodes.includes(node) || (await takesWrites(this.run, client, node))) return 'back';
      if (this.around.hasFault()) calmSince = time.now();
      else if (cluster.state(node) === 'down' || time.now() - calmSince > recoveryPatienceMs(this.run)) return 'lost';
      return false;
    });
    return outcome === 'back';
  }
}
