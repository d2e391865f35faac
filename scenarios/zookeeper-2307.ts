import { defineScenario } from './support/scenario.js';
import { newEpoch, PATIENT_SETTINGS, struck } from './support/staging.js';

export default defineScenario({
  id: 'ZOOKEEPER-2307',
  title: 'After a full disk, the accepted epoch is less than the current one',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-2307',
  account:
    'A follower takes on a new epoch in memory before it writes it to its file. If that write fails, its next try ' +
    'finds the epoch accepted already, and goes on to store it as the current one. A check at the next start ' +
    'finds that the two files disagree, and the server exits.',
  anomaly: 'failed-restart',
  needs: ['zab-packets', 'epoch-handshake', 'disks'],
  settings: PATIENT_SETTINGS,
  affected: { zookeeper: '3.4.14' },
  control: { zookeeper: '3.5.8' },
  fixedIn: ['3.5.8', '3.6.3', '3.7.0'],

  explains(finding, trace) {
    const start = trace.failedStartOf(finding);
    if (!start || !/accepted epoch, \w+ is less than the current epoch/.test(start.log)) return false;
    return /acceptedEpoch.*No space left|No space left[\s\S]{0,2000}setAcceptedEpoch/.test(trace.logOf(start.node));
  },

  async run(stage) {
    const { cluster } = stage;
    const [victim] = (await stage.form()).followers;
    await stage.step('a follower crashes', () => cluster.kill(victim));
    await stage.step('the others begin a new epoch', () => newEpoch(stage));
    const effect = { kind: 'fail', error: 'ENOSPC' } as const;
    const full = cluster.addDiskRule(victim, {
      roles: ['epoch'],
      namePrefix: 'acceptedEpoch',
      operations: ['open'],
      times: 1,
      effect,
    });
    await stage.step('the follower finds no room to accept that epoch, and joins at its next try', async () => {
      await cluster.start(victim);
      await struck(stage, full);
      // A server may well exit on such an error. A service manager would then start it again.
      await stage.until(() => cluster.start(victim).then(async () => (await cluster.role(victim)) !== 'none'));
    });
  },
});
