import type { Capability } from '../history/notes.js';
import type { Cluster } from './cluster.js';
import type { Package } from './package.js';
import type { Random } from './random.js';
import type { Recorder } from './recorder.js';
import type { ClientSource, System } from './system.js';
import type { Target } from './target.js';
import type { Time } from './time.js';

/** The live parts of a run. */
export interface Run<S extends ClientSource<unknown> = ClientSource<unknown>> {
  time: Time;
  random: Random;
  recorder: Recorder;
  cluster: Cluster;
  system: Pick<System, 'takesWrites'>;
  clients: S;
  packages: readonly Package[];
  /** What holds on every node for the whole run. A probe may take from it once the ensemble has formed. */
  capabilities: readonly Capability[];
  /** Set if the nodes are somebody else's, so that they cannot be restarted. */
  running?: Target['running'];
  /** Once the ensemble has formed, how long that took: a measure of this machine, which scales later patience. */
  formationMs?: number;
  /** Where it is stored, unless it is made in memory. */
  folder?: string;
}
