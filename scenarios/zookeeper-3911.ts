import { defineScenario } from './support/scenario.js';
import { electAmong, killAll, leaderOnlyWrite, nextCatchUp, PATIENT_SETTINGS, resumeOn } from './support/staging.js';

export default defineScenario({
  id: 'ZOOKEEPER-3911',
  title: 'A value already read disappears, because a follower had it only in memory',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-3911',
  account:
    "A follower keeps a DIFF in memory until the leader says UPTODATE, but acknowledges the leader's history before " +
    'that. The leader then serves transactions that are on no disk but its own. If both crash, the next majority ' +
    'goes on without them.',
  anomaly: 'lost-write',
  needs: ['zab-packets', 'epoch-handshake'],
  settings: PATIENT_SETTINGS,
  affected: { zookeeper: '3.6.2' },
  control: { zookeeper: '3.6.3' },
  fixedIn: ['3.5.10', '3.6.3', '3.7.0'],

  explains: (finding, trace) => trace.crashedHeirOf(finding)?.reached === 'ACK',

  async run(stage) {
    const { cluster } = stage;
    const { leader, followers } = await stage.form();
    const [witness] = followers;
    const client = await stage.step('a client connects', () => stage.session(leader));
    const { zxid } = await stage.step("a write reaches the leader's log alone, and all crash", () =>
      leaderOnlyWrite(stage, leader, () => client.create('/seen', 'by a client')),
    );

    const logged = stage.links.watch({ from: witness, type: 'ACK', zxid });
    const upToDate = stage.links.hold({ to: witness, type: 'UPTODATE' });
    await stage.step('the leader sends it to a follower, but UPTODATE is held', async () => {
      await Promise.all([nextCatchUp(stage, witness, 'DIFF'), cluster.start(leader), cluster.start(witness)]);
      await upToDate.struck;
    });
    await stage.step('the client reads the value on the leader', async () => {
      await resumeOn(stage, client, leader);
      await stage.must(client.getData('/seen'));
    });
    // A follower that has only queued the write is another bug: ZOOKEEPER-4785.
    await stage.attempt('the follower logs what it was sent', 1000, () => logged.first());

    await stage.step('both crash, and the followers elect one of themselves', async () => {
      await killAll(stage);
      upToDate.lift();
      await electAmong(stage, followers, witness);
    });
  },
});
