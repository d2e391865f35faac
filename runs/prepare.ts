import type { Need, Package } from '../harness/package.js';
import type { System } from '../harness/system.js';
import type { Settings, Target } from '../harness/target.js';
import { distinct } from '../history/collections.js';
import { NotApplicable, Unsupported } from '../history/input-error.js';
import type { NewPlan, Plan, TargetChoice } from '../history/plan.js';
import { zookeeper } from '../systems/zookeeper/index.js';
import type { RunContext } from './context.js';
import { hasOwnCode, systemOf } from './context.js';
import { commandFor } from './describe.js';
import { packagesFor } from './packages/index.js';
import { abilitiesFor, whyNotOn } from './runtimes.js';

/** A plan whose target is ready. Nothing is started or stored yet. */
export interface PreparedRun {
  plan: Plan;
  system: System;
  target: Target;
  packages: Package[];
}

export const settingsFor = (system: System, plan: NewPlan): Settings => system.settings?.(plan) ?? plan.settings;

/** A defect is named in the plan alone: the target's own name goes into the history, where checkers could see it. */
export function subjectOf(choice: TargetChoice, { subject }: Target): Plan['subject'] {
  if (choice.kind !== 'builtin' || choice.defect === undefined) return subject;
  return { ...subject, name: `${subject.name} (defect ${choice.defect})` };
}

/** Fetches what the plan needs, and refuses what its target cannot do. */
export async function prepare(planned: NewPlan, context: RunContext = {}): Promise<PreparedRun> {
  const { signal, observer } = context;
  const system = systemOf(planned, context) ?? zookeeper;
  const targetContext = { signal, progress: (text: string) => observer?.onStatus?.(text) };
  let target = await system.target(planned, targetContext);
  const subject = subjectOf(planned.target, target);
  const plan: Plan = {
    ...planned,
    drive: { ...planned.drive },
    startedAt: new Date().toISOString(),
    subject,
    command: '',
  };
  const packages = packagesFor(plan, context, 'running');
  for (const each of packages) target = (await each.prepare?.(target, plan, targetContext)) ?? target;
  // A target refuses bad settings here.
  target.timing(settingsFor(system, plan));

  const offered: Need[] = [...target.capabilities, ...abilitiesFor(plan.runtime, target)];
  const needs = [...packages.flatMap(({ needs = [] }) => needs), ...(plan.observers ? ['observers' as const] : [])];
  const lacking = distinct(needs.filter((need) => !offered.includes(need)));
  if (lacking.length > 0) {
    const { drive } = plan;
    const what = drive.kind === 'test' ? `This test of the ${drive.workload} workload` : `The scenario ${drive.id}`;
    const [unfit] = lacking.flatMap((need) => whyNotOn(plan.runtime, need) ?? []);
    if (unfit) throw new NotApplicable(`${what} ${unfit.cause}.`, unfit.nextStep);
    const subjects =
      target.subject.name + (drive.kind === 'test' && drive.upgrade ? ` or by ${drive.upgrade.name}` : '');
    throw new Unsupported(
      `${what} needs ${lacking.join(' and ')}, which is not supported by ${subjects}.`,
      'Choose another target.',
    );
  }
  plan.command = hasOwnCode(context) ? `the program that made this run, with { seed: ${plan.seed} }` : commandFor(plan);
  return { plan, system, target, packages };
}
