import type { NodeId } from '../history/ids.js';
import type { Exit, FileRole, Notes, Port } from '../history/notes.js';
import type { Address, Network } from './env.js';
import type { Net, NetOptions } from './net.js';
import type { Launch, NodeLayout } from './target.js';

/** Where nodes run. */
export interface Runtime {
  /** Opens the network between its nodes, and from clients to them. */
  openNet(options: NetOptions): Net;
  /** Says where a node is to keep its files and listen. Asked before each start. */
  place(node: NodeId): Promise<Pick<NodeLayout, 'folder' | 'listen'>>;
  start(node: NodeId, launch: Launch): Promise<RunningNode>;
  /** Present if the nodes are on a network that the harness's own cannot reach. */
  dial?: Network['dial'];
  /** For a node that is down: one of its ports that another program holds, if there is one. */
  takenPort?(node: NodeId): Promise<number | undefined>;
  /** Present if the runtime was opened with this ability. */
  clocks?: Clocks;
  disks?: Disks;
  data: NodeData;
  /** Ends every node and frees all that the runtime made, but for the nodes' folders. */
  close(): Promise<void>;
}

/**
 * What a fault may need of the runtime. With `peer-links`, rules can tell which node dialled which. With `proxy`, the
 * links between nodes pass through the harness, which can read and delay them. With `addresses`, the net has `names`.
 */
export type Ability = 'clocks' | 'disks' | 'peer-links' | 'proxy' | 'addresses';

/** One life of a node. Each method resolves once it has taken effect, and does nothing after the node's end. */
export interface RunningNode {
  /** Where the harness dials it. */
  dial: Record<Port, Address>;
  /** Resolves at its end, whatever the cause, once its log is complete. */
  ended: Promise<Exit | undefined>;
  /** With no warning, as `kill -9` does; paused or not. */
  kill(): Promise<void>;
  /** Asks it to end, as a service manager does, and kills it if it will not. */
  stop(): Promise<void>;
  pause(): Promise<void>;
  resume(): Promise<void>;
  /** The last few hundred lines that it printed in this life. */
  log(): string[];
  /** Has `listener` hear each line that it has printed in this life, and each that it will. */
  follow?(listener: (line: string) => void): void;
}

export type ClockSetting = Omit<Notes['clock'], 'node'>;

export interface Clocks {
  /** Bends a node's wall clock, never its monotonic one. The setting outlives restarts. */
  set(node: NodeId, setting: ClockSetting): void;
}

/** `open` is an open for writing. A rename belongs to the role of its old name. */
export type FileOperation = 'open' | 'write' | 'sync' | 'rename' | 'truncate' | 'remove';

export interface DiskRule {
  roles: FileRole[];
  operations: FileOperation[];
  /** Narrows the rule to files whose names begin like this. */
  namePrefix?: string;
  /** How many matching operations go through untouched first. */
  skip?: number;
  /** How many are then struck; by default all. */
  times?: number;
  effect:
    | { kind: 'delay'; ms: number }
    /** Until the rule is lifted. */
    | { kind: 'block' }
    | { kind: 'fail'; error: 'EIO' | 'ENOSPC' }
    | { kind: 'crash'; when: 'before' | 'after' };
}

export interface ActiveDiskRule {
  /** How many operations it has struck, or is blocking. Still right after the rule is lifted. */
  hits(): number;
  /** Blocked operations go on, or fail with the error given. */
  lift(failBlockedWith?: 'EIO' | 'ENOSPC'): void;
}

export interface Disks {
  /** The rule holds until it is lifted, across restarts too, and may be added while the node is down. */
  add(node: NodeId, rule: DiskRule): ActiveDiskRule;
  /**
   * Undoes what a dead node has written, created and renamed and not synced, in the last `withinMs` at most. Gives the
   * number of bytes that were lost.
   */
  loseUnsynced(node: NodeId, withinMs?: number): Promise<number>;
}

/** Linux writes a file back once it has been dirty for this long, by default. undo.c has the same figure. */
export const WRITE_BACK_MS = 30_000;

export interface DataFile {
  /** From the node's `data/` folder. */
  path: string;
  /** Without the zeros at its end, with which servers pad their logs. */
  length: number;
}

/** `flip` inverts one bit of the byte at `at`, and `cut` removes that byte and all after it. */
export type FileDamage =
  | { kind: 'flip'; at: number; bit: number }
  | { kind: 'zero'; at: number; length: number }
  | { kind: 'cut'; at: number }
  | { kind: 'remove' };

/** The files that a node keeps from one life to the next. Only for a node that is down. */
export interface NodeData {
  /** In order of their paths. */
  list(node: NodeId): Promise<DataFile[]>;
  /** Gives whether that changed the file. */
  damage(node: NodeId, path: string, damage: FileDamage): Promise<boolean>;
}
