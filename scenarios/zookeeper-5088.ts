import { notesOf } from '../history/history.js';
import { epochOf, NO_ID } from '../systems/zookeeper/history/ids.js';
import { carries } from '../systems/zookeeper/history/notes.js';
import { defineScenario } from './support/scenario.js';
import { formUnder, PATIENT_SETTINGS, resumeOn } from './support/staging.js';

export default defineScenario({
  id: 'ZOOKEEPER-5088',
  title: 'An observer behind a follower misses a write',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-5088',
  account:
    'A follower begins to serve observers only once it has caught up, and passes on only the proposals that it gets ' +
    'from then on. One that came with its catch-up, and is committed afterwards, never reaches its observers.',
  anomaly: 'diverged-replica',
  needs: ['zab-packets', 'observers'],
  observers: 1,
  settings: PATIENT_SETTINGS,
  affected: { zookeeper: '3.8.6' },
  control: { zookeeper: '3.8.6', harmless: 'the write commits before the observer joins' },
  cameIn: ['3.6.0'],

  explains(finding, trace) {
    const origin = trace.originOf(finding);
    if (origin?.kind !== 'in-flight') return false;
    // The node was caught up by a follower, whose own catch-up had carried the transaction.
    const { leader: master, newLeader } = origin.catchUp.value;
    return notesOf(trace.history, 'catch-up').some(
      ({ value }) =>
        value.node === master &&
        epochOf(value.newLeader ?? NO_ID) === epochOf(newLeader ?? NO_ID) &&
        carries(value, origin.zxid),
    );
  },

  async run(stage) {
    const { cluster } = stage;
    const [master, observer] = [1, 4];
    stage.observeThrough(observer, master);
    const { leader } = await formUnder(stage, 3);
    const client = await stage.step('a client connects', () => stage.session(leader));
    const proposals = stage.links.watch({ from: leader, type: 'PROPOSAL', operation: 'create' });
    const acks = stage.links.hold({ to: leader, type: 'ACK', where: ({ zxid }) => zxid === proposals.seen[0]?.zxid });
    const written = client.create('/pending');
    await stage.step('a write is proposed, and cannot commit yet', () => acks.struck);
    await stage.step('a follower joins, and is sent that proposal', async () => {
      await cluster.start(master);
      await stage.serving(master);
    });
    const commit = async (): Promise<void> => {
      acks.lift();
      await stage.must(written);
    };
    if (stage.harmless)
      await stage.step('the write is committed', () =>
        commit()
          .then(() => resumeOn(stage, client, master))
          .then(() => client.barrier()),
      );
    await stage.step('the observer joins that follower', async () => {
      await cluster.start(observer);
      await stage.serving(observer);
    });
    await stage.step('everything is committed, and a later write follows', async () => {
      await commit();
      await stage.must(client.create('/later'));
    });
  },
});
