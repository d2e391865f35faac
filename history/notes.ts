import type { Id, NodeId } from './ids.js';
import type { Acl, Stat } from './requests.js';

/** What a target can do. Checkers and workloads see these, and never a version. */
export type Capability =
  | 'multi'
  | 'multi-read'
  /** The header of a read's reply holds the replica's last applied zxid. */
  | 'read-zxid'
  | 'persistent-watches'
  /** No workload of ours makes one, but a user's own may. */
  | 'container-nodes'
  | 'ttl-nodes'
  /** Sequence numbers count creates alone. Without this, deletes count too. */
  | 'sequence-counts-creates'
  /** Its nodes speak ZooKeeper's election and quorum packets to each other, so packet rules can read them. */
  | 'zab-packets'
  /** Its followers agree on an epoch (LEADERINFO, ACKEPOCH) and store it before they catch up. */
  | 'epoch-handshake'
  | 'observers'
  /** A node can be restarted with another list of members. */
  | 'membership'
  /** The list of members can be changed by a request, with no restart. */
  | 'reconfig'
  | (typeof ASSUMED_CAPABILITIES)[number];

/** No target need claim these. They hold unless a probe finds that ACLs are skipped, or that digest logins are off. */
export const ASSUMED_CAPABILITIES = ['acls', 'digest-logins'] as const;

/** A digest login, with the id by which the server's ACLs know it. */
export interface Login {
  credentials: string;
  id: string;
}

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
export type Port = 'client' | 'quorum' | 'election';
/** One end of a link. */
export type Party = NodeId | 'client';
export type WatchEventType = 'NodeCreated' | 'NodeDeleted' | 'NodeDataChanged' | 'NodeChildrenChanged';

/** A node without its data. `acl` may be left out where it is the open one. */
export interface Outline {
  stat: Stat;
  acl?: Acl[];
}

/** A node as one replica gave it, or the error that the replica gave for a node that its parent lists. */
export type ReplicaEntry =
  | ({ path: string; data: string } & Outline)
  /** `outline` is what getAcl showed of a node whose data may not be read. */
  | { path: string; error: string; outline?: Outline };

/** A node may be closed to the reader, or go after its parent was listed. No other error has a reason. */
export function isUsualEntry(entry: ReplicaEntry): boolean {
  return !('error' in entry) || entry.error === 'NoAuth' || entry.error === 'NoNode';
}

/** Everything that a history records besides calls and faults, by name. */
export interface Notes {
  /** Opens every history. Capabilities are those that hold on every node for the whole run. */
  start: {
    capabilities: Capability[];
    timing: Timing;
    nodes: NodeId[];
    /** A session may be known to one server alone, until it makes an ephemeral node. */
    localSessions?: boolean;
    /** The ensemble is somebody else's, so it may suffer faults that no event tells of. We worked in `subtree`. */
    foreign?: { subtree: string };
    /** The settings, as `key=value`, under which a correct server may turn clients away. */
    limits?: string[];
  };
  /** What the ensemble was found to lack, of the capabilities that its settings put in doubt. */
  probed: { lacks: Capability[]; login?: Login };
  phase: { name: Phase };
  /** The members from now on, noted as a change begins. Until the first such note, `start`'s nodes all vote. */
  members: { voters: NodeId[]; observers: NodeId[] };
  /** Closes a history that was not cut short. */
  end: Record<never, never>;
  /** The run could not go on. */
  trouble: { cause: string; nextStep: string; node?: NodeId; log?: string[] };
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

  /** The user's own program. `exit` is its exit code or a signal's name; `stopped` is an end that we caused. */
  program:
    | { state: 'started' }
    | { state: 'exited' | 'stopped'; exit: number | string; connections: number; log: string[] };

  /** A watch event, in its order of arrival among the replies of connection `process`. */
  watch: { process: number; session: Id; event: WatchEventType; path: string; zxid?: Id };
  /** A connection with a session ended. Until a resume, the client sends nothing more for that session. */
  disconnect: { process: number; session: Id; by: 'client' | 'server' };

  /** A server sent what the protocol does not allow, and its connection was dropped. `call` is what it was answering. */
  'protocol-error': { process: number; node: NodeId; detail: string; call?: number };

  /** `exited` is an end that we did not cause; `crashed` is one that a disk rule caused. */
  node: {
    node: NodeId;
    state: 'started' | 'killed' | 'stopped' | 'paused' | 'resumed' | 'crashed' | 'exited';
    release?: string;
    log?: string[];
    exit?: Exit;
    /** With `exited`: how many of this life's file operations a fault made fail. */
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
  /** A rule on links or on a disk came into force or was lifted. A power loss is lifted at once. */
  rule: { id: number; on: 'links' | 'disk'; active: boolean; description: string; node?: NodeId };
  /** A packet, when the proxy passed it on or cut at it; or when it began to hold it. */
  packet: {
    from: Party;
    to: Party;
    port: Port;
    packet: string;
    fate: 'passed' | 'held' | 'released' | 'cut';
    zxid?: Id;
    session?: Id;
    detail?: string;
  };

  /** With no fault in force, we waited for a node to take a write. `running` tells whether its process was alive. */
  recovery: { node: NodeId; serving: boolean; running: boolean; waitedMs: number; log?: string[] };
  /** How many of the preloaded nodes, all acknowledged and never touched since, one replica has lost or altered. */
  preload: { node: NodeId; written: number; lost: number; examples: string[] };
  /**
   * One replica's whole tree, read on `session` after a barrier at zxid `barrier`. The reads began after event
   * `after`. With `atRest`, no write came between the reads of this round's replicas, so they can be compared.
   */
  replica: {
    node: NodeId;
    round: number;
    occasion: 'quiet' | 'final' | 'restarted';
    atRest: boolean;
    session: Id;
    after: number;
    barrier?: Id;
    /** The highest header zxid among the reads, on targets with `read-zxid`. */
    upTo?: Id;
    entries: ReplicaEntry[];
  };
}

export type NoteName = keyof Notes;
