import { notesOf } from '../history/history.js';
import { compareZxids, epochOf, NO_ID } from '../systems/zookeeper/history/ids.js';
import { defineScenario } from './support/scenario.js';
import { deposedWithWrite, PATIENT_SETTINGS } from './support/staging.js';

export default defineScenario({
  id: 'ZOOKEEPER-2845',
  title: 'A write that was never committed comes back at a restart',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-2845',
  account:
    'A server keeps its tree through an election, and reports the zxid of that tree although its log goes further. ' +
    'The new leader therefore never has it cut off the uncommitted end of its log, and its next start replays that.',
  anomaly: 'diverged-replica',
  needs: ['zab-packets'],
  settings: PATIENT_SETTINGS,
  affected: { zookeeper: '3.4.11' },
  control: { zookeeper: '3.4.12' },
  cameIn: ['3.4.10', '3.5.3'],
  fixedIn: ['3.4.12', '3.5.4'],

  explains(finding, trace) {
    const origin = trace.originOf(finding);
    if (origin?.kind !== 'kept' || origin.catchUp?.value.how !== 'DIFF') return false;
    // It did not own up to the transaction, and had not been restarted since it logged it.
    const { from, startedAt } = origin.catchUp.value;
    const joined = notesOf(trace.history, 'catch-up').find(
      ({ value }) => epochOf(value.newLeader ?? NO_ID) === epochOf(origin.zxid),
    );
    return compareZxids(from, origin.zxid) < 0 && !trace.wasRestarted(origin.node, joined?.time ?? 0, startedAt);
  },

  async run(stage) {
    const { leader, followers } = await stage.form();
    const client = await stage.step('a client connects, and the followers commit its session', async () => {
      const witnesses = await Promise.all(followers.map((node) => stage.session(node)));
      const connected = await stage.session(leader);
      // Otherwise the same flaw can lose that session, and the old leader is then truncated as it should be.
      await Promise.all(witnesses.map((witness) => stage.must(witness.send('sync', { path: '/' }))));
      return connected;
    });
    const heal = await stage.step("a write reaches the leader's log alone, and the leader is cut off", () =>
      deposedWithWrite(stage, leader, () => client.create('/discarded', 'never committed')),
    );
    await stage.step('it rejoins, with no restart', async () => {
      heal();
      await stage.serving(leader);
    });
  },
});
