import { onTestFinished } from 'vitest';
import { runTest } from '../../runs/run.js';
import { connect, treeOf } from '../server/support/fixtures.js';
import { scratchFolder } from '../support/cli.js';

export function testAt(connectString, options = {}) {
  const target = { kind: 'connect', addresses: connectString.split(',') };
  return runTest({ target, store: scratchFolder(), seed: 1, timeLimitMs: 1500, workload: 'register', ...options });
}

/** Every node but ZooKeeper's own, without the fields of a Stat that a child's coming and going changes. */
export async function contentsOf(node) {
  const entries = Object.entries(await treeOf(await connect(node))).filter(([path]) => !path.startsWith('/zookeeper'));
  return Object.fromEntries(entries.map(([path, { data, acl, stat }]) => [path, { data, acl, mzxid: stat.mzxid }]));
}

/** Somebody else, who keeps writing, making ephemeral nodes and opening sessions until told to stop. */
export async function busyNeighbour(node, folder) {
  const client = await connect(node);
  let isBusy = true;
  const work = async () => {
    let rounds = 0;
    for (; isBusy; rounds++) {
      const visitor = await connect(node);
      await visitor.create(`${folder}/visitor-`, '', 3);
      await client.set(folder, `${rounds}`);
      await visitor.must('closeSession');
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
    return rounds;
  };
  await client.create(folder);
  const working = work();
  const stop = () => {
    isBusy = false;
    return working;
  };
  onTestFinished(stop);
  return { stop };
}
