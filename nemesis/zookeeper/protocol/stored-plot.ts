// Release 0.1.0 stored an episode in a run's schedule as one fixed plot. This gives the moves that play it.

import type { Fault } from '../../../harness/nemesis.js';
import type { NodeId } from '../../../history/ids.js';
import { TOO_MANY_FOR_A_DIFF } from '../../../systems/zookeeper/moves.js';
import type { Episode, Move } from './episode.js';
import type { Trap } from './traps.js';

export interface StoredPlot extends Fault {
  order: NodeId[];
  departure: 'crash' | 'cut-off' | 'deposed' | 'blackout' | 'stays';
  awayMs: number;
  newEpoch: boolean;
  farBehind: boolean;
  bystander: 'stays' | 'leaves-first' | 'leaves-last';
  traps: Trap[];
  sequel: 'none' | 'crash-again' | 'take-the-lead' | 'lose-the-leader';
  sequelAfterMs: number;
}

const ALONE = { ms: 300, writes: 0 };
const CRASH = { do: 'leave', how: 'crash' } as const;
const FIRST = { do: 'return', which: 'first' } as const;
const LAST = { do: 'return', which: 'last' } as const;

const DEPARTURES: Record<StoredPlot['departure'], Move[]> = {
  crash: [{ ...CRASH, who: 'follower' }],
  'cut-off': [{ do: 'leave', who: 'follower', how: 'cut-off' }],
  deposed: [{ ...CRASH, who: 'leader', after: { handicap: 'unheard', ...ALONE } }],
  blackout: [{ ...CRASH, who: 'all', after: { handicap: 'unheard', ...ALONE } }, FIRST, LAST],
  stays: [],
};

const SEQUELS: Record<StoredPlot['sequel'], Move[]> = {
  none: [],
  'crash-again': [{ ...CRASH, who: 'recovered' }],
  'take-the-lead': [{ ...CRASH, who: 'leader', after: { handicap: 'heard-by-one', ...ALONE } }, FIRST],
  'lose-the-leader': [{ ...CRASH, who: 'recovered' }, { ...CRASH, who: 'leader' }, FIRST, FIRST],
};

export function asEpisode(stored: Episode | StoredPlot): Episode {
  if ('moves' in stored) return stored;
  const { order, durationMs, departure, bystander, traps } = stored;
  const when = (isSo: boolean, ...moves: Move[]): Move[] => (isSo ? moves : []);
  const wait: Move = { do: 'wait', ms: stored.awayMs };
  const [trap, ...later] = traps;
  const absence: Move[] = [
    ...when(bystander === 'leaves-first', { ...CRASH, who: 'follower' }, wait),
    ...DEPARTURES[departure],
    ...when(stored.newEpoch && (departure === 'crash' || departure === 'cut-off'), { do: 'elect', who: 'leader' }),
    ...when(stored.farBehind, { do: 'write', count: TOO_MANY_FOR_A_DIFF, bytes: 0 }),
    wait,
    ...when(bystander === 'leaves-last', { ...CRASH, who: 'follower' }),
    { ...(bystander === 'leaves-last' ? FIRST : LAST), trap },
  ];
  const moves: Move[] = [
    ...when(departure !== 'stays', ...absence),
    ...(departure === 'stays' ? traps : later).map((each): Move => ({ do: 'trap', who: 'recovered', trap: each })),
    { do: 'wait', ms: stored.sequelAfterMs },
    ...SEQUELS[stored.sequel],
  ];
  return { order, durationMs, moves };
}
