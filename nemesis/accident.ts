// An accident is a fault that destroys or damages a node's data. Consensus assumes that disks remember, so a lost write
// is a bug only if the other nodes held all that was acknowledged, and no other fault struck until the node caught up.

import type { FaultContext, Strike } from '../harness/nemesis.js';
import type { Run } from '../harness/run.js';
import { awaitServing, canDoWithout, recover, recoveryPatienceMs, startAfresh } from '../harness/serving.js';
import { clip } from '../history/format.js';
import type { NodeId } from '../history/ids.js';
import { lastErrorIn } from '../history/server-log.js';
import { type Aim, MISSED, planAim, resolveAim } from './aim.js';
import type { Outage } from './outage.js';

const LONGEST_ERROR = 200;

export function planAccident(context: FaultContext): Outage {
  const { random, timing } = context;
  return { aim: planAim(context, ['leader', 'follower']), durationMs: random.integer(0, 2 * timing.tickMs) };
}

/** A JVM's last error only says that it cannot run. The innermost cause names the damage. */
function reasonIn(log: string[]): string | undefined {
  const reason = log.flatMap((line) => /Caused by: (.*)/.exec(line)?.[1] ?? []).at(-1) ?? lastErrorIn(log);
  // The path of the store is left out, since reports are published.
  return reason?.replace(/\/.*?\/n\d+\/data\b/g, 'data');
}

/** Starts the node, wipes it if it will not serve from what it has, and says how that went. */
async function bringBack(run: Run, node: NodeId): Promise<string> {
  const { cluster } = run;
  await cluster.start(node);
  let refusal = '';
  if (cluster.data.isDamaged(node) && !(await awaitServing(run, node, recoveryPatienceMs(run)))) {
    const error = reasonIn(cluster.log(node));
    refusal = cluster.state(node) === 'down' ? 'refused to start' : 'started and did not serve';
    if (error) refusal += ` (${clip(error, LONGEST_ERROR)})`;
    if (!(await startAfresh(run, node))) return `it ${refusal}, and the others were not fit for it to be wiped`;
    refusal += ', was wiped, and ';
  }
  return `it ${refusal}${(await recover(run, [node])).includes(node) ? 'rejoined' : 'did not rejoin'}`;
}

/** Kills one node, and has `harm` work on its data. `harm` says what it did, or gives undefined if it changed nothing. */
export async function strikeData(
  aim: Aim,
  run: Run,
  harm: (node: NodeId) => Promise<string | undefined>,
): Promise<Strike> {
  const { cluster, time } = run;
  // A node that an earlier accident damaged may fail only at a later start. While it is down, no accident is safe.
  for (const each of cluster.nodes) {
    if (cluster.data.isDamaged(each) && (await cluster.role(each)) === 'none') await bringBack(run, each);
  }
  const [node] = await resolveAim(aim, cluster, time);
  if (node === undefined) return MISSED;
  const release = await cluster.holdDown([node]);
  const isSafe = !cluster.roster.isChanging && (await canDoWithout(run, node));
  const done = isSafe ? await harm(node) : undefined;
  return {
    nodes: [node],
    async heal() {
      release();
      if (done) return { landed: true, evidence: `${done} on node ${node}; ${await bringBack(run, node)}` };
      await cluster.start(node);
      const evidence = isSafe
        ? `node ${node} had no such data to lose`
        : `the others took no write without node ${node}, so its data was left alone`;
      return { landed: false, evidence };
    },
  };
}
