import { notesOf } from '../history/history.js';
import { defineScenario } from './support/scenario.js';
import { FREQUENT_SNAPSHOT_SETTINGS, struck } from './support/staging.js';

/** Logs that are begun with no fsync between them are begun within one batch of writes, which takes no longer than this. */
const LONGEST_BATCH = 0.5e9;
/** Enough for three new logs, and fewer than the 1,000 after which a server syncs anyway. */
const BATCH = 400;

export default defineScenario({
  id: 'ZOOQUAKE-13',
  title: 'A power loss just after two new logs were begun stops a server from starting',
  account:
    'A server syncs its logs only at the end of a batch of writes, and may begin several logs within one batch. A power ' +
    'loss then leaves them all empty. The fix for ZOOKEEPER-2332 removes an empty log only if it is the last, so ' +
    'every start fails on the one before. We know of no ticket for that.',
  anomaly: 'failed-restart',
  nodes: 1,
  needs: ['disks'],
  settings: FREQUENT_SNAPSHOT_SETTINGS,
  affected: { zookeeper: '3.9.7' },
  control: { zookeeper: '3.9.7', harmless: 'it is only killed' },

  explains(finding, trace) {
    const start = trace.failedStartOf(finding);
    if (!start || !/EOFException[\s\S]*FileHeader\.deserialize/.test(start.log)) return false;
    const [before, last] = trace.logTimes(start.node, /Creating new log file/).slice(-2);
    if (before === undefined || last === undefined || last - before > LONGEST_BATCH) return false;
    const since = notesOf(trace.history, 'rule').filter(({ time, value }) => value.node === start.node && time > last);
    return (
      since.some(({ value }) => value.description.startsWith('power loss')) && !since.some(({ value }) => value.leaves)
    );
  },

  async run(stage) {
    const { cluster } = stage;
    const { leader: node } = await stage.form();
    const client = await stage.step('a client connects', () => stage.session(node));
    const block = { kind: 'block' } as const;

    const slow = cluster.addDiskRule(node, { roles: ['log'], operations: ['sync'], effect: block });
    await stage.step('many writes queue up behind a slow fsync', async () => {
      void client.create('/first');
      await struck(stage, slow);
      for (let count = 0; count < BATCH; count++) void client.setData('/first', `${count}`);
      await stage.allow(1000);
    });
    // The slow fsync passes, and so does the next, of the old log, which makes the names of the new ones durable.
    const second = cluster.addDiskRule(node, { roles: ['log'], operations: ['sync'], skip: 2, effect: block });
    await stage.step('the server begins several logs for them, and syncs the old one', () => {
      slow.lift();
      return struck(stage, second);
    });
    await stage.step('it goes down before it has synced the new ones', async () => {
      await (stage.harmless ? cluster.kill(node) : cluster.cutPower([node]));
      second.lift();
    });
  },
});
