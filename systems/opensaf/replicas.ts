import type { Occasion } from '../../harness/package.js';
import type { Run } from '../../harness/run.js';
import type { ClientSource } from '../../harness/system.js';
import type { NodeId } from '../../history/ids.js';
import type { ImmClient } from './client.js';
import { ALL_OBJECTS, INITIAL_VALUE } from './model.js';

export type OpenSafRun = Run<ClientSource<ImmClient>>;

/**
 * Reads every replica, writes through each, and reads them again. All replicas apply one order of transactions, so
 * after those writes each has all that any other had at the first reading. If none has changed, they must be equal.
 */
export async function recordReplicas(
  { clients, recorder, time, cluster }: OpenSafRun,
  nodes: readonly NodeId[],
  occasion: Occasion,
  withinMs: number,
): Promise<void> {
  const client = clients.make('audit');
  const readAll = () => Promise.all(nodes.map((node) => client.peek(node, ALL_OBJECTS)));
  await time.poll({ everyMs: cluster.timing.tickMs, withinMs }, async () => {
    const after = recorder.lastIndex;
    const first = await readAll();
    if (first.includes(undefined)) return false;
    if ((await Promise.all(nodes.map((node) => client.barrier(node)))).includes(false)) return false;
    if (JSON.stringify(first) !== JSON.stringify(await readAll())) return false;
    const replicas = nodes.map((node, at) => {
      const written = [...(first[at] ?? []).entries()].filter(([, value]) => value !== INITIAL_VALUE);
      return { node, values: Object.fromEntries(written) };
    });
    recorder.note('imm-replicas', { occasion, after, replicas });
    return true;
  });
}
