// A long run opens millions of sessions. Of one that is out of use only the id is kept, and its events can be read again.
import type { History } from '../../history/history.js';
import type { Id } from '../../history/ids.js';
import { carried, countLeading } from '../collections.js';

type Fate = 'silent' | 'ended';

const numberOf = (id: Id): bigint => BigInt.asUintN(64, BigInt(id));

class ForgottenSessions {
  /** In order, at eight bytes an id. */
  private readonly ids: Record<Fate, BigUint64Array> = { silent: new BigUint64Array(), ended: new BigUint64Array() };
  /** Those that are in use again. */
  private readonly revived = new Set<Id>();

  fateOf(id: Id): Fate | undefined {
    if (this.revived.has(id) || !/^0x[\da-f]+$/.test(id)) return undefined;
    const number = numberOf(id);
    const isAmong = (ids: BigUint64Array): boolean => ids[countLeading(ids, (each) => each < number)] === number;
    return isAmong(this.ids.ended) ? 'ended' : isAmong(this.ids.silent) ? 'silent' : undefined;
  }

  add(fate: Fate, added: Id[]): void {
    const earlier = this.ids[fate];
    const ids = new BigUint64Array(earlier.length + added.length);
    ids.set(earlier);
    ids.set(added.map(numberOf), earlier.length);
    this.ids[fate] = ids.sort();
    for (const id of added) this.revived.delete(id);
  }

  revive(id: Id): void {
    this.revived.add(id);
  }
}

export const forgottenSessionsOf = carried(() => new ForgottenSessions());

/** The forgotten sessions that a server has opened again, resumed or served. */
export function revivedSessionsOf(history: History): Id[] {
  const served = new Set<Id | undefined>();
  for (const call of history.part?.from === -1 ? [] : history.calls) {
    if (call.type === 'ok') served.add(call.f === 'connect' ? call.value.session : call.session);
  }
  return [...served].filter((id) => id !== undefined && forgottenSessionsOf(history).fateOf(id)) as Id[];
}
