import { defineScenario } from '../harness/scenario.js';
import { loggedBy, PATIENT_SETTINGS } from '../harness/staging.js';

const ANYONE = { scheme: 'world', id: 'anyone' };
/** So that the first write to the file comes at this node. */
const MORE_THAN_A_FILE_BUFFER = 20_000;

export default defineScenario({
  id: 'ZOOKEEPER-4846',
  title: 'A node is unreadable on one replica after a restart',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-4846',
  account:
    'Nodes refer to their ACLs by number, and a snapshot writes the table of numbers before the nodes. A node that ' +
    'is made in between is saved with a number that the table lacks. Replaying its create registers the ACL, but ' +
    'under the next free number, which differs if an earlier ACL has gone out of use; and the node keeps the number ' +
    'that leads nowhere.',
  anomaly: 'diverged-replica',
  needs: ['zab-packets', 'disks'],
  settings: { ...PATIENT_SETTINGS, snapCount: '100' },
  affected: { zookeeper: '3.9.3' },
  control: { zookeeper: '3.9.4' },
  fixedIn: ['3.8.5', '3.9.4'],

  async run(stage) {
    const { cluster } = stage;
    const [victim] = (await stage.form()).followers;
    const client = await stage.step('a client connects to a follower', () => stage.session(victim));
    const createGranting = (path: string, perms: number): Promise<unknown> =>
      stage.must(client.send('create', { path, data: '', mode: 'persistent', acl: [{ ...ANYONE, perms }] }));
    const writeUntilSnapshotBlocks = async (operation: 'open' | 'write') => {
      const rule = cluster.addDiskRule(victim, {
        roles: ['snapshot'],
        operations: [operation],
        effect: { kind: 'block' },
      });
      while (rule.hits() === 0) await loggedBy(stage, victim, () => client.setData('/padding/below', ''));
      return rule;
    };

    await stage.step('an ACL comes into use, and goes out of use', async () => {
      await createGranting('/brief', 7);
      await stage.must(client.delete('/brief'));
    });
    const frozen = await stage.step("the follower's own snapshot freezes halfway", async () => {
      await stage.must(client.create('/padding', 'x'.repeat(MORE_THAN_A_FILE_BUFFER)));
      await stage.must(client.create('/padding/below'));
      return writeUntilSnapshotBlocks('write');
    });
    await stage.step('a node with a new ACL is made in the part still to be written', () =>
      createGranting('/padding/below/late', 15),
    );
    // A server takes one snapshot at a time, so the start of the next shows that this one is whole.
    const next = await stage.step('the snapshot is finished', () => {
      frozen.lift();
      return writeUntilSnapshotBlocks('open');
    });
    await stage.step('the follower restarts from it', async () => {
      await loggedBy(stage, victim, () => client.setData('/padding/below', ''));
      await cluster.kill(victim);
      next.lift();
      await cluster.start(victim);
      await stage.serving(victim);
    });
  },
});
