import type { Settings } from '../../harness/target.js';
import type { Timing } from '../../history/notes.js';
import type { Plan } from '../../history/plan.js';

/** Short ticks, so that many elections and expiries fit into a run. */
export const DEFAULT_SETTINGS: Settings = {
  tickTime: '200',
  initLimit: '15',
  syncLimit: '10',
  maxSessionTimeout: '120000',
};

/** The settings that a run's nodes get. */
export function settingsOf({ config, settings }: Pick<Plan, 'config' | 'settings'>): Settings {
  return { ...DEFAULT_SETTINGS, ...config?.settings, ...settings };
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
