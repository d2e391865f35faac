import { countLeading } from '../../collections.js';
import type { Operation } from '../../linearizability/index.js';
import { type Action, type NodeState, nodeModel } from './node-model.js';

/** Only the latest few unanswered writes are tried, and at most `LONGEST_RUN` of them between two answered operations. */
const SPARES_TRIED = 6;
const LONGEST_RUN = 3;
const MOST_WAYS = 8;

/** One choice of the unanswered writes that took effect so far, and where it leads. */
interface Way {
  state: NodeState;
  lastInvoked: number;
  used: readonly Operation<Action>[];
}

const NONE: readonly Operation<Action>[] = [];

/**
 * Tries one order of a znode's answered operations, which it is given one by one. An order that holds by values and real
 * time is a proof, wherever it came from. One that does not hold proves nothing.
 */
export class Candidate {
  /** Where the operations' calls are in the history, for the search if this order does not hold. */
  readonly places: number[] = [];
  private ways: Way[];
  private spares: Operation<Action>[] | undefined;

  constructor(state: NodeState) {
    this.ways = [{ state, lastInvoked: -1, used: NONE }];
  }

  get holds(): boolean {
    return this.ways.length > 0;
  }

  giveUp(): void {
    this.ways = [];
  }

  /** Takes the unanswered writes first, in order of sending. */
  offer(spare: Operation<Action>): void {
    this.spares ??= [];
    this.spares.push(spare);
  }

  append(action: Action, invoked: number, completed: number): void {
    const [only] = this.ways;
    if (!only || (this.ways.length === 1 && advance(only, action, invoked, completed))) return;
    for (let ways = this.ways, run = 0; run <= LONGEST_RUN; run++) {
      this.ways = distinct(ways.filter((way) => advance(way, action, invoked, completed)));
      if (this.holds) return;
      ways = distinct(ways.flatMap((way) => this.withOneMore(way, completed)));
    }
  }

  private withOneMore({ state, lastInvoked, used }: Way, sentBefore: number): Way[] {
    const spares = this.spares ?? NONE;
    const sent = countLeading(spares, ({ invoked }) => invoked < sentBefore);
    return spares
      .slice(Math.max(0, sent - SPARES_TRIED), sent)
      .reverse()
      .flatMap((spare) => {
        const after = used.includes(spare) ? undefined : nodeModel.step(state, spare.action);
        if (after === undefined || after === state) return [];
        return { state: after, lastInvoked: Math.max(lastInvoked, spare.invoked), used: [...used, spare] };
      });
  }
}

/** Leaves the way as it was if the operation cannot come next on it. */
function advance(way: Way, action: Action, invoked: number, completed: number): boolean {
  const state = nodeModel.step(way.state, action);
  if (state === undefined || completed <= way.lastInvoked) return false;
  way.state = state;
  way.lastInvoked = Math.max(way.lastInvoked, invoked);
  return true;
}

function distinct(ways: Way[]): Way[] {
  const isSame = ({ state: a }: Way, { state: b }: Way): boolean => a?.version === b?.version && a?.data === b?.data;
  return ways.filter((way, at) => ways.findIndex((other) => isSame(way, other)) === at).slice(0, MOST_WAYS);
}
