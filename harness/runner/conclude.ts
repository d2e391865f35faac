import type { NodeId } from '../../history/ids.js';
import { awaitExpiry } from './expiry.js';
import { auditPreload } from './preload.js';
import { recordReplicas } from './replicas.js';
import type { Run } from './run.js';
import { recover } from './serving.js';

/** Abandoned sessions are still expiring then, so the trees may never rest. The final round does not depend on it. */
const QUIET_PATIENCE_TICKS = 3;
const FINAL_PATIENCE_TICKS = 75;

/** A replica can be right in memory and wrong on disk. One at a time, so that no election gives cause for a snapshot. */
async function restartEach(run: Run): Promise<NodeId[]> {
  const { cluster } = run;
  const leader = await cluster.leader();
  for (const node of cluster.nodes.toSorted((a, b) => Number(a === leader) - Number(b === leader))) {
    await cluster.kill(node);
    await cluster.start(node);
    if (!(await recover(run, [node])).includes(node)) break;
  }
  return recover(run, cluster.nodes);
}

export function beginHealing(run: Run): void {
  if (!run.isHealing) run.recorder.note('phase', { name: 'heal' });
  run.isHealing = true;
}

/** The end of every run: heal, let things settle, and read each replica before and after it is restarted. */
export async function conclude(run: Run): Promise<void> {
  const { recorder, cluster, clients } = run;
  const { tickMs } = cluster.timing;

  beginHealing(run);
  await cluster.heal();
  const serving = await recover(run, cluster.nodes);
  await run.program?.finish();
  if (serving.length === 0) return;
  // Walking the replicas would bury the packets that tell the story.
  cluster.links.trace = 'moments';
  await recordReplicas(run, serving, 'quiet', QUIET_PATIENCE_TICKS * tickMs);

  recorder.note('phase', { name: 'settle' });
  await clients.closeAll();
  await awaitExpiry(run, serving);

  recorder.note('phase', { name: 'final' });
  await recordReplicas(run, serving, 'final', FINAL_PATIENCE_TICKS * tickMs);
  await auditPreload(run, serving);
  if (run.foreign || serving.length < cluster.nodes.length) return;
  const restarted = await restartEach(run);
  if (restarted.length > 0) await recordReplicas(run, restarted, 'restarted', FINAL_PATIENCE_TICKS * tickMs);
  await auditPreload(run, restarted);
}
