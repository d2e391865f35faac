import { notesOf } from '../history/history.js';
import { defineScenario } from './support/scenario.js';
import { setsWatch } from './support/trace.js';

const MANAGERS = 'org.apache.zookeeper.server.watch';

export default defineScenario({
  id: 'ZOOQUAKE-6',
  title: 'With WatchManagerOptimized, a child watch misses the deletion of its znode',
  account:
    'A deletion fires the data watches of a znode, and then the child watches of all who were not told yet. ' +
    'WatchManagerOptimized tells who was by a number, but each kind of watch numbers its connections by itself. A ' +
    "child watch is dropped in silence if another connection's data watch has its number. We know of no upstream ticket.",
  anomaly: 'missed-watch-event',
  nodes: 1,
  affected: { zookeeper: '3.9.7', settings: { watchManagerName: `${MANAGERS}.WatchManagerOptimized` } },
  control: { zookeeper: '3.9.7', settings: { watchManagerName: `${MANAGERS}.WatchManager` } },
  cameIn: ['3.6.0'],

  explains(finding, trace) {
    const calls = finding.type === 'missed-watch-event' ? trace.callsOf(finding) : [];
    const setting = calls.find(setsWatch);
    if (setting?.f !== 'getChildren' || !trace.logOf(setting.node).includes('WatchManagerOptimized as watch manager'))
      return false;
    const { path } = setting.value;
    // Another connection was told of the deletion, while this one was waiting for it.
    return notesOf(trace.history, 'watch').some(
      ({ index, value }) =>
        value.event === 'NodeDeleted' &&
        value.path === path &&
        value.process !== setting.process &&
        index > setting.invoked,
    );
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
  },
});
