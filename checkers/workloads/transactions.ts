import { type Checker, type History, isDue, type OperationCall } from '../../history/history.js';
import { Budget } from '../budget.js';
import { carried, runningTotals } from '../collections.js';
import { checkListAppend } from '../elle/index.js';
import { checkBank } from '../generic/bank.js';

const operationsOf = ({ operations }: History, name: string): OperationCall[] =>
  operations.filter(({ workload }) => workload === name);
const isAnsweredRead = ({ f, type }: OperationCall): boolean => f === 'read' && type === 'ok';
const bankTotalsOf = runningTotals();

export const bankChecker: Checker = {
  name: 'bank',
  reads: 'parts',
  // A part with no read would be doubted, although the run has had some.
  keeps: (history) => operationsOf(history, 'bank').filter(isAnsweredRead).slice(0, 1),
  check(history, limits) {
    const calls = operationsOf(history, 'bank');
    // Each read is invoked with the total that the bank was opened with, so that even the first can be wrong.
    const books = calls.find(({ f }) => f === 'read')?.input as { total: number } | undefined;
    if (!books) return { anomalies: [] };
    const reads = calls.filter((call) => isAnsweredRead(call) && isDue(history, call.completed)).length;
    return { ...checkBank(calls, { ...books, budget: new Budget(limits) }), figures: bankTotalsOf(history, { reads }) };
  },
};

/** A key is the name of a slot and then a generation. */
type Step = [f: string, key: string, value: unknown];

const keysOf = ({ input }: OperationCall): string[] => (input as Step[]).map(([, key]) => key);
const slotOf = (key: string): string => key.replace(/\d+$/, '');
const generationOf = (key: string): number => Number(key.slice(slotOf(key).length));

/** By slot, the oldest generation whose transactions are all still there. */
const oldestOf = carried(() => new Map<string, number>());
const isWhole = (history: History, key: string): boolean =>
  generationOf(key) >= (oldestOf(history).get(slotOf(key)) ?? 0);
const listTotalsOf = runningTotals();

export const listAppendChecker: Checker = {
  name: 'list-append',
  reads: 'parts',
  // A transaction that is still to commit finds a slot at the last generation that an earlier one has shown, or later.
  keeps(history, wholeFrom) {
    const calls = operationsOf(history, 'list-append');
    const oldest = oldestOf(history);
    const straddling = calls.filter(({ completed }) => completed >= wholeFrom);
    const begin = straddling.reduce((first, { invoked }) => Math.min(first, invoked), wholeFrom);
    for (const key of calls.filter(({ type, completed }) => type === 'ok' && completed < begin).flatMap(keysOf)) {
      oldest.set(slotOf(key), Math.max(oldest.get(slotOf(key)) ?? 0, generationOf(key) - 1));
    }
    return calls.filter((call) => keysOf(call).some((key) => isWhole(history, key)));
  },
  check(history, limits) {
    const wholeFrom = history.part?.wholeFrom ?? 0;
    const onWholeKeys = (steps: unknown): Step[] => (steps as Step[]).filter(([, key]) => isWhole(history, key));
    const calls = operationsOf(history, 'list-append').map((call) =>
      call.completed < wholeFrom ? { ...call, input: onWholeKeys(call.input), value: onWholeKeys(call.value) } : call,
    );
    const { anomalies, doubts, figures } = checkListAppend(calls, {
      consistency: 'strict-serializable',
      budget: new Budget(limits),
    });
    const transactions = calls.filter(({ completed }) => isDue(history, completed)).length;
    return { anomalies, doubts, figures: history.part ? listTotalsOf(history, { transactions }) : figures };
  },
};
