// A long run opens millions of sessions. Of one that is out of use, a byte is kept, and its events can be read again.

import type { History } from '../../history/history.js';
import type { Id } from '../../history/ids.js';
import { carried } from '../collections.js';
import { counterOf, seedOf } from './session-ids.js';

const FATES = [undefined, 'silent', 'ended'] as const;
type Fate = (typeof FATES)[number];

class ForgottenSessions {
  /** Ids are counted up, so each block is of those that differ in their last byte alone. */
  private readonly blocks = new Map<string, Uint8Array>();

  fateOf(id: Id): Fate {
    return this.blocks.size === 0 ? undefined : FATES[this.blocks.get(blockOf(id))?.[counterOf(id) & 255] ?? 0];
  }

  set(id: Id, fate: Fate): void {
    const block = this.blocks.get(blockOf(id)) ?? new Uint8Array(256);
    block[counterOf(id) & 255] = FATES.indexOf(fate);
    this.blocks.set(blockOf(id), block);
  }
}

const blockOf = (id: Id): string => `${seedOf(id)} ${counterOf(id) >> 8}`;

export const forgottenSessionsOf = carried(() => new ForgottenSessions());

/** The forgotten sessions that a server has opened again, resumed or served. */
export function revivedSessionsOf(history: History): Id[] {
  const forgotten = forgottenSessionsOf(history);
  const revived = new Set<Id>();
  let last: Id | undefined;
  for (const call of history.part?.from === -1 ? [] : history.calls) {
    const id = call.type !== 'ok' ? undefined : call.f === 'connect' ? call.value.session : call.session;
    if (id !== undefined && id !== last && forgotten.fateOf(id)) revived.add(id);
    last = id;
  }
  return [...revived];
}
