import type { NoteEvent } from '../history/event.js';
import { notesOf } from '../history/history.js';
import { compareZxids } from '../systems/zookeeper/history/ids.js';
import type { Call } from '../systems/zookeeper/history/requests.js';
import { defineScenario } from './support/scenario.js';
import { setsWatch } from './support/trace.js';

const MANAGERS = 'org.apache.zookeeper.server.watch';

type Deletion = NoteEvent<'watch'>;

/** Another connection was told of the deletion, while this child watch was waiting for it. */
function wasPassedOver(setter: Call, deletions: Deletion[]): boolean {
  return deletions.some(
    ({ index, value }) =>
      (setter.f === 'setWatches' ? setter.value.child.includes(value.path) : setter.f === 'getChildren') &&
      value.process !== setter.process &&
      index > setter.invoked,
  );
}

/** The connection had just been told of the same deletion, and had set watches of both kinds. */
function wasToldTwice(extra: Deletion, setters: Call[], deletions: Deletion[]): boolean {
  const { process, session, zxid } = extra.value;
  const first = deletions.findLast(({ index, value }) => index < extra.index && value.process === process);
  if (!first || first.value.zxid !== zxid) return false;
  const own = setters.filter((call) => call.session === session && call.invoked < first.index);
  return own.some(({ f }) => f === 'getChildren') && own.some(({ f }) => f !== 'getChildren');
}

/** The client had seen past a deletion that only others were told of, so it set its child watch again after a reconnect. */
function restoresDroppedWatch(
  { session, invoked, value: { since } }: Call<'setWatches'>,
  setters: Call[],
  deletions: Deletion[],
): boolean {
  const setAt = setters.findLast(
    (call) => call.f === 'getChildren' && call.type === 'ok' && call.session === session && call.invoked < invoked,
  )?.zxid;
  const seenPast = deletions.filter(
    ({ value: { zxid } }) => zxid && setAt && compareZxids(setAt, zxid) < 0 && compareZxids(zxid, since) <= 0,
  );
  return seenPast.length > 0 && seenPast.every(({ value }) => value.session !== session);
}

export default defineScenario({
  id: 'ZOOQUAKE-6',
  title: 'With WatchManagerOptimized, a child watch misses the deletion of its znode',
  account:
    'A deletion fires the data watches of a znode, and then the child watches of all who were not told yet. ' +
    'WatchManagerOptimized tells who was by a number, but each kind of watch numbers its connections by itself. A ' +
    "child watch is dropped in silence if another connection's data watch has its number, and a connection with both " +
    'watches is told twice. We know of no upstream ticket.',
  anomaly: 'missed-watch-event',
  alsoShowsAs: ['extra-watch-event', 'mistyped-watch-event'],
  nodes: 1,
  affected: { zookeeper: '3.9.7', settings: { watchManagerName: `${MANAGERS}.WatchManagerOptimized` } },
  control: { zookeeper: '3.9.7', settings: { watchManagerName: `${MANAGERS}.WatchManager` } },
  cameIn: ['3.6.0'],

  explains(finding, trace) {
    const { history } = trace;
    const isOptimized = ({ node }: Call): boolean =>
      trace.logOf(node).includes('WatchManagerOptimized as watch manager');
    const deletions = notesOf(history, 'watch').filter(
      ({ value }) => value.event === 'NodeDeleted' && finding.paths?.includes(value.path),
    );
    const setter = trace.callsOf(finding).find((call) => call.f === 'setWatches' || setsWatch(call));
    const setters = history.calls.filter(
      (call) => setsWatch(call) && finding.paths?.includes(call.value.path) && isOptimized(call),
    );
    if (finding.type === 'missed-watch-event')
      return !!setter && isOptimized(setter) && wasPassedOver(setter, deletions);
    if (finding.type !== 'extra-watch-event' && finding.type !== 'mistyped-watch-event') return false;
    if (setter?.f === 'setWatches') return restoresDroppedWatch(setter, setters, deletions);
    const extra = deletions.find(({ index }) => finding.events.includes(index));
    return finding.type === 'extra-watch-event' && !!extra && wasToldTwice(extra, setters, deletions);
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
    await stage.step('the lister connects again, with the watches that it believes it has', async () => {
      lister.disconnect();
      await stage.must(lister.resume(leader));
      await stage.must(lister.getChildren('/'));
    });
  },
});
