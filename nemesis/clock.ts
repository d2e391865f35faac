import type { Fault, FaultContext, Nemesis } from '../harness/nemesis.js';
import type { ClockSetting } from '../harness/runtime.js';
import { duration } from '../history/format.js';
import { type Aim, ANYONE, describeNodes, MISSED, planAim, planDuration, resolveAim } from './aim.js';

const HOUR_MS = 3_600_000;

function planSetting({ random, timing }: FaultContext): ClockSetting {
  const sign = random.pick([-1, 1]);
  switch (random.pick(['step', 'step', 'strobe', 'drift'] as const)) {
    case 'step':
      return { offsetMs: sign * random.magnitude(timing.tickMs / 4, HOUR_MS) };
    case 'strobe': {
      const amplitudeMs = sign * random.magnitude(timing.tickMs / 4, HOUR_MS / 60);
      return { offsetMs: 0, strobe: { amplitudeMs, periodMs: random.magnitude(2, 5 * timing.tickMs) } };
    }
    case 'drift':
      return { offsetMs: 0, driftRate: (sign * random.magnitude(1, sign > 0 ? 1000 : 90)) / 100 };
  }
}

function describe({ offsetMs, strobe, driftRate }: ClockSetting): string {
  if (strobe) return `strobed by ${duration(strobe.amplitudeMs)} every ${strobe.periodMs} ms`;
  return driftRate ? `drifted by ${Math.round(driftRate * 100)}%` : `stepped by ${duration(offsetMs)}`;
}

export const clock: Nemesis<Fault & { aim: Aim; setting: ClockSetting }> = {
  name: 'clock',
  summary: 'steps, strobes or drifts the wall clock of nodes, by milliseconds up to an hour',
  needs: ['clocks'],
  disturbs: 'clocks',
  plan: (context) => ({
    aim: planAim(context, ANYONE),
    setting: planSetting(context),
    durationMs: planDuration(context),
  }),
  async strike({ aim, setting }, { cluster, time }) {
    const nodes = await resolveAim(aim, cluster, time);
    if (nodes.length === 0) return MISSED;
    for (const node of nodes) cluster.setClock(node, setting);
    return {
      nodes,
      async heal() {
        for (const node of nodes) cluster.setClock(node, { offsetMs: 0 });
        // The runtime starts no node whose clock it does not control.
        return { landed: true, evidence: `the wall clock of ${describeNodes(nodes)} ${describe(setting)}` };
      },
    };
  },
};
