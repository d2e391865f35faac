import type { Checker } from '../../history/history.js';
import { Budget } from '../budget.js';
import { checkListAppend } from '../elle/index.js';
import { checkBank } from '../generic/bank.js';

export const bankChecker: Checker = {
  name: 'bank',
  check({ operations }, limits) {
    const calls = operations.filter(({ workload }) => workload === 'bank');
    // Each read is invoked with the total that the bank was opened with, so that even the first can be wrong.
    const books = calls.find(({ f }) => f === 'read')?.input as { total: number } | undefined;
    return books ? checkBank(calls, { ...books, budget: new Budget(limits) }) : { anomalies: [] };
  },
};

export const listAppendChecker: Checker = {
  name: 'list-append',
  check({ operations }, limits) {
    const { anomalies, doubts, figures } = checkListAppend(
      operations.filter(({ workload }) => workload === 'list-append'),
      { consistency: 'strict-serializable', budget: new Budget(limits) },
    );
    return { anomalies, doubts, figures };
  },
};
