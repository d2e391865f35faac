import type { Load, Package } from '../../harness/package.js';
import type { Run } from '../../harness/run.js';
import { recoveryPatienceMs, takesWrites } from '../../harness/serving.js';
import type { TargetContext } from '../../harness/system.js';
import type { Target } from '../../harness/target.js';
import type { History } from '../../history/history.js';
import { notesOf } from '../../history/history.js';
import type { NodeId } from '../../history/ids.js';
import { InputError } from '../../history/input-error.js';
import type { NewPlan, Plan, TargetChoice } from '../../history/plan.js';
import type { Anomaly, Result } from '../../history/result.js';
import { scenarios } from '../../scenarios/index.js';
import { standingOf } from '../../scenarios/support/releases.js';
import type { Scenario } from '../../scenarios/support/scenario.js';
import { settingsOf } from '../../systems/zookeeper/settings.js';
import { parseRelease, within } from '../../systems/zookeeper/targets/releases.js';
import { resolveTarget, runsOnJvm } from '../../systems/zookeeper/targets/resolve.js';
import { commandLine } from '../describe.js';
import { OPTIONS, optionOf, wordsFor } from '../options.js';
import { targetWords } from '../target-options.js';

/** The share of the time limit that is spent on each release before anything is changed. */
const RUNNING_SHARE = 0.15;

/** Rolls the ensemble to another release and back, a node at a time. */
export function upgradePackage(plan: NewPlan): Package | undefined {
  const version = optionOf(plan, 'upgradeTo');
  if (version === undefined || plan.drive.kind !== 'test') return undefined;
  const { timeLimitMs } = plan.drive;
  let newer: Target;
  return {
    async prepare(first, { drive }, context) {
      const pair = await upgradePair(plan, first, version, context);
      newer = pair.newer;
      Object.assign(drive, { upgrade: newer.subject });
      return pair.older;
    },
    last: (run, load) => new Upgrade(run, load, timeLimitMs).perform(newer),
    summarize: ({ anomalies }, history) => ({
      anomalies: anomalies.map((anomaly) => withStep(anomaly, history)),
      gains: gainsOf(plan, version),
    }),
  };
}

/** The two targets of an upgrade. The older one claims only what both can do. */
export async function upgradePair(
  plan: NewPlan,
  first: Target,
  version: string,
  context: TargetContext,
): Promise<Record<'older' | 'newer', Target>> {
  const release = parseRelease(version);
  refuseUpgrade(plan.target, first, release);
  const newer = beside(await resolveTarget({ ...plan, target: { kind: 'release', version: release } }, context), first);
  newer.timing(settingsOf(plan));
  const capabilities = first.capabilities.filter((capability) => newer.capabilities.includes(capability));
  return { older: { ...beside(first, newer), capabilities }, newer };
}

/** Random faults seldom meet these, so a valid rehearsal says nothing of them. */
function gainsOf(plan: NewPlan & Partial<Pick<Plan, 'subject'>>, newer: string): Result['gains'] {
  const older = plan.subject?.version ?? newer;
  const isGained = (bug: Scenario): boolean =>
    bug.affected.zookeeper !== undefined &&
    !bug.affected.client &&
    standingOf(bug, older) !== 'affected' &&
    standingOf(bug, newer) === 'affected';
  const ids = scenarios.filter(isGained).map(({ id }) => id);
  const options = [...targetWords(plan.target), '--upgrade-to', newer, ...wordsFor(OPTIONS.config, plan.config)];
  return ids.length > 0 ? { ids, command: commandLine(['zooquake', 'reproduce', 'all', ...options]) } : undefined;
}

function refuseUpgrade(choice: TargetChoice, { subject }: Target, release: string): void {
  if (!runsOnJvm(choice)) {
    throw new InputError(
      `Upgrades are not supported for ${subject.name}.`,
      'Start from a release, with --zookeeper VERSION.',
    );
  }
  // These take their leader's list of members, and would dial around the proxy if another release led.
  const preview = [subject.version ?? '', release].find((candidate) => within(candidate, '3.5.0', '3.5.4'));
  if (preview)
    throw new InputError(`The preview release ${preview} cannot be part of an upgrade.`, 'Use 3.5.4 or later.');
}

/** `target`, with its nodes told of the release that runs beside them. */
export function beside(target: Target, other: Target): Target {
  const { launch } = target;
  return { ...target, launch: launch && ((layout) => launch({ ...layout, otherVersion: other.subject.version })) };
}

/** An upgrade's steps follow one another with no gap, and each is noted at its end. */
function withStep(anomaly: Anomaly, history: History): Anomaly {
  const seen = Math.max(...anomaly.events);
  const step = notesOf(history, 'step').find(({ index, value }) => index >= seen || value.outcome === 'not-reached');
  return { ...anomaly, step: step?.value.name ?? 'the final checks, after the rollback' };
}

class Upgrade {
  constructor(
    private readonly run: Run,
    private readonly load: Load,
    private readonly timeLimitMs: number,
  ) {}

  /** Stops at the first node that does not come back, as an operator would. It outlasts the time limit if it must. */
  async perform(newer: Target): Promise<void> {
    const { cluster } = this.run;
    const older = cluster.target(cluster.nodes[0] as NodeId);
    await this.runOn(older, RUNNING_SHARE);
    if (!(await this.roll(newer, (node) => `upgrade node ${node}`))) return this.load.stop();
    await this.runOn(newer, 0.55);
    if (!(await this.roll(older, (node) => `roll node ${node} back`))) return this.load.stop();
    await this.runOn(older, 1);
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

  private async runOn({ subject }: Target, untilShare: number): Promise<void> {
    const { time } = this.run;
    const { timeLimitMs, load } = this;
    await this.step(`run on ${subject.name}`, async () => {
      await time.sleep(Math.max(RUNNING_SHARE * timeLimitMs, untilShare * timeLimitMs - load.elapsedMs()));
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
      if (this.load.faultsInForce > 0) calmSince = time.now();
      else if (cluster.state(node) === 'down' || time.now() - calmSince > recoveryPatienceMs(this.run)) return 'lost';
      return false;
    });
    return outcome === 'back';
  }
}
