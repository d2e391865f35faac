import { epochOf } from '../systems/zookeeper/history/ids.js';
import { defineScenario } from './support/scenario.js';
import { cutOff, PATIENT_SETTINGS } from './support/staging.js';

export default defineScenario({
  id: 'ZOOKEEPER-1675',
  title: 'A read after sync is stale (a documented limit)',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-1675',
  account:
    'A leader answers sync from its own state, without asking a majority whether it still leads. One that has been ' +
    'replaced and has not noticed therefore confirms a state that is out of date.',
  anomaly: 'stale-read-after-sync',
  settings: PATIENT_SETTINGS,
  strict: true,
  affected: { zookeeper: '3.9.6' },
  control: { zookeeper: '3.9.6', harmless: 'a write in place of sync' },

  explains({ type, zxids: [served, missed] = [] }) {
    // The node that answered was still in the epoch of a leader that had been replaced.
    return type === 'stale-read-after-sync' && !!served && !!missed && epochOf(served) < epochOf(missed);
  },

  async run(stage) {
    const { leader, followers } = await stage.form();
    const reader = await stage.step('a reader connects', () => stage.session(leader, { name: 'reader' }));
    await stage.step('a node is made', () => stage.must(reader.create('/value', 'old')));

    const joins = stage.links.watch({ from: followers, type: 'UPTODATE' });
    cutOff(stage, leader, { unaware: true });
    await stage.step('the leader is cut off, and the node is changed under a new one', async () => {
      await joins.first();
      const writer = await stage.session(followers[0], { name: 'writer' });
      await stage.must(writer.setData('/value', 'new'));
    });
    await stage.step('the old leader has not noticed', () => stage.must(reader.getData('/value')));

    await stage.attempt('the reader catches up there, and reads', 1500, async () => {
      const isCaughtUp = stage.harmless
        ? (await reader.barrier()) !== undefined
        : (await reader.send('sync', { path: '/value' })).type === 'ok';
      if (isCaughtUp) await reader.getData('/value');
    });
    reader.disconnect();
  },
});
