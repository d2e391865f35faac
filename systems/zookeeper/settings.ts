import type { Settings } from '../../harness/target.js';
import type { Timing } from '../../history/notes.js';
import type { NewPlan, Plan } from '../../history/plan.js';

/** Short ticks, so that many elections and expiries fit into a run. */
export const DEFAULT_SETTINGS: Settings = {
  tickTime: '200',
  initLimit: '15',
  syncLimit: '10',
  maxSessionTimeout: '120000',
};

/** A simulated disk is memory, and keeps the logs of three snapshots. */
const IN_SIMULATION: Settings = { snapCount: '20000' };

/** The settings that a run's nodes get. */
export function settingsOf({
  config,
  settings,
  runtime,
}: Pick<Plan, 'config' | 'settings'> & Partial<Pick<Plan, 'runtime'>>): Settings {
  return { ...DEFAULT_SETTINGS, ...(runtime === 'simulation' && IN_SIMULATION), ...config?.settings, ...settings };
}

/** A step of a roll: keys to change, as `key=value,...`, or a whole file. Until that is read, it is the file's name. */
export type RollStep = string | NonNullable<Plan['config']>;

/** The keys of a step, unless it names a file. A value may be a list with commas of its own. */
export function settingsInStep(step: string): Settings | undefined {
  if (!/^[\w.-]+\s*=/.test(step)) return undefined;
  const pairs = step.split(/[,\s]+(?=[\w.-]+\s*=)/).map((pair) => pair.split(/=(.*)/s).map((part) => part.trim()));
  return Object.fromEntries(pairs);
}

/** The settings that a run's nodes begin with, and then those after each step of its roll. */
export function stagesOf(plan: Pick<NewPlan, 'config' | 'settings'> & Partial<Pick<NewPlan, 'drive'>>): Settings[] {
  const stages = [settingsOf(plan)];
  for (const step of (plan.drive?.kind === 'test' && (plan.drive.roll as RollStep[] | undefined)) || []) {
    stages.push(
      typeof step === 'string' ? { ...stages.at(-1), ...settingsInStep(step) } : settingsOf({ ...plan, config: step }),
    );
  }
  return stages;
}

/** The timing that these keys of zoo.cfg give, by ZooKeeper's rules. */
export function timingOf(settings: Settings): Timing {
  const positive = (key: string, otherwise: number): number =>
    Number(settings[key]) > 0 ? Number(settings[key]) : otherwise;
  const tickMs = positive('tickTime', 3000);
  return {
    tickMs,
    initLimit: positive('initLimit', 10),
    syncLimit: positive('syncLimit', 5),
    minSessionMs: positive('minSessionTimeout', 2 * tickMs),
    maxSessionMs: positive('maxSessionTimeout', 20 * tickMs),
  };
}
