import { defineScenario } from './support/scenario.js';
import { duringSnapshotTransfer, formUnder, SNAPSHOT_SETTINGS } from './support/staging.js';

const NEW_ACL = [{ perms: 15, scheme: 'world', id: 'anyone' }];

export default defineScenario({
  id: 'ZOOKEEPER-3306',
  title: 'A znode is unreadable on one replica after a snapshot transfer',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-3306',
  account:
    'Nodes refer to their ACLs by number, and a snapshot sends the table of numbers before the nodes. A node that ' +
    'is made in between arrives with a number that the table lacks. Its create follows and should mend that, but ' +
    'gives up on finding the node there, before it has registered the ACL.',
  anomaly: 'diverged-replica',
  needs: ['zab-packets'],
  settings: SNAPSHOT_SETTINGS,
  affected: { zookeeper: '3.5.10' },
  control: { zookeeper: '3.6.0' },

  explains(finding, trace) {
    const lost = trace.lostAclOf(finding);
    return lost?.write.f === 'create' && trace.wasBeingSentSnapshot(lost.node, lost.write);
  },

  async run(stage) {
    const { leader } = await formUnder(stage, 3);
    const client = await stage.step('a client connects', () => stage.session(leader));

    await duringSnapshotTransfer(stage, { to: 1, client, padding: '/padding' }, (below) =>
      stage.step('a node with a new ACL is made in the part still to be sent', () =>
        stage.must(client.send('create', { path: `${below}/late`, data: '', mode: 'persistent', acl: NEW_ACL })),
      ),
    );
  },
});
