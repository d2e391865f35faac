import type { Call } from '../systems/zookeeper/history/requests.js';
import { defineScenario } from './support/scenario.js';
import { setsWatch } from './support/trace.js';

/** The watches that a request sets, as the server tells them apart. */
function watchesOf(call: Call): { path: string; mode: string }[] {
  if (call.f === 'setWatches') {
    const { data, exist, child, persistent, recursive } = call.value;
    return Object.entries({ once: [...data, ...exist, ...child], persistent, recursive }).flatMap(([mode, paths]) =>
      paths.map((path) => ({ path, mode })),
    );
  }
  if (!setsWatch(call)) return [];
  const mode = call.f !== 'addWatch' ? 'once' : call.value.recursive ? 'recursive' : 'persistent';
  return [{ path: call.value.path, mode }];
}

export default defineScenario({
  id: 'ZOOKEEPER-4466',
  title: 'A persistent watch stops firing',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-4466',
  account:
    'The server remembers one kind of watch for each connection and path. An ordinary watch on a path that already ' +
    'has a persistent one takes its place, and so both are gone after the next event.',
  anomaly: 'missed-watch-event',
  needs: ['persistent-watches'],
  nodes: 1,
  affected: { zookeeper: '3.8.6' },
  control: { zookeeper: '3.9.0' },
  cameIn: ['3.6.0'],

  explains(finding, trace) {
    if (finding.type !== 'missed-watch-event') return false;
    const setting = trace.callsOf(finding).find((call) => watchesOf(call).length > 0);
    if (!setting) return false;
    // After a reconnect, one request sets them all. The missed one is on the finding's znode, or above it.
    const missed = watchesOf(setting).filter(
      ({ path }) => setting.f !== 'setWatches' || finding.paths?.some((each) => `${each}/`.startsWith(`${path}/`)),
    );
    const all = trace.history.calls.filter(({ process }) => process === setting.process).flatMap(watchesOf);
    // Watches of two kinds met on one path of one connection.
    const isMet = (watch: (typeof all)[number]): boolean =>
      all.some(({ path, mode }) => path === watch.path && mode !== watch.mode);
    return missed.length > 0 && missed.every(isMet);
  },

  async run(stage) {
    const { leader } = await stage.form();
    const writer = await stage.step('a writer connects', () => stage.session(leader, { name: 'writer' }));
    const watcher = await stage.step('a watcher connects', () => stage.session(leader, { name: 'watcher' }));

    await stage.step('the watcher sets a persistent watch, and an ordinary one on the same node', async () => {
      await stage.must(writer.create('/watched'));
      await stage.must(watcher.send('addWatch', { path: '/watched', recursive: false }));
      await stage.must(watcher.getData('/watched', true));
    });
    await stage.step('the node changes three times', async () => {
      for (const data of ['one', 'two', 'three']) await stage.must(writer.setData('/watched', data));
    });
    await stage.step('the watcher reads it', () => stage.must(watcher.getData('/watched')));
  },
});
