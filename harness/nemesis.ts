import type { FaultEvent } from '../history/event.js';
import type { NodeId } from '../history/ids.js';
import type { Timing } from '../history/notes.js';
import type { Load, Need } from './package.js';
import type { Random } from './random.js';
import type { Run } from './run.js';

/** Plain data that survives JSON, so that it can be stored, replayed and shrunk. */
export interface Fault {
  /** How long after it strikes it is healed. */
  durationMs: number;
}

export interface FaultContext {
  random: Random;
  timing: Timing;
  nodes: readonly NodeId[];
  /** How many faults this nemesis has planned before in this run. */
  turn: number;
  /** One of the run's first faults, which go for the leader so that even a short run sees a failover. */
  isOpening: boolean;
}

export interface Landing {
  landed: boolean;
  /** What showed that the fault took effect, or why it did not. */
  evidence: string;
}

export interface Strike {
  nodes: NodeId[];
  heal(): Promise<Landing>;
}

/** One kind of fault. Faults of different nemeses may overlap, so a nemesis takes the cluster as it finds it. */
export interface Nemesis<F extends Fault = Fault, R extends Run = Run> {
  name: string;
  summary: string;
  needs?: Need[];
  disturbs?: FaultEvent['disturbs'];
  /** Leaves it out of `all`. */
  onlyByName?: boolean;
  /** It has nobody to strike unless the run has a user's program. */
  strikesProgram?: boolean;
  /** Its first fault comes before those of other nemeses, so that even a short run has one. */
  goesFirst?: boolean;
  /** It waits until no other fault is in force, and none begins until it is healed and the replicas are compared. */
  strikesAlone?: boolean;
  plan(context: FaultContext): F;
  /** Variants of a fault that each do one thing less, for shrinking. */
  simplify?(fault: F): F[];
  /** `timeIsUp` aborts when faults are to end. A strike that takes long should then cut itself short. */
  strike(fault: F, run: R, load: Load, timeIsUp: AbortSignal): Promise<Strike>;
}
