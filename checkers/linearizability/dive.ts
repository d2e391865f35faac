import { Agenda } from './agenda.js';
import { type Effort, Explorer, type Problem } from './explorer.js';

/** A search that can be put aside. It yields the work that it has done since it last did. */
export type Search<Outcome> = Generator<number, Outcome, void>;

export const WORK_PER_TURN = 2048;

/** How far dives have come: all that returns before `level` has an order. */
export interface Front {
  level: number;
  /** Whether the diving is over. */
  isFinal: boolean;
}

/** Depth-first: takes the first way past each return, and comes back for others only when stuck. Quick to succeed. */
export function* dive(
  problem: Problem,
  effort: Effort,
  front: Front,
): Search<{ succeeded: boolean; isExact: boolean }> {
  const explorer = new Explorer(problem, effort);
  const agenda = new Agenda(0);
  explorer.enter(agenda);
  while (true) {
    const start = explorer.work;
    const succeeded = advance(explorer, agenda, front, problem.timeline.levels, start + WORK_PER_TURN);
    if (succeeded !== undefined) return { succeeded, isExact: explorer.seen.isExact };
    yield explorer.work - start;
  }
}

function advance(explorer: Explorer, agenda: Agenda, front: Front, levels: number, until: number): boolean | undefined {
  while (explorer.work < until) {
    const outcome = explorer.step(agenda);
    if (outcome === 'passed') {
      if (agenda.level + 1 === levels) return true;
      agenda.descend();
      front.level = Math.max(front.level, agenda.level);
      if (!explorer.enter(agenda)) agenda.ascend();
    } else if (outcome === 'exhausted') {
      if (agenda.level === 0) return false;
      agenda.ascend();
    }
  }
  return undefined;
}
