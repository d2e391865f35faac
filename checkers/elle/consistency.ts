import { InputError } from '../../history/input-error.js';

/** How far transactions are kept apart. On single items, each level forbids all that those before it do. */
export const Isolation = { uncommitted: 0, committed: 1, snapshot: 2, serial: 3 } as const;
/** Which order among transactions a model promises, on top of their isolation. */
export const Order = { none: 0, process: 1, realtime: 2 } as const;

/** What a consistency model promises; or the least that one must promise to forbid an anomaly. */
export interface Strength {
  isolation: number;
  order: number;
}

/** Elle's names, weakest first. */
const MODELS = {
  'read-uncommitted': { isolation: Isolation.uncommitted, order: Order.none },
  'strong-session-read-uncommitted': { isolation: Isolation.uncommitted, order: Order.process },
  'strong-read-uncommitted': { isolation: Isolation.uncommitted, order: Order.realtime },
  'read-committed': { isolation: Isolation.committed, order: Order.none },
  'strong-session-read-committed': { isolation: Isolation.committed, order: Order.process },
  'strong-read-committed': { isolation: Isolation.committed, order: Order.realtime },
  'snapshot-isolation': { isolation: Isolation.snapshot, order: Order.none },
  'strong-session-snapshot-isolation': { isolation: Isolation.snapshot, order: Order.process },
  'strong-snapshot-isolation': { isolation: Isolation.snapshot, order: Order.realtime },
  // Only reads by predicate tell these two apart, and our histories have none.
  'repeatable-read': { isolation: Isolation.serial, order: Order.none },
  serializable: { isolation: Isolation.serial, order: Order.none },
  'strong-session-serializable': { isolation: Isolation.serial, order: Order.process },
  'strict-serializable': { isolation: Isolation.serial, order: Order.realtime },
} satisfies Record<string, Strength>;

export type Consistency = keyof typeof MODELS;

export const CONSISTENCY_MODELS = Object.keys(MODELS) as Consistency[];
export const DEFAULT_CONSISTENCY: Consistency = 'strict-serializable';

export function consistencyNamed(name: string): Consistency {
  // Elle has both names for it.
  if (name === 'strong-serializable') return 'strict-serializable';
  if (Object.hasOwn(MODELS, name)) return name as Consistency;
  throw new InputError(`There is no consistency model "${name}".`, `Choose from: ${CONSISTENCY_MODELS.join(', ')}.`);
}

export function forbids(model: Consistency, anomaly: Strength): boolean {
  return MODELS[model].isolation >= anomaly.isolation && MODELS[model].order >= anomaly.order;
}
