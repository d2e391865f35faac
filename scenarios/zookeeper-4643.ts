import { defineScenario } from './support/scenario.js';
import { crashWhileRejoining, electAmong, killAll, loggedBy, PATIENT_SETTINGS } from './support/staging.js';

export default defineScenario({
  id: 'ZOOKEEPER-4643',
  title: 'An acknowledged write is truncated away',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-4643',
  account:
    'A follower stores the new epoch before it has logged the transactions that it was sent. If it crashes in ' +
    'between, it has the highest epoch and an old history. Elections go by epoch first, so it wins, and has the ' +
    'others cut their logs back to its own.',
  anomaly: 'lost-write',
  needs: ['zab-packets', 'epoch-handshake', 'disks'],
  settings: PATIENT_SETTINGS,
  affected: { zookeeper: '3.9.1' },
  control: { zookeeper: '3.9.2' },
  fixedIn: ['3.8.5', '3.9.2'],

  explains: (finding, trace) => trace.crashedHeirOf(finding)?.reached === 'NEWLEADER',

  async run(stage) {
    const { cluster } = stage;
    const { leader, followers } = await stage.form();
    const [laggard] = followers;
    const client = await stage.step('a client connects', () => stage.session(leader));

    await stage.step('a follower crashes, and misses a write', async () => {
      await loggedBy(stage, laggard, () => client.create('/logged'));
      await cluster.kill(laggard);
      await stage.must(client.create('/acknowledged', 'by two of three'));
    });
    await stage.step('the other two crash', () => killAll(stage));
    await stage.step('the follower rejoins the leader, and crashes just after it stores the epoch', async () => {
      await cluster.start(leader);
      await crashWhileRejoining(stage, laggard, 'DIFF', {
        when: 'after',
        operations: ['rename'],
        roles: ['epoch'],
        namePrefix: 'currentEpoch',
      });
    });
    await stage.step('the leader crashes, and that follower is elected', async () => {
      await cluster.kill(leader);
      await electAmong(stage, followers, laggard);
    });
  },
});
