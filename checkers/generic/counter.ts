import type { JepsenCall } from '../../history/jepsen/call.js';
import type { Findings } from '../../history/result.js';
import { Budget } from '../budget.js';
import { countBelow } from '../collections.js';
import { foreignCall, misshapenCall, misshapenInput, NO_READ, Tally } from './calls.js';

const GUARANTEES = {
  'counter-out-of-bounds':
    'A read counts every add acknowledged before it began, and none that failed or came after it.',
};

interface Change {
  position: number;
  amount: number;
}

/**
 * Judges `add` and `read` calls on a counter that starts at 0: each read must lie between the least and the most
 * that the counter could have held meanwhile. Throws an InputError for any other call.
 */
export function checkCounter(calls: Iterable<JepsenCall>, options: { budget?: Budget } = {}): Findings {
  const tally = new Tally(GUARANTEES);
  return tally.findings(options.budget ?? new Budget(), (budget) => {
    const begun: Change[] = [];
    const acknowledged: Change[] = [];
    const reads: JepsenCall[] = [];

    for (const call of calls) {
      budget.spend();
      if (call.f === 'add') {
        if (!Number.isSafeInteger(call.input)) throw misshapenInput(call, 'a whole number');
        if (call.type !== 'fail') begun.push({ position: call.invoked, amount: call.input as number });
        if (call.type === 'ok') acknowledged.push({ position: call.completed, amount: call.input as number });
      } else if (call.f !== 'read') throw foreignCall(call, 'a counter', 'add and read');
      else if (call.type === 'ok') {
        if (!Number.isSafeInteger(call.value ?? 0)) throw misshapenCall(call, 'a whole number');
        reads.push(call);
      }
    }

    const [mayRise, mayFall] = [sumBefore(begun, Math.max), sumBefore(begun, Math.min)];
    const [hasRisen, hasFallen] = [sumBefore(acknowledged, Math.max), sumBefore(acknowledged, Math.min)];
    for (const read of reads) {
      budget.spend();
      tally.count('reads');
      const least = hasRisen(read.invoked) + mayFall(read.completed + 1);
      const most = mayRise(read.completed + 1) + hasFallen(read.invoked);
      const value = (read.value ?? 0) as number;
      if (value >= least && value <= most) continue;
      const bounds = least === most ? `${least}` : `between ${least} and ${most}`;
      tally.report(
        'counter-out-of-bounds',
        [read],
        () => `Process ${read.process} read ${value}, but the counter held ${bounds}.`,
      );
    }
    return reads.length === 0 ? NO_READ : undefined;
  });
}

/** Sums the changes before a position: the rises with `Math.max` as `side`, and the falls with `Math.min`. */
function sumBefore(changes: Change[], side: (amount: number, zero: 0) => number): (position: number) => number {
  changes.sort((a, b) => a.position - b.position);
  const positions = changes.map(({ position }) => position);
  const sums = [0];
  for (const { amount } of changes) sums.push((sums.at(-1) as number) + side(amount, 0));
  return (position) => sums[countBelow(positions, position)] as number;
}
