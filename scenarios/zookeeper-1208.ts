import { defineScenario } from './support/scenario.js';

export default defineScenario({
  id: 'ZOOKEEPER-1208',
  title: 'An ephemeral node is created after its session closed',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-1208',
  account:
    'The leader counts a session as alive until its close has been applied. A create that arrives while the close ' +
    'is still being committed is accepted and ordered after it, so the node misses the clean-up and stays for ever.',
  anomaly: 'orphaned-ephemeral',
  needs: ['zab-packets'],
  // The leader must keep its followers while their ACKs are held.
  // A restarted 3.3 node may lose a whole initLimit to stale votes.
  settings: { initLimit: '10', syncLimit: '100' },
  affected: { zookeeper: '3.3.3' },
  control: { zookeeper: '3.3.4' },
  fixedIn: ['3.3.4', '3.4.0'],

  explains(finding, trace) {
    const orphan = trace.orphanOf(finding);
    return orphan?.close !== undefined && orphan.close.invoked < orphan.create.invoked;
  },

  async run(stage) {
    const { leader } = await stage.form();
    const client = await stage.step('a client connects', () => stage.session(leader));
    const proposals = stage.links.watch({ from: leader, type: 'PROPOSAL', session: client.session?.id });
    const acks = stage.links.hold({ to: leader, type: 'ACK' });

    const requests = Promise.all([client.close(), client.create('/lock', 'held', 'ephemeral')]);
    await stage.step('the leader proposes the close, which cannot commit yet', () =>
      proposals.first({ operation: 'closeSession' }),
    );
    await stage.attempt('it judges the create that was sent behind the close', 1000, () =>
      stage.until(() => proposals.seen.length > 1),
    );
    await stage.step('everything is committed', () => {
      acks.lift();
      return requests;
    });
  },
});
