import { defineScenario } from './support/scenario.js';
import { electAmong, loggedBy, PATIENT_SETTINGS, rejoin, resumeOn } from './support/staging.js';

export default defineScenario({
  id: 'ZOOKEEPER-4925',
  title: 'A follower is caught up with a gap in it',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-4925',
  account:
    'A server keeps its latest transactions in a list, from which it builds DIFFs when it leads. Those that it ' +
    'takes in while catching up are applied but left out of that list. Once it leads, it sends a DIFF that jumps ' +
    'over them, and the follower accepts the gap.',
  anomaly: 'diverged-replica',
  needs: ['zab-packets'],
  // Writes must commit while two followers are away.
  nodes: 5,
  settings: PATIENT_SETTINGS,
  affected: { zookeeper: '3.9.3' },
  control: { zookeeper: '3.9.4' },
  cameIn: ['3.9.3'],

  explains(finding, trace) {
    const origin = trace.originOf(finding);
    if (origin?.kind !== 'skipped' || origin.leaderCatchUp?.value.how !== 'DIFF') return false;
    // The list is in memory, and a restart makes it anew from the log.
    const { leader, startedAt } = origin.catchUp.value;
    return !trace.wasRestarted(leader, origin.leaderCatchUp.time, startedAt);
  },

  async run(stage) {
    const { cluster } = stage;
    const { leader, followers } = await stage.form();
    const [victim, ...others] = followers;
    // Among equally advanced nodes, the highest id wins.
    const heir = Math.max(...others);
    const client = await stage.step('a client connects', () => stage.session(leader));

    await stage.step('one follower crashes, and misses a write', async () => {
      await cluster.kill(victim);
      await loggedBy(stage, heir, () => client.create('/before'));
    });
    await stage.step('a second crashes, and both miss a write', async () => {
      await cluster.kill(heir);
      await stage.must(client.create('/missed'));
    });
    await stage.step('the second catches up, and a write follows', async () => {
      await rejoin(stage, heir, 'DIFF');
      await resumeOn(stage, client, heir);
      await loggedBy(stage, heir, () => client.create('/after'));
    });
    await stage.step('the leader crashes, and the second takes over', async () => {
      await cluster.kill(leader);
      await electAmong(stage, others, heir);
    });
    await stage.step('it catches the first up', () => rejoin(stage, victim, 'DIFF'));
  },
});
