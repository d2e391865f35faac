import type { JepsenCall } from '../../history/jepsen/call.js';
import type { WitnessOperation } from '../../history/result.js';
import { shorten, showIdentity } from '../fingerprint.js';
import { witnessOf } from '../witness.js';
import type { Transactions } from './transactions.js';

const MOST_STEPS_SHOWN = 24;

/** Puts the parts of a packed history into words. */
export class Describer {
  constructor(private readonly history: Transactions) {}

  /** A transaction is named after the position of its invocation. */
  name(transaction: number): string {
    return `T${this.history.invoked[transaction]}`;
  }

  ownerOf(step: number): string {
    return this.name(this.history.owner.at(step));
  }

  key(version: number): string {
    return `key ${showIdentity(this.history.keyOf(version).name)}`;
  }

  value(version: number): string {
    return showIdentity(this.history.values[version]);
  }

  /** What a step read or wrote. */
  content(step: number): string {
    const { history } = this;
    if (history.datatype === 'register' || history.isWrite(step)) return this.value(history.version.at(step));
    const elements = history.listAt(step).map((version) => this.value(version));
    return shorten(`[${elements.join(' ')}]`);
  }

  /** Such as `appended 3 to key 1` or `read key 1 as [2 3]`. */
  deed(step: number): string {
    const { history } = this;
    const key = this.key(history.version.at(step));
    if (!history.isWrite(step)) return `read ${key} as ${this.content(step)}`;
    return `${history.datatype === 'list' ? 'appended' : 'wrote'} ${this.content(step)} to ${key}`;
  }

  /** Such as `T4 appended 3 to key 1`. */
  clause(step: number): string {
    return `${this.ownerOf(step)} ${this.deed(step)}`;
  }

  witness(transaction: number): WitnessOperation {
    const { history } = this;
    const steps: string[] = [];
    const end = history.firstStep.at(transaction + 1);
    let step = history.firstStep.at(transaction);
    for (; step < end && steps.length < MOST_STEPS_SHOWN; step++) {
      const f = history.isWrite(step) ? (history.datatype === 'list' ? 'append' : 'w') : 'r';
      steps.push(`${f} ${showIdentity(history.keyOf(history.version.at(step)).name)} ${this.content(step)}`);
    }
    if (step < end) steps.push(`and ${end - step} more`);
    const call = {
      process: history.processes[transaction] as JepsenCall['process'],
      type: history.types[transaction] as JepsenCall['type'],
      invoked: history.invoked[transaction] as number,
      completed: history.completed[transaction] as number,
    };
    return witnessOf(call, `${this.name(transaction)}: ${steps.join(', ')}`);
  }
}
