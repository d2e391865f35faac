import { notesOf } from '../history/history.js';
import { defineScenario } from './support/scenario.js';
import { loggedBy, newEpoch, outrunFollowers, rejoin, resumeOn, SNAPSHOT_SETTINGS } from './support/staging.js';

export default defineScenario({
  id: 'ZOOQUAKE-15',
  title: 'A follower skips the damaged snapshot that it was sent, and serves without its writes',
  account:
    'A server that cannot read its newest snapshot starts from an older one, and replays its logs. If it had been ' +
    'sent that snapshot, no log holds what came before it. From 3.9.4 it finds such a gap within an epoch, but not ' +
    'across epochs. It joins as up to date. We know of no upstream ticket; in ZOOKEEPER-2872 a power loss did the same.',
  anomaly: 'lost-write',
  needs: ['zab-packets'],
  settings: SNAPSHOT_SETTINGS,
  affected: { zookeeper: '3.9.7' },
  control: { zookeeper: '3.9.7', harmless: 'an older snapshot is damaged' },

  explains(finding, trace) {
    const origin = trace.originOf(finding);
    if (origin?.kind !== 'forgotten' || origin.catchUp.value.how !== 'SNAP') return false;
    const { node, catchUp, claim } = origin;
    const [sent] = trace.snapshotsOf(node, catchUp.value.startedAt, claim.value.startedAt);
    return notesOf(trace.history, 'rule').some(
      ({ index, value }) =>
        value.node === node &&
        catchUp.index < index &&
        index < claim.index &&
        value.file === `snapshot.${sent?.slice(2)}`,
    );
  },

  async run(stage) {
    const { cluster } = stage;
    const { leader, followers } = await stage.form();
    const [victim] = followers;
    const client = await stage.step('a client connects', () => stage.session(leader));

    await stage.step('a follower crashes, and the others write on', async () => {
      await loggedBy(stage, victim, () => client.create('/logged'));
      await cluster.kill(victim);
      await stage.must(client.create('/in-the-snapshot'));
    });
    await stage.step('they begin a new epoch, and leave it far behind', async () => {
      const roles = await newEpoch(stage);
      await resumeOn(stage, client, roles.leader);
      await outrunFollowers(client);
    });
    await stage.step('it is sent a snapshot', () => rejoin(stage, victim, 'SNAP'));
    await stage.step('it logs a later write, and crashes', async () => {
      await loggedBy(stage, victim, () => client.create('/later'));
      await cluster.kill(victim);
    });
    await stage.step('that snapshot is cut short', async () => {
      const snapshots = (await cluster.data.list(victim)).filter(({ role }) => role === 'snapshot');
      const file = stage.harmless ? snapshots.at(-2) : snapshots.at(-1);
      if (!file) throw new Error(`node ${victim} has too few snapshots`);
      await cluster.data.damage(victim, file, { kind: 'cut', at: file.length >> 1 });
    });
  },
});
