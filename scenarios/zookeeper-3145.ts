import { defineScenario } from './support/scenario.js';
import { duringSnapshotTransfer, formUnder, resumeOn, SNAPSHOT_SETTINGS } from './support/staging.js';
import { makesEphemeral } from './support/trace.js';

export default defineScenario({
  id: 'ZOOKEEPER-3145',
  title: 'A child watch misses the removal of an ephemeral node',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-3145',
  account:
    'The transaction that closes a session does not say which nodes it removes. A snapshot can hold a parent from ' +
    'before the close and lack the child from after it. Replaying the close then finds nothing to remove, so the ' +
    'parent never records that its children changed, and a watch that is set again on that replica is not fired. ' +
    'The same fix ends a race, in which a close overlooks a node that is just being made, so that for a moment nobody ' +
    'can make that node again.',
  anomaly: 'missed-watch-event',
  needs: ['zab-packets'],
  settings: SNAPSHOT_SETTINGS,
  affected: { zookeeper: '3.5.10' },
  control: { zookeeper: '3.6.0' },

  explains(finding, trace) {
    if (finding.type === 'orphaned-ephemeral') {
      const { create, close } = trace.orphanOf(finding) ?? {};
      const refused = trace.callsOf(finding).find((call) => call.type === 'fail' && call.error === 'NodeExists');
      if (!create || !close || !refused || !finding.events.includes(refused.completed)) return false;
      // The close was judged while the create was being applied, and the second create while the close was in flight.
      return create.invoked < close.invoked && close.invoked < create.completed && refused.invoked < close.completed;
    }
    if (finding.type !== 'missed-watch-event' && !(finding.type === 'diverged-replica' && finding.cause === 'pzxid'))
      return false;
    const [parent = ''] = finding.paths ?? [];
    const closes = trace
      .writesUnder(parent)
      .flatMap((write) => (makesEphemeral(write) && trace.closeOf(write.session)) || []);
    if (closes.some((close) => finding.nodes?.some((node) => trace.wasBeingSentSnapshot(node, close)))) return true;
    // The snapshot may be the node's own.
    const origin = trace.originOf(finding);
    return closes.some(
      (close) => origin && close.zxid === origin.zxid && trace.startedFromSnapshotBefore(origin.node, close),
    );
  },

  async run(stage) {
    const { leader } = await formUnder(stage, 3);
    const latecomer = 1;
    const client = await stage.step('a client connects', () => stage.session(leader));
    const owner = await stage.step('another makes an ephemeral node', async () => {
      const session = await stage.session(leader, { name: 'owner' });
      await stage.must(session.create('/p'));
      await stage.must(session.create('/p/g', '', 'ephemeral'));
      return session;
    });
    const watcher = await stage.step('a third connects', () => stage.session(leader, { name: 'watcher' }));

    // Children are sent in the order of their hashes, so `a` comes before `g`.
    await duringSnapshotTransfer(stage, { to: latecomer, client, padding: '/p/a' }, async () => {
      await stage.step("the third watches the parent's children, and loses its connection", async () => {
        await stage.must(watcher.getChildren('/p', true));
        watcher.disconnect();
      });
      await stage.step("the ephemeral node's session closes", () => stage.must(owner.close()));
    });
    await stage.step('the watcher resumes on that follower, and lists the children', async () => {
      await resumeOn(stage, watcher, latecomer);
      await watcher.barrier();
      await stage.must(watcher.getChildren('/p'));
    });
  },
});
