import { until } from '../../tests/server/support/ensemble.js';
import { WireClient } from '../../tests/server/support/wire-client.js';
import { median, ours, report, theirs, withEnsemble } from './sides.js';

const GOAL_MS = 300;
const LAUNCHES = 5;

/** From the launch on an empty folder to the first open session. */
async function launchMs(target) {
  const times = [];
  while (times.length < LAUNCHES) {
    await withEnsemble(target, 1, {}, async ({ nodes: [node] }) => {
      const start = performance.now();
      node.start();
      await until(
        'a session opens',
        async () => (await WireClient.connect(node.port).catch(() => {}))?.session.timeoutMs,
      );
      times.push(performance.now() - start);
    });
  }
  return Math.round(median(times));
}

export async function launch() {
  const [own, other] = [await launchMs(ours), await launchMs(theirs)];
  report('ms from launch to a session', `${own} (ZooKeeper: ${other})`, `at most ${GOAL_MS}`, own <= GOAL_MS);
}
