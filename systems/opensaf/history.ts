// OpenSAF's part of a history.

import type { NodeId } from '../../history/ids.js';

/** The value of a `write`, which sets all its objects in one transaction (a CCB). No two writes have one value. */
export interface Write {
  node: NodeId;
  objects: number[];
  value: number;
  /** What `immcfg` said, if it did not succeed. */
  error?: string;
}

/** The value of a `read` of one node's replica. */
export interface Read {
  node: NodeId;
  objects: number[];
  values?: number[];
}

export interface Replicas {
  occasion: 'quiet' | 'final' | 'restarted';
  /** The index of the last event before the reading began. */
  after: number;
  /** The objects that no longer have their initial value. */
  replicas: { node: NodeId; values: Record<number, number> }[];
}

declare module '../../history/notes.js' {
  interface Capabilities {
    /** It is OpenSAF's IMM. */
    imm: true;
  }
  interface Notes {
    /** What the replicas held while they were proved to be at rest. */
    'imm-replicas': Replicas;
  }
}
