import type { Fault, FaultContext } from '../../../harness/nemesis.js';
import type { Random } from '../../../harness/random.js';
import type { NodeId } from '../../../history/ids.js';
import { planCrashTrap, planFileTrap, planPacketTrap, planServingTrap, type Trap } from './traps.js';

/** The story of one outage: a node goes away, meets traps as it recovers, and then something else goes wrong. */
export interface Episode extends Fault {
  order: NodeId[];
  /**
   * How the victim goes. In `deposed` and `blackout` the leader first writes alone for a while; then it is the victim,
   * or every node is killed. With `stays`, the traps meet a node that is serving.
   */
  departure: 'crash' | 'cut-off' | 'deposed' | 'blackout' | 'stays';
  awayMs: number;
  /** While it is away, the others elect again. */
  newEpoch: boolean;
  /** While it is away, the others commit too much for a DIFF. */
  farBehind: boolean;
  /** Another follower, which misses the recovery and returns at the very end. */
  bystander: 'stays' | 'leaves-first' | 'leaves-last';
  traps: Trap[];
  sequel: 'none' | 'crash-again' | 'take-the-lead' | 'lose-the-leader';
  sequelAfterMs: number;
}

type Plot = Pick<Episode, 'departure' | 'bystander' | 'sequel'> & Partial<Episode>;

const DEPARTURES = ['crash', 'crash', 'cut-off', 'cut-off', 'deposed', 'blackout'] as const;

/** Parts that are drawn one by one seldom make a story in which a mistake can show, so these go together. */
const PLOTS: ((random: Random, tickMs: number) => Plot)[] = [
  // What it took in as it recovered must be right in its memory, or on its disk.
  (random) => ({ departure: random.pick(DEPARTURES), bystander: 'stays', sequel: 'none' }),
  (random) => ({
    departure: random.pick(DEPARTURES),
    bystander: 'stays',
    sequel: random.pick(['none', 'crash-again', 'take-the-lead']),
  }),
  // Entering a new epoch changes all of its files. It must be able to start from whatever a crash leaves of that.
  (random) => ({
    departure: 'cut-off',
    newEpoch: true,
    bystander: 'stays',
    traps: [planCrashTrap(random), planCrashTrap(random)],
    sequel: 'none',
  }),
  // It must pass on what it took in, to a node that has been away for longer.
  (random) => ({ departure: random.pick(DEPARTURES), bystander: 'leaves-first', sequel: 'take-the-lead' }),
  // It must not outvote a node that knows more, nor forget what it has acknowledged.
  (random) => ({ departure: random.pick(DEPARTURES), bystander: 'leaves-last', sequel: 'lose-the-leader' }),
  // What it wrote while it served must be enough to start from.
  (random, tickMs) => ({
    departure: 'stays',
    bystander: 'stays',
    traps: [planServingTrap(random, tickMs)],
    sequel: 'crash-again',
  }),
];

export function planEpisode({ random, timing: { tickMs }, nodes }: FaultContext): Episode {
  const planTrap = (): Trap => (random.chance(0.5) ? planPacketTrap : planFileTrap)(random, tickMs);
  return {
    order: random.shuffled(nodes),
    awayMs: random.integer(tickMs / 2, 3 * tickMs),
    newEpoch: random.chance(0.5),
    farBehind: random.chance(0.3),
    traps: Array.from({ length: random.pick([0, 1, 1, 1, 1, 2, 2, 3]) }, planTrap),
    sequelAfterMs: random.magnitude(tickMs / 20, 3 * tickMs),
    // An episode lasts as long as its story does.
    durationMs: 0,
    ...random.pick(PLOTS)(random, tickMs),
  };
}
