import { argumentOf, type JepsenCall } from '../../history/jepsen/call.js';
import type { Findings } from '../../history/result.js';
import { Budget } from '../budget.js';
import { append } from '../collections.js';
import { type Identity, identityOf, showIdentity } from '../fingerprint.js';
import { foreignCall, misshapenCall, NO_READ, Tally } from './calls.js';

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
      if (call.f === 'add') append(adds, identityOf(argumentOf(call)), call);
      else if (call.f !== 'read') throw foreignCall(call, 'a set', 'add and read');
      else if (call.type === 'ok') {
        budget.spend(elementsOf(call).length);
        reads.push(call);
      }
    }

    reads.sort((a, b) => b.invoked - a.invoked);
    const [last] = reads;
    if (!last) return NO_READ;
    const owed = checkLastRead(tally, last, adds);
    for (const read of reads) {
      for (const [element, count] of copiesIn(read)) {
        const attempts = adds.get(element) ?? [];
        budget.spend(1 + attempts.length);
        checkPresent(tally, read, element, count, attempts);
      }
      tally.count('reads');
    }
    return owed > 0 ? undefined : 'No add was acknowledged before the last read began.';
  });
}

function copiesIn(read: JepsenCall): Map<Identity, number> {
  const copies = new Map<Identity, number>();
  for (const element of elementsOf(read).map(identityOf)) copies.set(element, (copies.get(element) ?? 0) + 1);
  return copies;
}

/** Returns how many elements the read had to hold. */
function checkLastRead(tally: Tally, read: JepsenCall, adds: Map<Identity, JepsenCall[]>): number {
  const copies = copiesIn(read);
  let owed = 0;
  for (const [element, attempts] of adds) {
    const add = attempts.find(({ type, completed }) => type === 'ok' && completed < read.invoked);
    if (!add) continue;
    owed++;
    if (copies.has(element)) continue;
    tally.report('lost-element', [add, read], () => `${showIdentity(element)} was added, but the last read lacks it.`);
  }
  return owed;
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
