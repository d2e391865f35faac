import type { NodeId } from '../../history/ids.js';
import type { Client } from '../../systems/zookeeper/client/client.js';
import type { WorkerContext } from '../../systems/zookeeper/client/clients.js';

const LONGEST_BRIEF_SESSION_MS = 5000;

/** The same one, if there is no other. */
export function otherNode(than: NodeId | undefined, { nodes, random }: WorkerContext): NodeId {
  const others = nodes.filter((node) => node !== than);
  return random.pick(others.length > 0 ? others : nodes);
}

/** Resumes the client's session on another node. Gives whether it could. */
export async function move(client: Client, context: WorkerContext): Promise<boolean> {
  if (!client.session) return false;
  return (await client.resume(otherNode(client.node, context))).type === 'ok';
}

/** The timeout of a session that may be left to expire. A run ends by waiting for those, so long ticks are capped. */
export function briefTimeoutMs({ timing }: WorkerContext, ticks: number): number {
  return Math.max(timing.minSessionMs, Math.min(ticks * timing.tickMs, LONGEST_BRIEF_SESSION_MS));
}
