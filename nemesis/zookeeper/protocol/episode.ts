import type { Fault } from '../../../harness/nemesis.js';
import type { NodeId } from '../../../history/ids.js';
import type { Change } from './backlog.js';
import type { Trap } from './traps.js';

/** A role, which is filled when the move is made. `recovered` is the node that last returned or met a trap. */
export type Role = 'leader' | 'follower' | 'recovered';

/** What is wrong with a node for a while before it leaves. */
export type Handicap =
  /** What it sends to other nodes is held. A leader then writes alone. */
  | 'unheard'
  /** As `unheard`, but for the recovered node, which so becomes the one that knows most. */
  | 'heard-by-one'
  /** What it is sent is held. A follower lags, and a leader's proposals are logged everywhere and never committed. */
  | 'deaf'
  /** Its log is blocked, so that it applies what it has not stored. */
  | 'unlogged';

export interface Leave {
  do: 'leave';
  who: Role | 'all';
  /** An `unaware` node is cut off, and not told. One that `stays` is only rid of its handicap. */
  how: 'cut-off' | 'unaware' | 'crash' | 'power-loss' | 'stays';
  /** `writes` are sent to the leader meanwhile, and not waited for. */
  after?: { handicap: Handicap; ms: number; writes: number; bytes?: number };
}

/** Each move makes sense in any state of the ensemble, or does nothing. So any of them can follow any other. */
export type Move =
  | Leave
  /** Of the nodes that are away, the one that left first or last comes back. */
  | { do: 'return'; which: 'first' | 'last'; trap?: Trap }
  /** The running nodes elect again. The trap is for `who`. */
  | { do: 'elect'; who: Role; trap?: Trap }
  | { do: 'trap'; who: Role; trap: Trap }
  /** Commits `count` transactions, of which some make a znode of `bytes`. The next trap makes the `changes` to those, as it holds a node. */
  | { do: 'write'; count: number; bytes: number; changes?: Change[] }
  /** Holds what clients send until the next `write` or `look`, so that epochs can pass with no transaction in them. */
  | { do: 'hush' }
  | { do: 'wait'; ms: number }
  /** Compares the nodes that have recovered with their leader. */
  | { do: 'look' };

/** Moves in Zab, one after another. Whoever is still away at the end comes back. */
export interface Episode extends Fault {
  /** Which node fills a role, where several could. */
  order: NodeId[];
  moves: Move[];
}

/** Variants with fewer or plainer moves, the smallest first. */
export function simplifyEpisode(episode: Episode): Episode[] {
  const { moves } = episode;
  const half = moves.length >> 1;
  const halves = half > 1 ? [moves.slice(0, half), moves.slice(half)] : [];
  const shorter = moves.flatMap((move, at) => (moves.length > 1 && move.do !== 'look' ? [moves.toSpliced(at, 1)] : []));
  const plainer = moves.flatMap((move, at) => {
    if (move.do === 'leave' && move.after) return [moves.with(at, { ...move, after: undefined })];
    if ((move.do === 'return' || move.do === 'elect') && move.trap)
      return [moves.with(at, { ...move, trap: undefined })];
    return [];
  });
  return [...halves, ...shorter.reverse(), ...plainer].map((fewer) => ({ ...episode, moves: fewer }));
}
