import type { JepsenCall } from '../../history/jepsen/call.js';
import type { Findings } from '../../history/result.js';
import { Budget } from '../budget.js';
import { show } from '../fingerprint.js';
import { foreignCall, misshapenCall, NO_READ, Tally } from './calls.js';

export interface BankOptions {
  /** The money in the bank. Without it, the first read sets the total. */
  total?: number;
  allowNegative?: boolean;
  budget?: Budget;
}

const GUARANTEES = {
  'wrong-total': 'Transfers are atomic, so every read of all accounts finds the same total.',
  'negative-balance': 'A transfer never takes more than an account holds.',
  'nil-balance': 'An account always has a balance.',
};

/**
 * Judges `transfer` and `read` calls. A read's value holds every account's balance, as a record or a list.
 * Throws an InputError for any other call.
 */
export function checkBank(calls: Iterable<JepsenCall>, options: BankOptions = {}): Findings {
  const tally = new Tally(GUARANTEES);
  let total = options.total;
  let hasRead = false;
  let firstRead: JepsenCall[] = [];
  return tally.findings(options.budget ?? new Budget(), (budget) => {
    for (const call of calls) {
      budget.spend();
      if (call.f !== 'read' && call.f !== 'transfer') throw foreignCall(call, 'a bank', 'read and transfer');
      if (call.f !== 'read' || call.type !== 'ok') continue;
      const balances = balancesOf(call);
      budget.spend(balances.length);
      tally.count('reads');
      hasRead ||= balances.length > 0;
      let sum = 0;
      for (const [account, balance] of balances) {
        const message = (): string => `Process ${call.process} read ${show(balance)} in account ${account}.`;
        if (balance === null) tally.report('nil-balance', [call], message);
        else if (balance < 0 && !options.allowNegative) tally.report('negative-balance', [call], message);
        sum += balance ?? 0;
      }
      if (total === undefined) [total, firstRead] = [sum, [call]];
      if (sum === total) continue;
      const expected = firstRead.length > 0 ? `the first read found ${total}` : `the bank holds ${total}`;
      tally.report(
        'wrong-total',
        [...firstRead, call],
        () => `Process ${call.process} read a total of ${sum}, but ${expected}.`,
      );
    }
    return hasRead ? undefined : NO_READ;
  });
}

function balancesOf(call: JepsenCall): [account: string, balance: number | null][] {
  const { value } = call;
  // A Map or a Set has no fields, and would pass for a bank with no accounts.
  const hasFields = typeof value === 'object' && value !== null && !(value instanceof Map || value instanceof Set);
  const balances = hasFields ? Object.entries(value) : undefined;
  // Sums of fractions are not exact, and would raise false alarms.
  if (balances?.every(([, balance]) => balance === null || Number.isSafeInteger(balance))) return balances;
  throw misshapenCall(call, 'a map of accounts to whole numbers (a plain object or a list)');
}
