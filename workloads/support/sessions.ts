import type { Client } from '../../systems/zookeeper/client/client.js';
import type { WorkerContext } from '../../systems/zookeeper/client/clients.js';

const LONGEST_BRIEF_SESSION_MS = 5000;

/** Resumes the client's session on another node, or on the same one if there is no other. Gives whether it could. */
export async function move(client: Client, { nodes, random }: WorkerContext): Promise<boolean> {
  const others = nodes.filter((node) => node !== client.node);
  if (!client.session) return false;
  return (await client.resume(random.pick(others.length > 0 ? others : nodes))).type === 'ok';
}

/** The timeout of a session that may be left to expire. A run ends by waiting for those, so long ticks are capped. */
export function briefTimeoutMs({ timing }: WorkerContext, ticks: number): number {
  return Math.max(timing.minSessionMs, Math.min(ticks * timing.tickMs, LONGEST_BRIEF_SESSION_MS));
}
