import { defineScenario } from './support/scenario.js';
import { crashAfterOwnSnapshot, FREQUENT_SNAPSHOT_SETTINGS } from './support/staging.js';

const ANYONE = { scheme: 'world', id: 'anyone' };

export default defineScenario({
  id: 'ZOOKEEPER-4846',
  title: 'A znode is unreadable on one replica after a restart',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-4846',
  account:
    'Nodes refer to their ACLs by number, and a snapshot writes the table of numbers before the nodes. A node that ' +
    'is made in between is saved with a number that the table lacks. Replaying its create registers the ACL, but ' +
    'under the next free number, which differs if an earlier ACL has gone out of use; and the node keeps the number ' +
    'that leads nowhere.',
  anomaly: 'diverged-replica',
  needs: ['zab-packets', 'disks'],
  settings: FREQUENT_SNAPSHOT_SETTINGS,
  affected: { zookeeper: '3.9.3' },
  control: { zookeeper: '3.9.4' },
  fixedIn: ['3.8.5', '3.9.4'],

  explains(finding, trace) {
    const lost = trace.lostAclOf(finding);
    return lost?.write.f === 'create' && trace.startedFromSnapshotBefore(lost.node, lost.write);
  },

  async run(stage) {
    const [victim] = (await stage.form()).followers;
    const client = await stage.step('a client connects to a follower', () => stage.session(victim));
    const createGranting = (path: string, perms: number): Promise<unknown> =>
      stage.must(client.send('create', { path, data: '', mode: 'persistent', acl: [{ ...ANYONE, perms }] }));

    await stage.step('an ACL comes into use, and goes out of use', async () => {
      await createGranting('/brief', 7);
      await stage.must(client.delete('/brief'));
    });
    await crashAfterOwnSnapshot(stage, { of: victim, client, padding: '/padding' }, (below) =>
      stage.step('a node with a new ACL is made in the part still to be written', () =>
        createGranting(`${below}/late`, 15),
      ),
    );
  },
});
