import type { Fault, FaultContext } from '../../harness/nemesis.js';
import type { NodeId } from '../../history/ids.js';
import { planFileTrap, planLogTrap, planPacketTrap, type Trap } from './traps.js';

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

export function planEpisode({ random, timing: { tickMs }, nodes }: FaultContext): Episode {
  const departure = random.pick([
    'crash',
    'crash',
    'crash',
    'cut-off',
    'cut-off',
    'cut-off',
    'deposed',
    'blackout',
    'stays',
  ] as const);
  const bystander = random.pick(['stays', 'stays', 'stays', 'leaves-first', 'leaves-last'] as const);
  const planTrap = (): Trap => (random.chance(0.5) ? planPacketTrap : planFileTrap)(random, tickMs);
  return {
    order: random.shuffled(nodes),
    departure,
    awayMs: random.integer(tickMs / 2, 3 * tickMs),
    newEpoch: random.chance(0.5),
    farBehind: random.chance(0.3),
    bystander,
    traps:
      departure === 'stays'
        ? [planLogTrap(random, tickMs)]
        : Array.from({ length: random.pick([0, 1, 1, 1, 2, 2, 3]) }, planTrap),
    // A node that missed the recovery matters only if it later depends on the victim.
    sequel: random.pick(
      bystander === 'stays' ? ['none', 'none', 'crash-again', 'take-the-lead'] : ['take-the-lead', 'lose-the-leader'],
    ),
    sequelAfterMs: random.magnitude(1, 3 * tickMs),
    // An episode lasts as long as its story does.
    durationMs: 0,
  };
}
