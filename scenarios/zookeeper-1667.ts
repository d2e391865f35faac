import { notesOf } from '../history/history.js';
import { defineScenario } from './support/scenario.js';
import { resumeOn } from './support/staging.js';

export default defineScenario({
  id: 'ZOOKEEPER-1667',
  title: 'A watch that is set again after a reconnect gets the wrong event',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-1667',
  account:
    'A client that reconnects sets its watches again, and the server sends at once what they missed. It mixes up ' +
    'two cases: a watch on an absent znode that now exists is told that its data changed, and a watch on a znode ' +
    'that was made anew is told that it was created.',
  anomaly: 'mistyped-watch-event',
  nodes: 1,
  affected: { zookeeper: '3.4.5' },
  control: { zookeeper: '3.4.6' },
  fixedIn: ['3.4.6', '3.5.0'],

  explains: ({ type, cause, events }, { history }) =>
    type === 'mistyped-watch-event' &&
    cause === 'after-reconnect' &&
    notesOf(history, 'watch').some(
      ({ index, value }) => events.includes(index) && /Created|DataChanged/.test(value.event),
    ),

  async run(stage) {
    const { leader } = await stage.form();
    const writer = await stage.step('a writer connects', () => stage.session(leader, { name: 'writer' }));
    const watcher = await stage.step('a watcher waits for an absent znode, and loses its connection', async () => {
      const session = await stage.session(leader, { name: 'watcher' });
      await session.barrier();
      await session.send('exists', { path: '/ready', watch: true });
      session.disconnect();
      return session;
    });
    await stage.step('the znode is made', () => stage.must(writer.create('/ready')));
    await stage.step('the watcher returns, and reads it', async () => {
      await resumeOn(stage, watcher, leader);
      await stage.must(watcher.getData('/ready'));
    });
  },
});
