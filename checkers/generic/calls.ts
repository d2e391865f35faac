import { bestEvent, bestValue, type JepsenCall, UnfitCall } from '../../history/jepsen/call.js';
import type { Anomaly, Doubt, Findings } from '../../history/result.js';
import { type Budget, BudgetSpent } from '../budget.js';
import { identityOf, show } from '../fingerprint.js';
import { eventsOfWitnesses, witnessOf } from '../witness.js';

export function foreignCall(call: JepsenCall, model: string, functions: string): UnfitCall {
  const found = call.f === '' ? 'no :f' : `:f ${show(call.f)}`;
  return new UnfitCall(call.invoked, `it has ${found}, but the operations of ${model} are ${functions}.`);
}

export function misshapenCall(call: JepsenCall, expected: string): UnfitCall {
  return new UnfitCall(bestEvent(call), `its value must be ${expected}, not ${show(bestValue(call))}.`);
}

export function misshapenInput(call: JepsenCall, expected: string): UnfitCall {
  return misshapenCall({ ...call, type: 'info' }, expected);
}

/** Throws unless a transaction that succeeded completes the steps that it invoked, with the same writes. */
export function expectInvokedSteps(call: JepsenCall): void {
  const { input, value } = call;
  if (call.type !== 'ok' || !Array.isArray(input) || !Array.isArray(value) || input.length === 0) return;
  const isSame = (a: unknown, b: unknown): boolean => a === b || identityOf(a) === identityOf(b);
  const isKept = (step: unknown, at: number): boolean => {
    const done: unknown = value[at];
    if (!Array.isArray(step) || !Array.isArray(done)) return true;
    const isRead = step[0] === 'r' || step[0] === 'read';
    return step[0] === done[0] && isSame(step[1], done[1]) && (isRead || step[2] === null || isSame(step[2], done[2]));
  };
  if (input.length === value.length && input.every(isKept)) return;
  throw new UnfitCall(
    call.completed,
    `it completes the steps ${show(value)}, but invoked ${show(input)}.`,
    'Mend the recorder of this history: a completion repeats every step, and adds only what was read.',
  );
}

export const NO_READ = 'No read succeeded.';

/** What the set, counter and bank checkers share: one example and a count of each anomaly, and their doubts. */
export class Tally {
  private readonly anomalies: Anomaly[] = [];
  private readonly figures: Record<string, number> = {};

  constructor(private readonly guarantees: Record<string, string>) {}

  count(name: string): number {
    this.figures[name] = (this.figures[name] ?? 0) + 1;
    return this.figures[name];
  }

  report(type: string, calls: JepsenCall[], message: () => string): void {
    if (this.count(type) > 1) return;
    const operations = calls.map((call) => witnessOf(call, `${call.f} ${show(bestValue(call))}`));
    const guarantee = this.guarantees[type] as string;
    const evidence = { kind: 'operations', operations } as const;
    this.anomalies.push({ type, message: message(), guarantee, events: eventsOfWitnesses(operations), evidence });
  }

  /** Runs a check, which counts its `reads`, and returns the cause of a doubt if it saw too little to prove anything. */
  findings(budget: Budget, check: (budget: Budget) => string | undefined): Findings {
    const doubts: Doubt[] = [];
    try {
      const cause = check(budget);
      if (cause) doubts.push({ cause, nextStep: 'End the history with a read, once the faults are healed.' });
    } catch (error) {
      if (!(error instanceof BudgetSpent)) throw error;
      doubts.push(error.doubt(`every read but ${this.figures.reads ?? 0}`));
    }
    return { anomalies: this.anomalies, doubts, figures: this.figures };
  }
}
