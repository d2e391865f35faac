import { notesOf } from '../history/history.js';
import type { NodeId } from '../history/ids.js';
import { defineScenario } from './support/scenario.js';
import { setsWatch } from './support/trace.js';

const MANAGERS = 'org.apache.zookeeper.server.watch';

export default defineScenario({
  id: 'ZOOQUAKE-6',
  title: 'With WatchManagerOptimized, a child watch misses the deletion of its znode',
  account:
    'A deletion fires the data watches of a znode, and then the child watches of all who were not told yet. ' +
    'WatchManagerOptimized tells who was by a number, but each kind of watch numbers its connections by itself. A ' +
    "child watch is dropped in silence if another connection's data watch has its number, and a connection with both " +
    'watches is told twice. We know of no upstream ticket.',
  anomaly: 'missed-watch-event',
  alsoShowsAs: ['extra-watch-event'],
  nodes: 1,
  affected: { zookeeper: '3.9.7', settings: { watchManagerName: `${MANAGERS}.WatchManagerOptimized` } },
  control: { zookeeper: '3.9.7', settings: { watchManagerName: `${MANAGERS}.WatchManager` } },
  cameIn: ['3.6.0'],

  explains(finding, trace) {
    const isOptimized = (node: NodeId): boolean => trace.logOf(node).includes('WatchManagerOptimized as watch manager');
    const deletions = notesOf(trace.history, 'watch').filter(
      ({ value }) => value.event === 'NodeDeleted' && finding.paths?.includes(value.path),
    );
    if (finding.type === 'extra-watch-event') {
      const extra = deletions.find(({ index }) => finding.events.includes(index));
      const first =
        extra && deletions.findLast(({ index, value }) => index < extra.index && value.process === extra.value.process);
      if (!first) return false;
      const { process, path, zxid } = first.value;
      const settings = trace.history.calls
        .filter(setsWatch)
        .filter(
          (call) => call.session === first.value.session && call.value.path === path && call.invoked < first.index,
        );
      const isToldTwice =
        zxid === extra.value.zxid &&
        settings.some(({ f }) => f === 'getChildren') &&
        settings.some(({ f }) => f !== 'getChildren');
      return isToldTwice && trace.history.calls.some((call) => call.process === process && isOptimized(call.node));
    }
    const setting = finding.type === 'missed-watch-event' ? trace.callsOf(finding).find(setsWatch) : undefined;
    if (setting?.f !== 'getChildren' || !isOptimized(setting.node)) return false;
    // Another connection was told of the deletion, while this one was waiting for it.
    return deletions.some(({ index, value }) => value.process !== setting.process && index > setting.invoked);
  },

  async run(stage) {
    const { leader } = await stage.form();
    const reader = await stage.step('a reader connects', () => stage.session(leader, { name: 'reader' }));
    const lister = await stage.step('a lister connects', () => stage.session(leader, { name: 'lister' }));
    await stage.step("one watches a znode's data, and the other its children", async () => {
      await stage.must(reader.create('/watched'));
      await stage.must(reader.getData('/watched', true));
      await stage.must(lister.getChildren('/watched', true));
    });
    await stage.step('the znode is deleted', () => stage.must(reader.delete('/watched')));
    await stage.step('the lister finds it gone', () => lister.getChildren('/watched'));
    await stage.step('a third client watches a znode in both ways, and deletes it', async () => {
      // The lister's watch on its data puts the two numbers of the third client apart.
      const third = await stage.session(leader, { name: 'third' });
      await stage.must(third.create('/twice'));
      await stage.must(lister.getData('/', true));
      await stage.must(third.getData('/twice', true));
      await stage.must(third.getChildren('/twice', true));
      await stage.must(third.delete('/twice'));
      await stage.must(third.getChildren('/'));
    });
  },
});
