import { execFileSync } from 'node:child_process';
import { builtinTarget } from '../../dist/systems/zookeeper/targets/builtin.js';
import { localRelease } from '../../dist/systems/zookeeper/targets/local.js';
import { Ensemble } from '../../tests/server/support/ensemble.js';
import { report } from '../support/figures.js';

/** The heap that zkServer.sh gives, and the JVM's own compiler and collector in place of the harness's quick ones. */
const PRODUCTION_JVM = ['-Xmx1000m', '-XX:TieredStopAtLevel=4', '-XX:+UseG1GC'];

/** ZooKeeper's sample configuration and defaults; fsync is on. */
const SETTINGS = { tickTime: '2000', initLimit: '10', syncLimit: '5', preAllocSize: '65536' };

export const ours = builtinTarget();
export const theirs = await localRelease('3.9.6', { jvmArgs: PRODUCTION_JVM });

export async function withEnsemble(target, size, settings, use) {
  const ensemble = await Ensemble.prepare(target, size, { ...SETTINGS, ...settings });
  try {
    return await use(ensemble);
  } finally {
    await ensemble.close();
  }
}

/** Resident memory, for all nodes together. */
export function megabytesOf({ nodes }) {
  const kilobytes = execFileSync('ps', ['-o', 'rss=', '-p', nodes.map((node) => node.process.pid).join()]);
  return String(kilobytes)
    .trim()
    .split(/\s+/)
    .reduce((sum, each) => sum + each / 1024, 0);
}

const figure = (value) => Math.round(value).toLocaleString('en').padStart(9);

export function compare(what, [own, other], { atLeast = 0, atMost = Infinity, ratio = own / other }) {
  const text = `${figure(own)} ours ${figure(other)} ZooKeeper  ratio ${ratio.toFixed(2)}`;
  report(what, text, atLeast ? `at least ${atLeast}` : `at most ${atMost}`, ratio >= atLeast && ratio <= atMost);
}
