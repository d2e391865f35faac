import { defineScenario } from './support/scenario.js';
import { cutOff, loggedBy, nextCatchUp, resumeOn } from './support/staging.js';

export default defineScenario({
  id: 'ZOOKEEPER-2355',
  title: 'An ephemeral node stays for ever on one follower',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-2355',
  account:
    'A follower takes on the zxid at the head of a DIFF before it has received the transactions. If the connection ' +
    'breaks there, it comes back claiming to be up to date, and is never sent what it missed: here, the close of a ' +
    'session.',
  anomaly: 'orphaned-ephemeral',
  needs: ['zab-packets'],
  affected: { zookeeper: '3.4.10' },
  control: { zookeeper: '3.4.11' },
  fixedIn: ['3.4.11', '3.5.4'],
  // Before that, a follower that was not yet serving dropped its tree, and the zxid with it.
  cameIn: ['3.4.7', '3.5.1'],

  explains(finding, trace) {
    const origin = trace.originOf(finding);
    if (origin?.kind !== 'broken-off' || origin.catchUp.value.how !== 'DIFF') return false;
    return !trace.wasRestarted(origin.node, origin.catchUp.value.startedAt, origin.claim.value.startedAt);
  },

  async run(stage) {
    const { leader, followers } = await stage.form();
    const [victim] = followers;
    const owner = await stage.step('a client makes an ephemeral node through a follower', async () => {
      const session = await stage.session(victim);
      await loggedBy(stage, victim, () => session.create('/lock', 'held', 'ephemeral'));
      await resumeOn(stage, session, leader);
      return session;
    });

    const heal = cutOff(stage, victim);
    await stage.step('the follower is cut off, and stops serving', () =>
      stage.until(async () => (await stage.cluster.role(victim)) === 'none'),
    );
    await stage.step('the session closes', () => stage.must(owner.close()));

    const cut = stage.links.cutAt({ to: victim, type: 'PROPOSAL' });
    await stage.step('the follower returns, and its connection breaks at the start of the DIFF', async () => {
      const diff = nextCatchUp(stage, victim, 'DIFF');
      heal();
      await Promise.all([diff, cut.struck]);
    });
    await stage.step('it rejoins, with no restart', () => stage.serving(victim));
  },
});
