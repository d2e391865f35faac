import { Agenda, type Effort, Explorer, type Problem } from './explorer.js';

/** A search that can be put aside. It yields the work that it has done since it last did. */
export type Search<Outcome> = Generator<number, Outcome, void>;

export const WORK_PER_TURN = 2048;

/** Depth-first: takes the first way past each return, and comes back for others only when stuck. Quick to succeed. */
export function* dive(problem: Problem, effort: Effort): Search<{ succeeded: boolean; isExact: boolean }> {
  const explorer = new Explorer(problem, effort);
  const path = [new Agenda(0)];
  explorer.enter(path[0] as Agenda);
  while (true) {
    const start = explorer.work;
    const succeeded = advance(explorer, path, problem.timeline.levels, start + WORK_PER_TURN);
    if (succeeded !== undefined) return { succeeded, isExact: explorer.seen.isExact };
    yield explorer.work - start;
  }
}

function advance(explorer: Explorer, path: Agenda[], levels: number, untilWork: number): boolean | undefined {
  while (explorer.work < untilWork) {
    const outcome = explorer.step(path[path.length - 1] as Agenda);
    if (outcome === 'passed') {
      if (path.length === levels) return true;
      const agenda = new Agenda(path.length);
      if (explorer.enter(agenda)) path.push(agenda);
    } else if (outcome === 'exhausted') {
      path.pop();
      if (path.length === 0) return false;
    }
  }
  return undefined;
}
