import type { Package } from '../../harness/package.js';
import type { Preparation } from '../../harness/system.js';
import type { Settings, Target } from '../../harness/target.js';
import type { History } from '../../history/history.js';
import { notesOf } from '../../history/history.js';
import { InputError, NotApplicable } from '../../history/input-error.js';
import type { NewPlan, Plan, TargetChoice } from '../../history/plan.js';
import type { Anomaly, Result } from '../../history/result.js';
import { scenarios } from '../../scenarios/index.js';
import { standingOf } from '../../scenarios/support/releases.js';
import type { Scenario } from '../../scenarios/support/scenario.js';
import { settingsOf, stagesOf } from '../../systems/zookeeper/settings.js';
import { timingSettings } from '../../systems/zookeeper/targets/config-file.js';
import { parseRelease, within } from '../../systems/zookeeper/targets/releases.js';
import { resolveTarget, runsOnJvm } from '../../systems/zookeeper/targets/resolve.js';
import { capabilitiesInDoubt } from '../../systems/zookeeper/targets/setting-rules.js';
import { commandLine } from '../describe.js';
import { OPTIONS, optionOf, wordsFor } from '../options.js';
import { targetWords } from '../target-options.js';
import { Roll, type Stage } from './roll.js';

/** Settings of which the checkers assume one value for the whole run. */
const FIXED_KEYS = /^(tickTime|(min|max)SessionTimeout|standaloneEnabled)$/;

/** Rolls the ensemble to another release, then through each change of configuration, and back, a node at a time. */
export function upgradePackage(plan: NewPlan): Package | undefined {
  const [version, steps = []] = [optionOf(plan, 'upgradeTo'), optionOf(plan, 'roll')];
  if ((version === undefined && steps.length === 0) || plan.drive.kind !== 'test') return undefined;
  const { timeLimitMs, nemeses } = plan.drive;
  const stages: Stage[] = [];
  return {
    async prepare(first, { drive }, context) {
      const [settings = {}, ...later] = stagesOf(plan);
      const { older, newer } =
        version === undefined ? { older: first, newer: first } : await upgradePair(plan, first, version, context);
      stages.push({ target: older, settings, name: older.subject.name });
      if (version !== undefined) {
        Object.assign(drive, { upgrade: newer.subject });
        stages.push({ target: newer, settings, name: newer.subject.name });
      }
      if (later.length === 0) return older;
      if (
        plan.target.kind === 'system' ||
        (nemeses.includes('membership') && older.capabilities.includes('reconfig'))
      ) {
        throw new NotApplicable(
          '--roll rewrites zoo.cfg, so it does not go with another system, or with changes of members by reconfig.',
          'Leave one of them out.',
        );
      }
      for (const each of later) {
        stages.push({ target: newer, settings: each, name: describeChange((stages.at(-1) as Stage).settings, each) });
      }
      // Faults and patience follow the longest limits that any node will have.
      const timings = stages.map((stage) => stage.target.timing(stage.settings));
      const [initLimit = 0, syncLimit = 0] = (['initLimit', 'syncLimit'] as const).map((key) =>
        Math.max(...timings.map((timing) => timing[key])),
      );
      return { ...older, timing: (given) => ({ ...older.timing(given), initLimit, syncLimit }) };
    },
    last: (run, load) => new Roll(run, load, timeLimitMs).perform(stages),
    summarize: ({ anomalies }, history) => ({
      anomalies: anomalies.map((anomaly) => withStep(anomaly, history)),
      gains: version === undefined ? undefined : gainsOf(plan, version),
    }),
  };
}

/** Names the keys that a step changes. Refuses a step that changes none, or one that must stay fixed. */
function describeChange(before: Settings, after: Settings): string {
  // A file spells out the timing that was a default before.
  const [was, is] = [before, after].map((each) => ({ ...each, ...timingSettings(each) })) as [Settings, Settings];
  const keys = Object.keys({ ...was, ...is }).filter((key) => was[key] !== is[key]);
  if (keys.length === 0) throw new InputError('A step of --roll changes nothing that a run uses.', 'Leave it out.');
  const isProbed = (key: string): boolean =>
    !key.startsWith('authProvider.') && capabilitiesInDoubt({ [key]: '' }).length > 0;
  const fixed = keys.filter((key) => FIXED_KEYS.test(key) || isProbed(key));
  if (fixed.length > 0) {
    throw new InputError(
      `--roll cannot change ${fixed.join(' or ')}, since the checkers hold a whole run to one value.`,
      'Test each value in a run of its own, with --set.',
    );
  }
  return keys.map((key) => (key in after ? `${key}=${after[key]}` : `no ${key}`)).join(', ');
}

/** The two targets of an upgrade. The older one claims only what both can do. */
export async function upgradePair(
  plan: NewPlan,
  first: Target,
  version: string,
  context: Preparation,
): Promise<Record<'older' | 'newer', Target>> {
  const release = parseRelease(version);
  refuseUpgrade(plan.target, first, release);
  const newer = beside(
    await resolveTarget({ ...plan, target: { kind: 'release', version: release } }, context, first.access),
    first,
  );
  newer.timing(settingsOf(plan));
  const capabilities = first.capabilities.filter((capability) => newer.capabilities.includes(capability));
  return { older: { ...beside(first, newer), capabilities }, newer };
}

/** The catalog's bugs that the upgrade brings in. Random faults seldom meet them, so a valid run says nothing of them. */
function gainsOf(plan: NewPlan & Partial<Pick<Plan, 'subject'>>, newer: string): Result['gains'] {
  const older = plan.subject?.version ?? newer;
  const isGained = (bug: Scenario): boolean =>
    bug.affected.zookeeper !== undefined &&
    !bug.affected.client &&
    standingOf(bug, older) !== 'affected' &&
    standingOf(bug, newer) === 'affected';
  const bugs = scenarios.filter(isGained).map(({ id, title }) => ({ id, title }));
  const options = [...targetWords(plan.target), '--upgrade-to', newer, ...wordsFor(OPTIONS.config, plan.config)];
  return bugs.length > 0 ? { bugs, command: commandLine(['zooquake', 'reproduce', 'all', ...options]) } : undefined;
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
