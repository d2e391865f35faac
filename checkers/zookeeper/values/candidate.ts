import type { Operation } from '../../linearizability/index.js';
import { countLeading } from '../collections.js';
import { type Action, type NodeState, nodeModel } from './node-model.js';

/** Of the unanswered writes, so many of the latest are tried, in runs of up to this length. */
const SPARES_TRIED = 6;
const LONGEST_RUN = 3;

/**
 * Tries one order of a node's operations, which it is given one by one. An order that holds by values and real time
 * is a proof, wherever it came from. One that does not hold proves nothing.
 */
export class Candidate {
  holds = true;
  /** Where the operations' calls are in the history, for the search if this order does not hold. */
  readonly places: number[] = [];
  private state: NodeState = nodeModel.initial;
  private lastInvoked = -1;
  private spares: Operation<Action>[] | undefined;

  /** Takes the unanswered writes first, in order of sending. */
  offer(spare: Operation<Action>): void {
    this.spares ??= [];
    this.spares.push(spare);
  }

  append(action: Action, invoked: number, completed: number): void {
    if (!this.holds) return;
    const state = nodeModel.step(this.state, action);
    const next = state === undefined ? this.afterSpares(action, completed) : state;
    this.holds = next !== undefined && completed > this.lastInvoked;
    this.state = next ?? null;
    this.lastInvoked = Math.max(this.lastInvoked, invoked);
  }

  /** Puts the fewest unanswered writes before the action that make it possible. */
  private afterSpares(action: Action, completed: number): NodeState | undefined {
    const { spares = [] } = this;
    const sent = countLeading(spares, ({ invoked }) => invoked < completed);
    const latest = spares.slice(Math.max(0, sent - SPARES_TRIED), sent).reverse();
    const ways = [{ state: this.state, used: [] as Operation<Action>[] }];
    for (const { state, used } of ways) {
      const next = nodeModel.step(state, action);
      if (next !== undefined) {
        this.spares = spares.filter((spare) => !used.includes(spare));
        this.lastInvoked = Math.max(this.lastInvoked, ...used.map(({ invoked }) => invoked));
        return next;
      }
      for (const spare of used.length < LONGEST_RUN ? latest : []) {
        const after = used.includes(spare) ? undefined : nodeModel.step(state, spare.action);
        if (after !== undefined) ways.push({ state: after, used: [...used, spare] });
      }
    }
    return undefined;
  }
}
