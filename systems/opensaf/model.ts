// What a run keeps in IMM, and what it asks of a node's agent.

import type { NodeId } from '../../history/ids.js';

/** Many, since a second write to an object repairs a wrong replica. Not more, since each takes milliseconds to read. */
export const OBJECTS = 250;
export const ALL_OBJECTS: readonly number[] = Array.from({ length: OBJECTS }, (_, at) => at);
export const INITIAL_VALUE = 0;
export const NODES: readonly NodeId[] = [1, 2, 3];
/** The node that runs the director and the back end. The others are payloads. */
export const CONTROLLER: NodeId = 1;

export const nameOfObject = (object: number): string => `id=${object}`;
/** The object that a node's barriers write to. Those writes are not recorded. */
export const nameOfBarrier = (node: NodeId): string => `id=fence${node}`;
/** It has no `value`, so a transaction that sets one on it must be aborted. */
export const APPLICATION = 'safApp=safImmService';

export const DAEMON_ROLES = { osafimmnd: 'replica', osafimmd: 'director', osafimmpbed: 'back end' };
export type Daemon = keyof typeof DAEMON_ROLES;

/** One line of JSON on a node's client port. The agent answers with an AgentReply, and hangs up. */
export type AgentRequest =
  | { f: 'status' }
  | { f: 'immcfg' | 'immlist'; args: string[] }
  /** The agent resumes it after `ms` by itself, since a partition may keep us from asking. */
  | { f: 'pause'; daemon: Daemon; ms: number }
  | { f: 'resume' | 'kill'; daemon: Daemon };

export interface AgentReply {
  ok: boolean;
  output: string;
}
