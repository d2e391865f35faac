import type { NodeId } from '../history/ids.js';
import type { Capability, Login, Timing } from '../history/notes.js';
import type { Client } from './client/client.js';
import type { ClientLibrary } from './client/clients.js';
import type { Generator } from './generators.js';
import type { Random } from './random.js';
import type { Recorder } from './recorder.js';
import type { Time } from './time.js';

/** Plain data that survives JSON, so that it can be stored, replayed and shrunk. `f` names its kind. */
export interface Operation {
  f: string;
}

/** What a workload may know of the target. */
export interface Setting {
  capabilities: readonly Capability[];
  timing: Timing;
  /** A digest login, with its id under the server's own algorithm. It needs the capability `digest-logins`. */
  login: Login;
  nodes: readonly NodeId[];
}

export interface WorkerContext extends Setting {
  worker: number;
  workers: number;
  random: Random;
  time: Time;
  recorder: Pick<Recorder, 'operation'>;
  /** A recording client, with no session yet. It is closed when the run settles. */
  newClient(): Client;
}

/** A generator that may name the kinds of operation that it gives. A run that never tried one of them is unknown. */
export type Repertoire<Op extends Operation> = Generator<Op> & { kinds?: readonly string[] };

/** What clients do. It judges nothing: every request is recorded, and checkers read the history afterwards. */
export interface Workload<Op extends Operation = Operation> {
  name: string;
  summary: string;
  needs?: Capability[];
  /** Its clients are this library in place of our own. It then runs with no faults, and not in simulation. */
  client?: ClientLibrary;
  /** How many workers it has, unless the user says otherwise. */
  concurrency?: number;
  /** The checkers that judge it, besides those that judge every run. */
  checkers?: string[];
  /** Makes what all workers need, before any fault. */
  setUp?(client: Client, setting: Setting): Promise<void>;
  generator(setting: Setting): Repertoire<Op>;
  worker(context: WorkerContext): Worker<Op>;
}

export interface Worker<Op extends Operation> {
  /** Gives whether the operation did its job. A run in which some kind of operation never did is unknown. */
  perform(operation: Op): Promise<boolean>;
}
