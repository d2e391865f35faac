import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { vi } from 'vitest';
import { plan, settle } from '../../runs/plan.js';
import { prepare } from '../../runs/prepare.js';
import { rehearse } from '../../runs/run.js';
import { zookeeper } from '../../systems/zookeeper/index.js';
import { scratchFolder, zooquake } from './cli.js';

export const typesOf = ({ result }) => [...new Set(result.anomalies.map(({ type }) => type))];

/** A test of our own server in simulation, as its history and its result. */
export async function simulate(options) {
  return rehearseTest({ runtime: 'simulation', seed: 1, rate: 100, ...options });
}

/** Starts `zooquake test`, and waits until its progress says this. */
export async function startUntil(words, args) {
  const store = scratchFolder();
  const child = zooquake(['test', '--store', store, '--json', ...args]);
  let progress = '';
  child.stderr.on('data', (text) => {
    progress += text;
  });
  await vi.waitUntil(() => progress.includes(words), { timeout: 60_000, interval: 5 });
  return { child, run: join(store, readdirSync(store)[0]) };
}

/** The servers of a run name their configuration file on their command lines. */
export function serversUnder(folder) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return (
        /^\d+$/.test(pid) &&
        readFileSync(`/proc/${pid}/cmdline`, 'utf8')
          .split('\0')
          .some((word) => word.startsWith(folder) && word.endsWith('zoo.cfg'))
      );
    } catch {
      return false;
    }
  });
}

/** Refuses what a run of these options would refuse, and starts nothing. */
export const prepareTest = async (options) => prepare(plan(settle(options)), options);

/** Makes a simulated test in memory. `changeTarget` stands between the target and the run. */
export async function rehearseTest(options, changeTarget) {
  return rehearse(plan(settle(options)), { ...options, system: changeTarget && zookeeperWith(changeTarget) });
}

export const zookeeperWith = (changeTarget) => ({
  ...zookeeper,
  target: async (...args) => changeTarget(await zookeeper.target(...args)),
});
