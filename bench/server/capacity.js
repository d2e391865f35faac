import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../tests/server/support/ensemble.js';
import { WireClient } from '../../tests/server/support/wire-client.js';
import { report } from '../support/figures.js';
import { range, VALUE } from './loads.js';
import { compare, megabytesOf, ours, theirs, withEnsemble } from './sides.js';

const NODES = 200_000;
const FOLDERS = 200;
const SESSIONS = 1000;
const SESSION_MS = 2000;
const SETTINGS = { tickTime: '500', maxSessionTimeout: '60000' };
/** The default snapCount: this many writes bring a snapshot. */
const WRITES_FOR_A_SNAPSHOT = 100_000;

const pathOf = (index) => `/folder-${index % FOLDERS}/node-${index}`;

function pipelined(count, request, depth = 500) {
  const work = async (first) => {
    for (let index = first; index < count; index += depth) await request(index);
  };
  return Promise.all(range(depth).map(work));
}

/** Pings as the Java client does, until `watch.isOver`. Gives whether the session lasted. */
async function keepAlive(client, watch) {
  for (let isLast = false; !isLast; await sleep(SESSION_MS / 3)) {
    isLast = watch.isOver;
    const sent = performance.now();
    if ((await client.call('ping')).error) return false;
    watch.longestPingMs = Math.max(watch.longestPingMs, performance.now() - sent);
  }
  return true;
}

function fill(target) {
  return withEnsemble(target, 1, SETTINGS, async (ensemble) => {
    const [node] = (await ensemble.start()).nodes;
    const writer = await WireClient.connect(node.port, { timeoutMs: 60_000 });
    await pipelined(FOLDERS, (index) => writer.create(`/folder-${index}`));
    await pipelined(NODES, (index) => writer.create(pathOf(index), VALUE));

    const watch = { isOver: false, longestPingMs: 0 };
    const lives = [];
    await pipelined(
      SESSIONS,
      async (index) => {
        const client = await WireClient.connect(node.port, { timeoutMs: SESSION_MS });
        await client.create(`/session-${index}`, '', 1);
        lives.push(keepAlive(client, watch));
      },
      40,
    );
    await pipelined(WRITES_FOR_A_SNAPSHOT, (index) => writer.set(pathOf(index), VALUE));
    const sizes = () => [...node.log.matchAll(/Wrote snapshot.* (\d+) znodes/g)].map(([, count]) => Number(count));
    if (target === ours) await until('a snapshot holds every node', () => sizes().some((count) => count > NODES));
    await sleep(SESSION_MS);
    watch.isOver = true;
    const lost = (await Promise.all(lives)).filter((lasted) => !lasted).length;
    return { lost, longestPingMs: watch.longestPingMs, megabytes: megabytesOf(ensemble) };
  });
}

export async function capacity() {
  const [own, other] = [await fill(ours), await fill(theirs)];
  compare('MB with 200,000 znodes and 1,000 sessions', [own.megabytes, other.megabytes], { atMost: 0.5 });
  const ping = `the slowest ping took ${Math.round(own.longestPingMs)} ms (ZooKeeper: ${Math.round(other.longestPingMs)})`;
  report('Sessions lost while it took a snapshot', `${own.lost}; ${ping}`, 0, own.lost === 0);
}
