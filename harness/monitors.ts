import type { Run } from './run.js';

const HEARTBEAT_MS = 100;
const LEAST_STALL_MS = 100;
const ROLE_POLL_TICKS = 2;

/** Notes each time that the harness itself did not get to run, so that nobody blames the servers for that time. */
export async function noteStalls({ time, recorder }: Run): Promise<never> {
  for (;;) {
    const dueAt = time.now() + HEARTBEAT_MS;
    await time.sleep(HEARTBEAT_MS);
    const ms = Math.round(time.now() - dueAt);
    if (ms >= LEAST_STALL_MS) recorder.note('stall', { ms });
  }
}

/** Keeps asking each node for its role. The cluster notes the changes. */
export async function watchRoles({ time, cluster }: Run): Promise<never> {
  const asking = new Set<number>();
  for (;;) {
    await time.sleep(ROLE_POLL_TICKS * cluster.timing.tickMs);
    for (const node of cluster.nodes) {
      if (asking.has(node)) continue;
      asking.add(node);
      void cluster.role(node).then(() => asking.delete(node));
    }
  }
}
