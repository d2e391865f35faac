import type { Capability, Login, Notes } from '../../history/notes.js';
import type { Clients } from '../client/clients.js';
import type { Cluster } from '../cluster.js';
import type { TraceLevel } from '../links/trace.js';
import type { StartProgram } from '../program.js';
import type { Random } from '../random.js';
import type { Recorder } from '../recorder.js';
import type { Time } from '../time.js';

/** The live parts of a run. */
export interface Run {
  time: Time;
  random: Random;
  recorder: Recorder;
  cluster: Cluster;
  clients: Clients;
  capabilities: readonly Capability[];
  /** The capabilities that are probed once the ensemble has formed. */
  inDoubt: readonly Capability[];
  login: Login;
  foreign?: Notes['start']['foreign'];
  /** Once the ensemble has formed, how long that took: a measure of this machine, which scales later patience. */
  formationMs?: number;
  /** The load is over, and that is noted. Its last faults may still be ending. */
  isHealing?: boolean;
  /** How many nodes were put in the tree before the load. */
  preloaded?: number;
  /** Absent where there are no real processes. */
  startProgram?: StartProgram;
  /** The user's own program, once it was started. */
  program?: { finish(): Promise<void>; stop(): Promise<void> };
}

/** What drives clients and faults: a workload with nemeses, or a scenario. It begins by forming the ensemble. */
export interface Driver {
  trace: TraceLevel;
  /** Whether it adds and removes nodes, which they must be configured for from the start. */
  changesMembers?: boolean;
  drive(run: Run): Promise<void>;
}
