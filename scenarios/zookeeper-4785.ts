import { defineScenario } from './support/scenario.js';
import {
  electAmong,
  killAll,
  leaderOnlyWrite,
  nextCatchUp,
  PATIENT_SETTINGS,
  resumeOn,
  struck,
} from './support/staging.js';

export default defineScenario({
  id: 'ZOOKEEPER-4785',
  title: 'A value already read disappears, because a follower had only queued it',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-4785',
  account:
    "A follower tells a new leader that it has the leader's history when it has only queued that history for its " +
    'logging thread. The leader then counts it as committed, and serves it. If both crash before the queue is ' +
    'written, the next majority has never heard of it.',
  anomaly: 'lost-write',
  needs: ['zab-packets', 'epoch-handshake', 'disks'],
  settings: PATIENT_SETTINGS,
  affected: { zookeeper: '3.9.1' },
  control: { zookeeper: '3.9.2' },
  fixedIn: ['3.8.5', '3.9.2'],

  explains: (finding, trace) => ['ACK', 'UPTODATE'].includes(trace.crashedHeirOf(finding)?.reached ?? ''),

  async run(stage) {
    const { cluster } = stage;
    const { leader, followers } = await stage.form();
    const [slow] = followers;
    const client = await stage.step('a client connects', () => stage.session(leader));
    await stage.step("a write reaches the leader's log alone, and all crash", () =>
      leaderOnlyWrite(stage, leader, () => client.create('/seen', 'by a client')),
    );

    // The first write is the header, and a log without one is another bug: ZOOKEEPER-2332.
    const blocked = cluster.addDiskRule(slow, {
      roles: ['log'],
      operations: ['write'],
      skip: 1,
      effect: { kind: 'block' },
    });
    await stage.step('the leader sends it to a follower whose log is blocked', async () => {
      await Promise.all([nextCatchUp(stage, slow, 'DIFF'), cluster.start(leader), cluster.start(slow)]);
      await struck(stage, blocked);
    });
    const read = resumeOn(stage, client, leader).then(() => stage.must(client.getData('/seen')));
    const early = await stage.attempt('the leader serves while that log is blocked', 2000, () => read);
    // A leader that waits is right. Killed now, it would keep the write in a snapshot: ZOOKEEPER-1549.
    if (!early) blocked.lift();
    await stage.step('the client reads the value', () => read);

    await stage.step('both crash, and the followers elect one of themselves', async () => {
      await killAll(stage);
      blocked.lift();
      await electAmong(stage, followers, slow);
    });
  },
});
