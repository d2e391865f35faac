import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../tests/server/support/ensemble.js';
import { WireClient } from '../../tests/server/support/wire-client.js';
import { median, report } from '../support/figures.js';
import { ours, theirs, withEnsemble } from './sides.js';

const GOAL_MS = 300;
const LAUNCHES = 5;
/** While ZooKeeper starts, it can leave a handshake unanswered for good. */
const PATIENCE_MS = 200;

async function opensSession({ port }) {
  const client = await Promise.race([WireClient.connect(port).catch(() => {}), sleep(PATIENCE_MS)]);
  return client?.session.timeoutMs > 0;
}

/** From the launch on an empty folder to the first open session. */
async function launchMs(target) {
  const times = [];
  while (times.length < LAUNCHES) {
    await withEnsemble(target, 1, {}, async ({ nodes: [node] }) => {
      const start = performance.now();
      node.start();
      await until('a session opens', () => opensSession(node));
      times.push(performance.now() - start);
    });
  }
  return Math.round(median(times));
}

export async function launch() {
  const [own, other] = [await launchMs(ours), await launchMs(theirs)];
  report('ms from launch to a session', `${own} (ZooKeeper: ${other})`, `at most ${GOAL_MS}`, own <= GOAL_MS);
}
