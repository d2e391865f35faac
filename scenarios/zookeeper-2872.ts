import { notesOf } from '../history/history.js';
import { defineScenario } from './support/scenario.js';
import { loggedBy, outrunFollowers, rejoin, SNAPSHOT_SETTINGS } from './support/staging.js';

export default defineScenario({
  id: 'ZOOKEEPER-2872',
  title: 'A power loss takes the snapshot that a follower was sent',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-2872',
  account:
    'A follower that is caught up by SNAP writes that snapshot without syncing it, and goes on to log and sync later ' +
    'transactions. After a power loss it starts from an older snapshot and replays those. Its last zxid is up to ' +
    'date, so nobody sends it what lay in between.',
  anomaly: 'lost-write',
  needs: ['zab-packets', 'disks'],
  settings: SNAPSHOT_SETTINGS,
  affected: { zookeeper: '3.5.8' },
  control: { zookeeper: '3.5.10' },
  fixedIn: ['3.5.10', '3.6.0'],

  explains(finding, trace) {
    const origin = trace.originOf(finding);
    if (origin?.kind !== 'forgotten' || origin.catchUp.value.how !== 'SNAP') return false;
    const { node, catchUp, claim } = origin;
    const between = notesOf(trace.history, 'rule').filter(
      ({ index, value }) => value.node === node && catchUp.index < index && index < claim.index,
    );
    return (
      between.some(({ value }) => value.description.startsWith('power loss')) &&
      !between.some(({ value }) => value.leaves)
    );
  },

  async run(stage) {
    const { cluster } = stage;
    const { leader, followers } = await stage.form();
    const [victim] = followers;
    const client = await stage.step('a client connects', () => stage.session(leader));

    await stage.step('a follower crashes, and falls far behind', async () => {
      await loggedBy(stage, victim, () => client.create('/logged'));
      await cluster.kill(victim);
      await stage.must(client.create('/in-the-snapshot'));
      await outrunFollowers(client);
    });
    await stage.step('it is sent a snapshot', () => rejoin(stage, victim, 'SNAP'));
    await stage.step('it logs a later write, and loses power', async () => {
      await loggedBy(stage, victim, () => client.create('/later'));
      await cluster.cutPower([victim]);
    });
  },
});
