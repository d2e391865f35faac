import type { NodeId } from './ids.js';

/** What a target can do. Checkers and workloads see these, and never a version. Each system adds its own. */
export interface Capabilities {
  observers: true;
  /** A node can be restarted with another list of members. */
  membership: true;
  /** The list of members can be changed by a request, with no restart. */
  reconfig: true;
}

export type Capability = keyof Capabilities;

/** An exit code, or the name of a signal. */
export type Exit = number | string;

export interface Timing {
  tickMs: number;
  /** In ticks. */
  initLimit: number;
  /** In ticks. */
  syncLimit: number;
  minSessionMs: number;
  maxSessionMs: number;
}

export type Phase = 'setup' | 'load' | 'heal' | 'settle' | 'final';
/** A node with the role `none` does not serve. One with `unknown` has no way to be asked. */
export type Role = 'leader' | 'follower' | 'observer' | 'standalone' | 'none' | 'unknown';
export type FileRole = 'log' | 'snapshot' | 'epoch';
/** A node listens for clients, and on two ports for its peers. It need not use both of those. */
export type Port = 'client' | 'quorum' | 'election';
/** One end of a link. */
export type Party = NodeId | 'client';

/** Opens every history. Capabilities are those that hold on every node for the whole run. */
export interface StartNote {
  capabilities: Capability[];
  timing: Timing;
  nodes: NodeId[];
  /** The ensemble is somebody else's, so it may suffer faults that no event tells of. We worked in `subtree`. */
  foreign?: { subtree: string };
  /** The settings, as `key=value`, under which a correct server may turn clients away. */
  limits?: string[];
}

/** A packet, when the proxy passed it on or cut at it; or when it began to hold it. */
export interface PacketNote {
  from: Party;
  to: Party;
  port: Port;
  packet: string;
  fate: 'passed' | 'held' | 'released' | 'cut';
  detail?: string;
}

/** Everything that a history records besides calls and faults, by name. Each system adds its own. */
export interface Notes {
  start: StartNote;
  phase: { name: Phase };
  /** The members from now on, noted as a change begins. Until the first such note, `start`'s nodes all vote. */
  members: { voters: NodeId[]; observers: NodeId[] };
  /** Closes a history that was not cut short. */
  end: Record<never, never>;
  /** The run could not go on. */
  trouble: { cause: string; nextStep: string; node?: NodeId; log?: string[] };
  /** The load was ended before its time, since a finding of this type had been made. */
  'cut-off': { finding: string };
  /** The harness itself did not run for this long, up to the note's time. */
  stall: { ms: number };
  /** At the end of the load: for each kind of operation in the workload, how often it was tried and did its job. */
  tally: {
    operations: Record<string, { tried: number; succeeded: number }>;
    nemeses: string[];
    /** The nemeses that must each have landed. */
    required?: string[];
  };
  /** A step of a scenario or of an upgrade, when it ends. Only an attempt may time out and let the scenario go on. */
  step: {
    name: string;
    outcome: 'done' | 'timed-out' | 'not-reached';
    startedAt: number;
    /** The node that an upgrade restarts in this step. */
    node?: NodeId;
  };

  /**
   * A process of the user's own program; `copy` is set if there can be several. `exit` is its exit code or a signal's
   * name. `killed` is a fault, and `stopped` means that it outlasted our wait for it to end.
   */
  program: { copy?: number } & (
    | { state: 'started' | 'paused' | 'resumed' | 'killed' }
    | { state: 'exited' | 'stopped'; exit: Exit; connections: number; log: string[] }
  );
  /** Why the histories of a program's copies could not be made into one. */
  'program-unmerged': { cause: string; nextStep: string };

  /** `exited` is an end that we did not cause; `crashed` is one that a disk rule caused. */
  node: {
    node: NodeId;
    state: 'started' | 'killed' | 'stopped' | 'paused' | 'resumed' | 'crashed' | 'exited';
    release?: string;
    log?: string[];
    exit?: Exit;
    /** With `exited`: how many of this life's file operations a fault made fail. Damaged data counts as one. */
    diskErrors?: number;
    /** It said that a port of its own was in use, and another program was then found to hold this one. */
    takenPort?: number;
  };
  /** A server logged that an exception ended one of its threads. `lines` are the exception and its first frames. */
  exception: { node: NodeId; lines: string[]; diskErrors: number };
  /** A change in what a node says of itself. Two nodes may both claim to lead. */
  role: { node: NodeId; role: Role };
  /** A node's wall clock from now on. All zero puts it right. */
  clock: { node: NodeId; offsetMs: number; driftRate?: number; strobe?: { amplitudeMs: number; periodMs: number } };
  /** A rule on links or on a disk came into force or was lifted. A power loss or an accident is lifted at once. */
  rule: {
    id: number;
    on: 'links' | 'disk';
    active: boolean;
    description: string;
    node?: NodeId;
    /** What an accident left of the node's data. */
    leaves?: 'damage' | 'nothing';
    /** The name of the one file that it damaged. */
    file?: string;
  };
  packet: PacketNote;

  /** With no fault in force, we waited for a node to take a write. `running` tells whether its process was alive. */
  recovery: { node: NodeId; serving: boolean; running: boolean; waitedMs: number; log?: string[] };
}

export type NoteName = keyof Notes;
