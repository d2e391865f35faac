import type { Random } from '../../harness/random.js';
import type { Settings } from '../../harness/target.js';
import type { Capability } from '../../history/notes.js';
import { dealTunings } from '../../systems/zookeeper/tunings.js';

/** One short test of a hunt. */
export interface Round {
  /** What it is after. The same symptom under another theme is likely to be another bug. */
  theme:
    | 'recovery'
    | 'slowness'
    | 'races'
    | 'clocks'
    | 'outages'
    | 'standalone'
    | 'membership'
    | 'features'
    | 'calm'
    | 'accidents';
  seed: number;
  workload: string;
  nemeses: string[];
  nodes: number;
  observers?: number;
  concurrency?: number;
  /** Operations a second. */
  rate: number;
  /** How long its load lasts. */
  ticks: number;
  settings: Settings;
}

type Mix = Pick<Round, 'theme' | 'workload' | 'nemeses' | 'ticks'> & Partial<Round> & { needs?: Capability };

const RATE = 100;

/**
 * To form an ensemble and to restart it at the end costs as much as several episodes, so their rounds are long. Their load
 * is light, since a recovery needs only some transactions in flight, and each connection costs CPU at each election.
 */
const EPISODES: Mix = { theme: 'recovery', workload: 'churn', nemeses: ['protocol'], ticks: 300, rate: 30 };
const FEW = 3;

/** Most races between requests are within one server, and one is the cheapest to start. */
const RACES: Mix = { theme: 'races', workload: 'races', nemeses: ['slow-disk'], nodes: 1, ticks: 50 };

const STANDALONE: Mix = { theme: 'standalone', workload: 'mixed', nemeses: ['protocol'], nodes: 1, ticks: 75 };
const PURGING = { snapCount: '100', 'autopurge.purgeInterval': '1' };

/** Code that runs only with a setting of its own. */
const FEATURES: Mix = { theme: 'features', workload: 'churn', nemeses: ['restart'], ticks: 30 };
const LOCAL_SESSIONS = { localSessionsEnabled: 'true', localSessionsUpgradingEnabled: 'true' };
const EAGER_ACLS = { enableEagerACLCheck: 'true' };
const OTHER_WATCH_MANAGER = { watchManagerName: 'org.apache.zookeeper.server.watch.WatchManagerOptimized' };

/**
 * Rounds take turns through these. A fault that only makes things late is drowned by faults that end a leader's term, so
 * it gets rounds of its own.
 */
const MIXES: ((random: Random) => Mix)[] = [
  () => EPISODES,
  () => ({ ...EPISODES, observers: 1 }),
  (random) => ({ ...RACES, nodes: 3, nemeses: [random.pick(['delay', 'slow-disk'])] }),
  // A fault excuses any election and any lost connection, so only a round with none can show a needless one.
  () => ({ theme: 'calm', workload: 'mixed', nemeses: ['none'], ticks: 45, observers: 1 }),
  () => ({
    ...FEATURES,
    workload: 'contract',
    rate: 20,
    ticks: 25,
    settings: { ...EAGER_ACLS, largeRequestThreshold: '100' },
    needs: 'usual-contract',
  }),
  () => ({ theme: 'slowness', workload: 'ephemeral', nemeses: ['delay'], ticks: 50 }),
  () => STANDALONE,
  () => ({ theme: 'clocks', workload: 'session', nemeses: ['clock'], ticks: 50, rate: 50, observers: 1 }),
  (random) => ({ ...EPISODES, workload: random.pick(['watch', 'edges']), concurrency: FEW, rate: 10 }),
  () => RACES,
  () => ({ ...EPISODES, nodes: 5 }),
  () => ({
    theme: 'membership',
    workload: 'churn',
    nemeses: ['membership'],
    ticks: 75,
    rate: 30,
    observers: 1,
    needs: 'reconfig',
  }),
  () => ({ ...FEATURES, workload: 'quota', nodes: 1, settings: { enforceQuota: 'true' }, needs: 'hard-quotas' }),
  () => ({
    ...FEATURES,
    workload: 'mixed',
    ticks: 45,
    observers: 1,
    settings: LOCAL_SESSIONS,
    needs: 'local-sessions',
  }),
  // No leader mends what a standalone server has stored wrongly.
  () => ({
    ...STANDALONE,
    workload: 'edges',
    nemeses: ['power-loss', 'restart'],
    rate: 30,
    ticks: 45,
    settings: PURGING,
  }),
  () => ({ ...FEATURES, workload: 'edges', nemeses: ['none'], concurrency: FEW, ticks: 15, settings: EAGER_ACLS }),
  () => ({ theme: 'accidents', workload: 'churn', nemeses: ['corrupt'], ticks: 50 }),
  () => ({ ...FEATURES, workload: 'watch', nemeses: ['none'], nodes: 1, ticks: 15, settings: OTHER_WATCH_MANAGER }),
  // Under any other load, a write of some other client comes between each two of one's own.
  () => ({ ...RACES, nemeses: ['none'], concurrency: 1, ticks: 25 }),
  (random) => ({ ...EPISODES, nemeses: ['protocol', random.pick(['partition', 'pause', 'delay', 'slow-disk'])] }),
  () => EPISODES,
  (random) => ({
    theme: 'slowness',
    workload: random.pick(['ephemeral', 'edges']),
    nemeses: [random.pick(['delay', 'slow-disk'])],
    ticks: 50,
  }),
  () => EPISODES,
  (random) => ({
    theme: 'outages',
    workload: 'mixed',
    nemeses: random.shuffled(['partition', 'restart', 'client-partition', 'pause']).slice(0, 2),
    ticks: 75,
  }),
  () => EPISODES,
];

/** Gives rounds without end. What needs a capability that the target lacks is left out. */
export function dealRounds(random: Random, capabilities: readonly Capability[]): () => Round {
  const nextTuning = dealTunings(random.fork('tunings'));
  const nextOtherTuning = dealTunings(random.fork('other tunings'));
  let turn = 0;
  return function next() {
    const { needs, ...mix } = (MIXES[turn++ % MIXES.length] as (random: Random) => Mix)(random);
    if (needs && !capabilities.includes(needs)) return next();
    return {
      nodes: 3,
      rate: RATE,
      ...mix,
      observers: capabilities.includes('observers') ? mix.observers : undefined,
      seed: random.integer(0, 1e9),
      // Most settings matter only to a recovery, so its rounds have a deck of their own.
      settings: { ...(mix.theme === 'recovery' ? nextTuning() : nextOtherTuning()), ...mix.settings },
    };
  };
}
