import type { DiskRule } from '../harness/runtime.js';
import { defineScenario } from '../harness/scenario.js';
import { PATIENT_SETTINGS } from '../harness/staging.js';

const ANYONE = { scheme: 'world', id: 'anyone' };
const SNAPSHOT_WRITES: Omit<DiskRule, 'effect'> = { roles: ['snapshot'], operations: ['write'] };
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
  needs: ['disks'],
  settings: { ...PATIENT_SETTINGS, snapCount: '100' },
  affected: { zookeeper: '3.9.3' },
  control: { zookeeper: '3.9.4' },

  async run(stage) {
    const { cluster } = stage;
    const [victim] = (await stage.form()).followers;
    const client = await stage.step('a client connects to a follower', () => stage.session(victim));
    const createGranting = (path: string, perms: number): Promise<unknown> =>
      stage.must(client.send('create', { path, data: '', mode: 'persistent', acl: [{ ...ANYONE, perms }] }));

    await stage.step('an ACL comes into use, and goes out of use', async () => {
      await createGranting('/brief', 7);
      await stage.must(client.delete('/brief'));
    });
    const frozen = await stage.step("the follower's own snapshot freezes halfway", async () => {
      await stage.must(client.create('/padding', 'x'.repeat(MORE_THAN_A_FILE_BUFFER)));
      await stage.must(client.create('/padding/below'));
      const rule = cluster.addDiskRule(victim, { ...SNAPSHOT_WRITES, effect: { kind: 'block' } });
      while (rule.hits() === 0) await stage.must(client.setData('/padding/below', ''));
      return rule;
    });
    await stage.step('a node with a new ACL is made in the part still to be written', () =>
      createGranting('/padding/below/late', 15),
    );
    await stage.step('the snapshot is finished', async () => {
      const writes = cluster.addDiskRule(victim, { ...SNAPSHOT_WRITES, effect: { kind: 'delay', ms: 0 } });
      frozen.lift();
      for (let seen = -1; seen < writes.hits(); await stage.sleep(500)) seen = writes.hits();
      writes.lift();
    });
    await stage.step('the follower restarts from it', async () => {
      await cluster.kill(victim);
      await cluster.start(victim);
      await stage.serving(victim);
    });
  },
});
