import { defineScenario } from './support/scenario.js';
import { crashWhileRejoining, newEpoch, outrunFollowers, SNAPSHOT_SETTINGS } from './support/staging.js';

export default defineScenario({
  id: 'ZOOKEEPER-4269',
  title: 'A stale epoch file stops a server from starting',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-4269',
  account:
    'A follower saves the snapshot that it is sent, and then replaces its epoch file. After a crash in between, its ' +
    'data belongs to a later epoch than the file admits, and a check at start-up takes that for damage.',
  anomaly: 'failed-restart',
  needs: ['zab-packets', 'epoch-handshake', 'disks'],
  settings: SNAPSHOT_SETTINGS,
  affected: { zookeeper: '3.6.2' },
  control: { zookeeper: '3.6.3' },
  fixedIn: ['3.5.10', '3.6.3', '3.7.1', '3.8.0'],

  explains(finding, trace) {
    const start = trace.failedStartOf(finding);
    return start?.brokenCatchUp?.how === 'SNAP' && start.log.includes('is older than the last zxid');
  },

  async run(stage) {
    const [victim] = (await stage.form()).followers;

    await stage.step('a follower crashes', () => stage.cluster.kill(victim));
    const { leader } = await stage.step('the others begin a new epoch', () => newEpoch(stage));
    await stage.step('they get far ahead', async () => outrunFollowers(await stage.session(leader)));
    await stage.step('the follower is sent a snapshot, and crashes just before it replaces its epoch file', () =>
      crashWhileRejoining(stage, victim, 'SNAP', {
        when: 'before',
        operations: ['rename'],
        roles: ['epoch'],
        namePrefix: 'currentEpoch',
      }),
    );
  },
});
