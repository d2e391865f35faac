// What ZooKeeper adds to the capabilities, notes and evidence that any system has.

import type { Id, NodeId } from '../../../history/ids.js';
import type { Capability, NoteName } from '../../../history/notes.js';
import { compareZxids } from './ids.js';
import type { Acl, Stat } from './requests.js';

/** No target need claim these. They hold unless a probe finds that ACLs are skipped, or that digest logins are off. */
export const ASSUMED_CAPABILITIES = ['acls', 'digest-logins'] as const;

/** The notes that grow with the load, where the others grow with the faults. */
export const NOTES_OF_THE_LOAD: readonly NoteName[] = ['replica', 'watch', 'disconnect'];

/** A digest login, with the id by which the server's ACLs know it. */
export interface Login {
  credentials: string;
  id: string;
}

export type WatchEventType = 'NodeCreated' | 'NodeDeleted' | 'NodeDataChanged' | 'NodeChildrenChanged';

/** A znode without its data. `acl` may be left out where it is the open one. */
export interface Outline {
  stat: Stat;
  acl?: Acl[];
}

/** A znode as one replica gave it, or the error that the replica gave for a znode that its parent lists. */
export type ReplicaEntry =
  | ({ path: string; data: string } & Outline)
  /** `outline` is what getAcl showed of a znode whose data may not be read. */
  | { path: string; error: string; outline?: Outline };

/** A znode may be closed to the reader, or go after its parent was listed. No other error has a reason. */
export function isUsualEntry(entry: ReplicaEntry): boolean {
  return !('error' in entry) || entry.error === 'NoAuth' || entry.error === 'NoNode';
}

/** How a leader brought a node up to date, or began to. It is noted when it ends. */
export interface CatchUp {
  node: NodeId;
  leader: NodeId;
  how: 'DIFF' | 'TRUNC' | 'SNAP';
  startedAt: number;
  /** The last zxid that the node said it had. */
  from: Id;
  /** With TRUNC, where it was to cut its log; with SNAP, the zxid of the snapshot. */
  truncatedTo?: Id;
  snapshotAt?: Id;
  /** `runs` are the stretches of zxids with no gap. */
  proposals?: { first: Id; last: Id; count: number; runs: [Id, Id][] };
  newLeader?: Id;
  /** The last packet that passed, where ACK is that of NEWLEADER. Only UPTODATE completes it. */
  reached: 'opening' | 'NEWLEADER' | 'ACK' | 'UPTODATE';
}

/** Whether the transaction was among a catch-up's proposals. */
export function carries({ proposals }: CatchUp, zxid: Id): boolean {
  return (
    proposals?.runs.some(([first, last]) => compareZxids(first, zxid) <= 0 && compareZxids(zxid, last) <= 0) ?? false
  );
}

declare module '../../../history/notes.js' {
  interface Capabilities {
    multi: true;
    'multi-read': true;
    /** The header of a read's reply holds the replica's last applied zxid. */
    'read-zxid': true;
    'persistent-watches': true;
    /** One connection can have watches of several modes on a path, and remove or check each mode by itself. */
    'watch-modes': true;
    create2: true;
    /** checkWatches too. */
    'remove-watches': true;
    /** getEphemerals and getAllChildrenNumber. */
    'tree-queries': true;
    'container-nodes': true;
    'ttl-nodes': true;
    /** Sequence numbers count creates alone. Without this, deletes count too. */
    'sequence-counts-creates': true;
    /** Its nodes speak ZooKeeper's election and quorum packets to each other, so packet rules can read them. */
    'zab-packets': true;
    /** Its followers agree on an epoch (LEADERINFO, ACKEPOCH) and store it before they catch up. */
    'epoch-handshake': true;
    /** `electionPortBindRetry` can make it try for ever to bind its election port. */
    'bind-retry': true;
    /** We start it ourselves, and settings can give it these. */
    'hard-quotas': true;
    'local-sessions': true;
    /** We start it ourselves, with no setting that changes the answers which the workload `contract` gets. */
    'usual-contract': true;
    /** `enforceQuota` is on. */
    'enforced-quotas': true;
    acls: true;
    'digest-logins': true;
  }

  interface StartNote {
    /** A session may be known to one server alone, until it makes an ephemeral node. */
    localSessions?: boolean;
  }

  interface PacketNote {
    zxid?: Id;
    session?: Id;
  }

  interface Notes {
    'catch-up': CatchUp;
    /** The first proposal that a node was sent after a catch-up did not follow on what that had given it. */
    'proposal-gap': { node: NodeId; after: Id; next: Id };
    /** A follower's link to its leader ended after it had owed an ACK for this long. */
    unacknowledged: { node: NodeId; waitedMs: number };
    /** What the ensemble was found to lack, of the capabilities that its settings put in doubt. */
    probed: { lacks: Capability[]; login?: Login };
    /** A watch event, in its order of arrival among the replies of connection `process`. */
    watch: { process: number; session: Id; event: WatchEventType; path: string; zxid?: Id };
    /** A connection with a session ended. Until a resume, the client sends nothing more for that session. */
    disconnect: { process: number; session: Id; by: 'client' | 'server' };

    /**
     * A session of the user's program, as the proxy saw it. `closed` is the program's own doing, and `lost` is not:
     * `owned` are the ephemeral znodes that it had then, and `heardAt` is when a server last answered it. `made-ephemeral` is
     * noted for its first such znode under each parent, `found-no-parent` when a listing ends in NoNode, and `worked` for its
     * first successful request since some other session was lost.
     */
    'program-session': { session: Id; copy: number } & (
      | { state: 'connected'; node: NodeId; timeoutMs: number }
      | { state: 'disconnected' | 'closed' | 'worked' }
      | { state: 'made-ephemeral' | 'found-no-parent'; parent: string }
      | { state: 'lost'; owned: string[]; heardAt: number }
    );

    /** A server sent what the protocol does not allow, and its connection was dropped. `call` is what it was answering. */
    'protocol-error': { process: number; node: NodeId; detail: string; call?: number };

    /** How many of the preloaded znodes, all acknowledged and never touched since, one replica has lost or altered. */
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
}

declare module '../../../history/result.js' {
  interface EvidenceKinds {
    replicas: { differences: { path: string; replicas: { node: NodeId; entry: ReplicaEntry | null }[] }[] };
    session: { session: Id };
  }

  interface Anomaly {
    /** For lost, extra or diverged data: where it went wrong, in plain sentences. */
    origin?: string;
  }

  interface Subjects {
    /** The znodes that it is about. */
    paths?: string[];
    sessions?: Id[];
    zxids?: Id[];
  }
}
