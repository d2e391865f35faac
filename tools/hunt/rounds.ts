import type { Fault, FaultContext } from '../../harness/nemesis.js';
import type { Random } from '../../harness/random.js';
import type { Settings } from '../../harness/target.js';
import type { ScheduledFault } from '../../history/plan.js';
import { findNemeses } from '../../runs/context.js';

/** One short test of a hunt. With no schedule, its seed plans its faults. */
export interface Round {
  /** What it is after. The same symptom under another theme is likely to be another bug. */
  theme: 'recovery' | 'slowness' | 'races' | 'clocks' | 'outages';
  seed: number;
  workload: string;
  nemeses: string[];
  nodes: number;
  /** How long its load lasts. */
  ticks: number;
  settings: Settings;
  schedule?: { faults: ScheduledFault[] };
}

/** A round as it was played. */
export interface PlayedRound extends Round, Pick<FaultContext, 'timing'> {
  faults: ScheduledFault[];
}

type Mix = Pick<Round, 'theme' | 'workload' | 'nemeses'>;

const episodes = (workload: string): Mix => ({ theme: 'recovery', workload, nemeses: ['protocol'] });

/**
 * Fresh rounds take turns through these. A fault that only makes things late is drowned by faults that end a leader's
 * term, so it gets rounds of its own, with clients whose sessions are short.
 */
const MIXES: ((random: Random) => Mix)[] = [
  () => episodes('mixed'),
  () => ({ theme: 'slowness', workload: 'ephemeral', nemeses: ['delay'] }),
  () => episodes('tree'),
  (random) => ({ theme: 'races', workload: 'races', nemeses: [random.pick(['delay', 'slow-disk', 'partition'])] }),
  () => episodes('mixed'),
  () => ({ theme: 'clocks', workload: 'session', nemeses: ['clock'] }),
  (random) => episodes(random.pick(['ephemeral', 'set', 'watch'])),
  (random) => ({
    theme: 'recovery',
    workload: 'mixed',
    nemeses: ['protocol', random.pick(['partition', 'pause', 'delay', 'slow-disk'])],
  }),
  (random) => ({ theme: 'slowness', workload: 'ephemeral', nemeses: [random.pick(['delay', 'slow-disk'])] }),
  () => episodes('mixed'),
  (random) => ({
    theme: 'outages',
    workload: random.pick(['mixed', 'watch']),
    nemeses: random.shuffled(['partition', 'kill', 'power-loss', 'pause']).slice(0, 2),
  }),
];

const FIELD_CHANGE_CHANCE = 0.25;

export function freshRound(random: Random, turn: number): Round {
  const mix = (MIXES[turn % MIXES.length] as (random: Random) => Mix)(random);
  const settings: Settings = {};
  // Frequent snapshots and new logs; and a snapshot, not the log on disk, for a follower that is far behind.
  if (random.chance(0.55)) settings.snapCount = random.pick(['100', '100', '300']);
  if (random.chance(0.7)) settings.snapshotSizeFactor = '-1';
  if (random.chance(0.3)) settings.syncLimit = '15';
  const hasEpisodes = mix.nemeses.includes('protocol');
  const nodes = hasEpisodes && random.chance(0.15) ? 5 : 3;
  // Episodes take their time, and so does meeting every kind of operation of `mixed`.
  const ticks = hasEpisodes || mix.workload === 'mixed' ? 100 : 50;
  return { ...mix, seed: random.integer(0, 1e9), nodes, ticks, settings };
}

/** The same round, with some fields of each fault taken from a newly planned one. */
export function variationOf({ faults, timing, ...round }: PlayedRound, random: Random): Round {
  const nodes = Array.from({ length: round.nodes }, (_, at) => at + 1);
  const vary = ({ fault, ...entry }: ScheduledFault): ScheduledFault => {
    const [nemesis] = findNemeses([entry.nemesis]);
    const fresh = Object.entries(nemesis?.plan({ random, timing, nodes, turn: 1, isOpening: false }) ?? {});
    const changes = fresh.filter(() => random.chance(FIELD_CHANGE_CHANCE));
    return { ...entry, fault: { ...(fault as Fault), ...Object.fromEntries(changes) } };
  };
  // In another order, since what a fault meets depends on those before it.
  const varied = random.shuffled(faults.map(vary)).map((fault, at) => ({ ...fault, atMs: faults[at]?.atMs ?? 0 }));
  return { ...round, seed: random.integer(0, 1e9), schedule: { faults: varied } };
}
