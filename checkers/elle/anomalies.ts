import type { Anomaly, Evidence } from '../../history/result.js';
import { eventsOfWitnesses } from '../witness.js';
import { CONSISTENCY_MODELS, type Consistency, forbids, Isolation, Order, type Strength } from './consistency.js';

/** Each anomaly, with the weakest isolation that forbids it and the promise that it breaks. */
const ANOMALIES = {
  'garbage-read': [Isolation.uncommitted, 'A read returns only values that were written.'],
  'future-read': [Isolation.uncommitted, 'A transaction does not read what it has yet to write.'],
  'duplicate-elements': [Isolation.uncommitted, 'An append takes effect at most once.'],
  G0: [Isolation.uncommitted, "Transactions overwrite each other's writes in one order."],
  G1a: [Isolation.committed, 'Nobody reads what a failed transaction wrote.'],
  G1b: [Isolation.committed, "Others see only a transaction's last write to a key."],
  G1c: [Isolation.committed, 'Information does not flow in a circle among transactions.'],
  'incompatible-order': [Isolation.committed, 'The appends to a key take effect in one order, and stay in it.'],
  internal: [Isolation.snapshot, "A transaction's reads agree with its own earlier reads and writes."],
  'lost-update': [Isolation.snapshot, 'Of the transactions that read one version and then write, only one commits.'],
  'G-single': [Isolation.snapshot, 'A transaction sees all the effects of those that come before it.'],
  'G-nonadjacent': [Isolation.snapshot, 'All snapshots are taken from one order of commits.'],
  'cyclic-versions': [Isolation.snapshot, 'All transactions agree on the order of the writes.'],
  'G2-item': [Isolation.serial, 'Transactions appear to run one at a time.'],
} as const;

export type AnomalyName = keyof typeof ANOMALIES;

const SUFFIXES = ['', '-process', '-realtime'];
const ORDER_PROMISES = ['', ' The order keeps that of each process.', ' The order keeps that of real time.'];

/** Collects one example of each anomaly that the chosen models forbid. */
export class AnomalyLog {
  private readonly found = new Map<string, { anomaly: Anomaly; strength: Strength }>();

  constructor(private readonly models: readonly Consistency[]) {}

  forbids(name: AnomalyName, order: number = Order.none): boolean {
    return this.models.some((model) => forbids(model, { isolation: ANOMALIES[name][0], order }));
  }

  /** Whether the anomaly is forbidden, and has no example yet. */
  wants(name: AnomalyName): boolean {
    return !this.found.has(name) && this.forbids(name);
  }

  /** Replaces an earlier example of the same anomaly. */
  add(name: AnomalyName, order: number, message: string, evidence: Evidence & { kind: 'cycle' | 'operations' }): void {
    const [forbiddenFrom, promise] = ANOMALIES[name];
    const type = name + SUFFIXES[order];
    const operations = evidence.kind === 'cycle' ? evidence.edges.map(({ from }) => from) : evidence.operations;
    const guarantee = promise + ORDER_PROMISES[order];
    const anomaly = { type, message, guarantee, events: eventsOfWitnesses(operations), evidence };
    // That an indeterminate transaction committed is inferred from a read of it, which a dirty read would not prove.
    const isInferred = evidence.kind === 'cycle' && operations.some(({ outcome }) => outcome === 'info');
    const shown = isInferred ? Math.max(forbiddenFrom, Isolation.committed) : forbiddenFrom;
    const isolation = Math.min(shown, this.found.get(type)?.strength.isolation ?? shown);
    this.found.set(type, { anomaly, strength: { isolation, order } });
  }

  anomalies(): Anomaly[] {
    return Array.from(this.found.values(), ({ anomaly }) => anomaly);
  }

  ruledOut(): Consistency[] {
    const found = [...this.found.values()];
    return CONSISTENCY_MODELS.filter((model) => found.some(({ strength }) => forbids(model, strength)));
  }
}
