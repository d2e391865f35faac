import type { Client } from '../../harness/client/client.js';
import type { WorkerContext } from '../../harness/workload.js';

/** Resumes the client's session on another node, or on the same one if there is no other. Gives whether it could. */
export async function move(client: Client, { nodes, random }: WorkerContext): Promise<boolean> {
  const others = nodes.filter((node) => node !== client.node);
  if (!client.session) return false;
  return (await client.resume(random.pick(others.length > 0 ? others : nodes))).type === 'ok';
}
