import type { Call } from '../systems/zookeeper/history/requests.js';
import { defineScenario } from './support/scenario.js';
import { crashAfterOwnSnapshot, FREQUENT_SNAPSHOT_SETTINGS } from './support/staging.js';

const NEW_ACL = [{ perms: 15, scheme: 'world', id: 'anyone' }];

export default defineScenario({
  id: 'ZOOQUAKE-4',
  title: 'A change of ACL during a snapshot stops a server from starting',
  account:
    'A snapshot writes the table of ACLs before the nodes, so a node that gets a new ACL in between is saved with a ' +
    'number that the table lacks. Replaying the setACL would mend that. But since 3.8.4 and 3.9.2, replaying an ' +
    'earlier write to the node looks its ACL up first, to decide who may hear of the change, and the server exits. ' +
    'The same happens to a node that is deleted and made again. The fix for ZOOKEEPER-4846 covers only nodes that ' +
    'were first created in between. We know of no ticket for the rest.',
  anomaly: 'failed-restart',
  needs: ['zab-packets', 'disks'],
  settings: FREQUENT_SNAPSHOT_SETTINGS,
  affected: { zookeeper: '3.9.6' },
  control: { zookeeper: '3.9.1' },
  cameIn: ['3.8.4', '3.9.2'],

  explains(finding, trace) {
    const { node, log = '' } = trace.failedLoadOf(finding) ?? {};
    if (!node || !/Failed to fetch acls[\s\S]*DataTree\.(setData|createNode|deleteNode)/.test(log)) return false;
    const isReplayed = (call: Call): boolean => trace.startedFromSnapshotBefore(node, call);
    const isMadeAgain = ({ value: { path, acl }, invoked }: Call<'create'>): boolean =>
      acl !== undefined &&
      trace
        .writesUnder(path)
        .some((it) => it.f === 'delete' && it.value.path === path && it.invoked < invoked && isReplayed(it));
    return trace.history.calls.some(
      (call) => (call.f === 'setAcl' && isReplayed(call)) || (call.f === 'create' && isMadeAgain(call)),
    );
  },

  async run(stage) {
    const [victim] = (await stage.form()).followers;
    const client = await stage.step('a client connects to a follower', () => stage.session(victim));
    await crashAfterOwnSnapshot(stage, { of: victim, client, padding: '/padding' }, (path) =>
      stage.step('a node in the part still to be written is set, and then gets a new ACL', async () => {
        await stage.must(client.setData(path, 'changed'));
        await stage.must(client.send('setAcl', { path, acl: NEW_ACL, version: -1 }));
      }),
    );
  },
});
