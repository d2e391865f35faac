import { defineScenario } from './support/scenario.js';
import { loggedBy, PATIENT_SETTINGS, struck } from './support/staging.js';

export default defineScenario({
  id: 'ZOOKEEPER-4882',
  title: 'A passing disk error leaves a hole in the log',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-4882',
  account:
    'A follower applies what the leader commits, whether or not it has logged it yet. When a failed fsync ends its ' +
    'logging thread, the queue is dropped but the tree in memory is kept. It rejoins as up to date, and logs on ' +
    'after a hole. At its next start it silently lacks those writes or, from 3.9.4, finds the hole and exits.',
  anomaly: 'failed-restart',
  alsoShowsAs: ['lost-write'],
  needs: ['zab-packets', 'disks'],
  settings: PATIENT_SETTINGS,
  affected: { zookeeper: '3.9.6' },
  control: { zookeeper: '3.9.6', harmless: 'the fsync succeeds' },

  explains(finding, trace) {
    const start = trace.failedStartOf(finding);
    const [, after] = /cached out of order: \w+ is not the next proposal of (\w+)/.exec(start?.log ?? '') ?? [];
    if (start && after) return trace.outlivedLogError(start.node, after);
    const origin = trace.originOf(finding);
    return origin?.kind === 'unlogged' && trace.outlivedLogError(origin.node, origin.zxid);
  },

  async run(stage) {
    const { cluster } = stage;
    const { leader, followers } = await stage.form();
    const [victim] = followers;
    const writer = await stage.step('a writer connects', () => stage.session(leader, { name: 'writer' }));
    const reader = await stage.step('a reader connects', () => stage.session(victim, { name: 'reader' }));

    const blocked = cluster.addDiskRule(victim, { roles: ['log'], operations: ['sync'], effect: { kind: 'block' } });
    await stage.step("a follower's fsync hangs", async () => {
      await stage.must(writer.create('/first'));
      await struck(stage, blocked);
    });
    await stage.step('it applies ten more writes, and logs none', async () => {
      for (let n = 1; n <= 10; n++) await stage.must(writer.create(`/unlogged-${n}`));
      await stage.until(async () => (await reader.getData('/unlogged-10')).type === 'ok');
    });

    if (stage.harmless) blocked.lift();
    else {
      await stage.step('the fsync fails, and the follower rejoins', async () => {
        const joins = stage.links.watch({ to: victim, type: 'UPTODATE' });
        blocked.lift('EIO');
        // A server may well exit on such an error. A service manager would then start it again.
        await stage.until(() => cluster.start(victim).then(() => joins.seen.length > 0));
        await stage.serving(victim);
      });
    }
    await stage.step('it logs a later write, and crashes', async () => {
      await loggedBy(stage, victim, () => writer.create('/later'));
      await cluster.kill(victim);
    });
  },
});
