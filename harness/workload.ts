import type { NodeId } from '../history/ids.js';
import type { Capability, Timing } from '../history/notes.js';
import type { Generator } from './generators.js';
import type { Random } from './random.js';
import type { Recorder } from './recorder.js';
import type { Time } from './time.js';

/** Plain data that survives JSON, so that it can be stored, replayed and shrunk. `f` names its kind. */
export interface Operation {
  f: string;
}

/** How long a session lasts, unless its client asks for another timeout. */
export const SESSION_TICKS = 20;

/** The timeout that the servers grant to a client that asks for the usual one. */
export const sessionMsOf = ({ maxSessionMs, tickMs }: Timing): number => Math.min(maxSessionMs, SESSION_TICKS * tickMs);

/** What a workload may know of the target. */
export interface WorkloadContext {
  capabilities: readonly Capability[];
  timing: Timing;
  nodes: readonly NodeId[];
}

export interface SystemWorkerContext<C> extends WorkloadContext {
  worker: number;
  workers: number;
  random: Random;
  time: Time;
  recorder: Pick<Recorder, 'operation'>;
  /** A client of the system under test, which is not connected yet. With a `root` of its own, it must record no request. */
  newClient(options?: { root?: string }): C;
}

/** A generator that may name the kinds of operation that it gives. A run that never tried one of them is unknown. */
export type OperationGenerator<Op extends Operation> = Generator<Op> & { kinds?: readonly string[] };

/** What clients do. It judges nothing: every request is recorded, and checkers read the history afterwards. */
export interface SystemWorkload<C, Op extends Operation = Operation> {
  name: string;
  summary: string;
  needs?: Capability[];
  /** Its clients are this library in place of our own. It then runs with no faults, and not in simulation. */
  client?: string;
  /** How many workers it has, unless the user says otherwise. */
  concurrency?: number;
  /** The checkers that judge it, besides those that judge every run. */
  checkers?: string[];
  /** Makes what all workers need, before any fault. */
  setUp?(client: C, context: WorkloadContext): Promise<void>;
  generator(context: WorkloadContext): OperationGenerator<Op>;
  worker(context: SystemWorkerContext<C>): Worker<Op>;
}

export interface Worker<Op extends Operation> {
  /** Gives whether the operation did its job. A run in which some kind of operation never did is unknown. */
  perform(operation: Op): Promise<boolean>;
}
