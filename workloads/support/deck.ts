import type { GeneratorContext } from '../../harness/generators.js';
import type { OperationGenerator, WorkloadContext } from '../../harness/workload.js';
import type { Capability } from '../../history/notes.js';

export interface Kind {
  /** How many cards of the deck are of this kind. */
  weight: number;
  /** On a target that lacks this, the kind is left out. */
  needs?: Capability;
  /** Chooses the operation's own fields. */
  draw?(context: GeneratorContext): object;
}

export type Kinds = Record<string, Kind>;

/** The operations that a table of kinds gives. No two of a workload's run have the same `value`. */
export type OperationOf<Table extends Kinds> = {
  [F in keyof Table & string]: { f: F; value: string } & (Table[F] extends { draw(context: never): infer Fields }
    ? Fields
    : unknown);
}[keyof Table & string];

/**
 * Deals operations from a deck that is shuffled whenever it runs out. Each worker first gets one card of every kind,
 * beginning at a place of its own, so that even a short run meets them all.
 */
export function deal<Table extends Kinds>(
  table: Table,
): (setting: WorkloadContext) => OperationGenerator<OperationOf<Table>> {
  return ({ capabilities }) => {
    const kinds = Object.entries(table).filter(([, { needs }]) => !needs || capabilities.includes(needs));
    const deck = kinds.flatMap((kind) => Array.from({ length: kind[1].weight }, () => kind));
    function* generator(context: GeneratorContext): Iterable<{ afterMs: number; item: OperationOf<Table> }> {
      const first = Math.floor((kinds.length * context.worker) / context.workers);
      let hand = [...kinds.slice(first), ...kinds.slice(0, first)];
      for (let serial = 0; ; hand = context.random.shuffled(deck)) {
        for (const [f, { draw }] of hand) {
          const item = { f, value: `${context.worker}-${serial++}`, ...draw?.(context) };
          yield { afterMs: 0, item: item as OperationOf<Table> };
        }
      }
    }
    return Object.assign(generator, { kinds: kinds.map(([f]) => f) });
  };
}
