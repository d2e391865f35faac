import { distinct } from '../history/collections.js';
import type { JepsenCall } from '../history/jepsen/call.js';
import type { WitnessOperation } from '../history/result.js';

type Timed = Pick<JepsenCall, 'process' | 'type' | 'invoked' | 'completed'>;

export function witnessOf({ process, type, invoked, completed }: Timed, label: string): WitnessOperation {
  return { process: String(process), label, outcome: type, invoked, ...(completed < Infinity && { completed }) };
}

/** The positions of these operations' events, in order. */
export function eventsOfWitnesses(operations: readonly WitnessOperation[]): number[] {
  const events = operations.flatMap(({ invoked, completed }) => [invoked, completed ?? invoked]);
  return distinct(events).sort((a, b) => a - b);
}
