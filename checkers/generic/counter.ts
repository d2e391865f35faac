import type { JepsenCall } from '../../history/jepsen/call.js';
import type { Findings } from '../../history/result.js';
import { Budget } from '../budget.js';
import { countBelow } from '../collections.js';
import { foreignCall, misshapenCall, misshapenInput, NO_READ, Tally } from './calls.js';

const GUARANTEES = {
  'counter-out-of-bounds':
    'A read counts every add acknowledged before it began, and none that failed or came after it.',
};

const FINAL_READS_HINT = ' If the counter need only converge, as in Maelstrom, give --final-reads.';

interface Change {
  position: number;
  amount: number;
}

/**
 * Judges `add` and `read` calls on a counter that starts at 0: each read must lie between the least and the most
 * that the counter could have held meanwhile. With `finalReads`, which is Maelstrom's rule for a counter that only
 * converges, other reads may be anything, and a final one must be the very sum of some adds. Throws an InputError for
 * any other call.
 */
export function checkCounter(
  calls: Iterable<JepsenCall>,
  options: { budget?: Budget; finalReads?: boolean } = {},
): Findings {
  const tally = new Tally(GUARANTEES);
  return tally.findings(options.budget ?? new Budget(), (budget) => {
    const begun: Change[] = [];
    const acknowledged: Change[] = [];
    const adds: JepsenCall[] = [];
    const reads: JepsenCall[] = [];

    for (const call of calls) {
      budget.spend();
      if (call.f === 'add') {
        if (!Number.isSafeInteger(call.input)) throw misshapenInput(call, 'a whole number');
        if (call.type !== 'fail') begun.push({ position: call.invoked, amount: call.input as number });
        if (call.type !== 'fail' && options.finalReads) adds.push(call);
        if (call.type === 'ok') acknowledged.push({ position: call.completed, amount: call.input as number });
      } else if (call.f !== 'read') throw foreignCall(call, 'a counter', 'add and read');
      else if (call.type === 'ok') {
        if (!Number.isSafeInteger(call.value ?? 0)) throw misshapenCall(call, 'a whole number');
        if (call.isFinal || !options.finalReads) reads.push(call);
      }
    }

    const [mayRise, mayFall] = [sumBefore(begun, Math.max), sumBefore(begun, Math.min)];
    const [hasRisen, hasFallen] = [sumBefore(acknowledged, Math.max), sumBefore(acknowledged, Math.min)];
    const hasFinalReads = reads.some(({ isFinal }) => isFinal);
    for (const read of reads) {
      budget.spend();
      tally.count('reads');
      const least = hasRisen(read.invoked) + mayFall(read.completed + 1);
      const most = mayRise(read.completed + 1) + hasFallen(read.invoked);
      const value = (read.value ?? 0) as number;
      const isWithin = value >= least && value <= most;
      if (isWithin && (!options.finalReads || isSumOf(adds, read, budget))) continue;
      const bounds = least === most ? `${least}` : `between ${least} and ${most}`;
      const truth = isWithin ? 'no choice among the adds in doubt gives that sum' : `the counter held ${bounds}`;
      const hint = hasFinalReads && !read.isFinal ? FINAL_READS_HINT : '';
      tally.report(
        'counter-out-of-bounds',
        [read],
        () => `Process ${read.process} read ${value}, but ${truth}.${hint}`,
      );
    }
    if (reads.length > 0) return undefined;
    return options.finalReads ? 'No read that is marked :final? succeeded.' : NO_READ;
  });
}

/** Whether the read is the sum of the adds that were acknowledged before it, and of some that may have been made. */
function isSumOf(adds: JepsenCall[], read: JepsenCall, budget: Budget): boolean {
  let rest = (read.value ?? 0) as number;
  const sums = new Set([0]);
  for (const { type, input, invoked, completed } of adds) {
    budget.spend();
    if (type === 'ok' && completed < read.invoked) rest -= input as number;
    else if (invoked < read.completed) {
      budget.spend(sums.size);
      for (const sum of [...sums]) sums.add(sum + (input as number));
    }
  }
  return sums.has(rest);
}

/** Sums the changes before a position: the rises with `Math.max` as `side`, and the falls with `Math.min`. */
function sumBefore(changes: Change[], side: (amount: number, zero: 0) => number): (position: number) => number {
  changes.sort((a, b) => a.position - b.position);
  const positions = changes.map(({ position }) => position);
  const sums = [0];
  for (const { amount } of changes) sums.push((sums.at(-1) as number) + side(amount, 0));
  return (position) => sums[countBelow(positions, position)] as number;
}
