import type { NoteEvent } from '../../history/event.js';
import type { Call } from '../../systems/zookeeper/history/requests.js';
import { eventsOf } from './calls.js';

/** Something in the history that shows the state of the tree: a call, or a reading of a whole replica. */
export type Witness = Call | NoteEvent<'replica'>;

/** The indexes of these witnesses' events, for a finding to name. */
export function proofOf(...witnesses: (Witness | undefined)[]): number[] {
  return witnesses.flatMap((witness) => (witness?.f === 'replica' ? [witness.index] : eventsOf(witness)));
}

/** The time by which what the witness shows had happened. */
export function timeOf(witness: Witness): number {
  return witness.f === 'replica' ? witness.time : witness.completedAt;
}
