import { notesOf } from '../history/history.js';
import type { NodeId } from '../history/ids.js';
import { epochOf, NO_ID } from '../systems/zookeeper/history/ids.js';
import { defineScenario } from './support/scenario.js';
import { deposedWithWrite, electAmong, killAll, nextCatchUp, PATIENT_SETTINGS, resumeOn } from './support/staging.js';

export default defineScenario({
  id: 'ZOOKEEPER-1489',
  title: 'Writes that are logged after a truncation are lost',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-1489',
  account:
    'A server that is told to truncate its log shortens the file, but keeps writing at its old place in it. What it ' +
    'logs from then on lies behind a hole of zeros, which its next start takes for the end of the log.',
  anomaly: 'lost-write',
  needs: ['zab-packets'],
  settings: PATIENT_SETTINGS,
  affected: { zookeeper: '3.4.3' },
  control: { zookeeper: '3.4.4' },
  fixedIn: ['3.3.6', '3.4.4', '3.5.0'],

  explains(finding, trace) {
    const origin = trace.originOf(finding);
    if (origin?.kind !== 'elected-without' && origin?.kind !== 'unlogged') return false;
    // The transaction is of the epoch into which the node was truncated, with its log still open.
    return notesOf(trace.history, 'catch-up').some(({ value: { node, how, newLeader = NO_ID, startedAt, from } }) => {
      const joined = notesOf(trace.history, 'catch-up').find(
        ({ value }) => epochOf(value.newLeader ?? NO_ID) === epochOf(from),
      );
      const isOpen = !trace.wasRestarted(node, joined?.time ?? 0, startedAt);
      return node === origin.node && how === 'TRUNC' && epochOf(newLeader) === epochOf(origin.zxid) && isOpen;
    });
  },

  async run(stage) {
    const { cluster } = stage;
    const { leader: victim, followers } = await stage.form();
    const client = await stage.step('a client connects', () => stage.session(victim));
    const heal = await stage.step("a write reaches the leader's log alone, and the leader is cut off", () =>
      deposedWithWrite(stage, victim, () => client.create('/discarded', 'never committed')),
    );
    await stage.step('it rejoins, and is told to truncate its log', async () => {
      const truncation = nextCatchUp(stage, victim, 'TRUNC');
      heal();
      await truncation;
      await stage.serving(victim);
    });
    const { leader } = await stage.roles();
    const absent = followers.find((node) => node !== leader) as NodeId;
    await stage.step('the other follower crashes, and a write is acknowledged without it', async () => {
      await cluster.kill(absent);
      await resumeOn(stage, client, leader);
      await stage.must(client.create('/acknowledged', 'by two of three'));
    });
    await stage.step('all crash, and the two followers elect one of themselves', async () => {
      await killAll(stage);
      await electAmong(stage, [victim, absent]);
      await stage.must((await stage.session(victim)).create('/later'));
    });
  },
});
