import { bestValue, type JepsenCall } from '../../history/jepsen/call.js';
import type { Findings } from '../../history/result.js';
import { Budget } from '../budget.js';
import { type Identity, identityOf, showIdentity } from '../fingerprint.js';
import { foreignCall, misshapenCall, Tally } from './calls.js';

const GUARANTEES = {
  'lost-element': 'An element whose add was acknowledged stays in the set.',
  'unexpected-element': 'A set holds only elements that were added.',
  'duplicate-elements': 'An add takes effect at most once.',
};

/**
 * Judges `add` and `read` calls. The last read must hold every element that was acknowledged before it began. Earlier
 * reads may be stale, but none may hold what was not added. Throws an InputError for any other call.
 */
export function checkSet(calls: Iterable<JepsenCall>, options: { budget?: Budget } = {}): Findings {
  const tally = new Tally(GUARANTEES);
  return tally.findings(options.budget ?? new Budget(), (budget) => {
    const adds = new Map<Identity, JepsenCall[]>();
    const reads: JepsenCall[] = [];
    for (const call of calls) {
      budget.spend();
      if (call.f === 'add') {
        const element = identityOf(bestValue(call) ?? call.input);
        adds.get(element)?.push(call) ?? adds.set(element, [call]);
      } else if (call.f !== 'read') throw foreignCall(call, 'a set', 'add and read');
      else if (call.type === 'ok') {
        budget.spend(elementsOf(call).length);
        reads.push(call);
      }
    }

    reads.sort((a, b) => b.invoked - a.invoked);
    for (const read of reads) {
      const copies = new Map<Identity, number>();
      for (const element of elementsOf(read).map(identityOf)) copies.set(element, (copies.get(element) ?? 0) + 1);
      for (const [element, count] of copies) {
        budget.spend();
        checkPresent(tally, read, element, count, adds.get(element) ?? []);
      }
      if (tally.count('reads') > 1) continue;
      for (const [element, attempts] of adds) {
        const add = attempts.find(({ type, completed }) => type === 'ok' && completed < read.invoked);
        if (!add || copies.has(element)) continue;
        tally.report(
          'lost-element',
          [add, read],
          () => `${showIdentity(element)} was added, but the last read lacks it.`,
        );
      }
    }
  });
}

function elementsOf(read: JepsenCall): unknown[] {
  const elements = read.value ?? [];
  if (Array.isArray(elements) || elements instanceof Set) return [...elements];
  throw misshapenCall(read, 'a list or a set');
}

function checkPresent(tally: Tally, read: JepsenCall, element: Identity, copies: number, adds: JepsenCall[]): void {
  const possible = adds.filter(({ type, invoked }) => type !== 'fail' && invoked <= read.completed).length;
  if (copies <= possible) return;
  const found = `Process ${read.process} read ${showIdentity(element)}`;
  const witnesses = [...adds.slice(0, 3), read];
  if (possible > 0)
    tally.report('duplicate-elements', witnesses, () => `${found} ${copies} times, more often than it was added.`);
  else
    tally.report(
      'unexpected-element',
      witnesses,
      () => `${found}, which nobody had added${adds.length > 0 ? ' with success' : ''}.`,
    );
}
