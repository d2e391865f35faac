import { compareZxids, epochOf } from '../systems/zookeeper/history/ids.js';
import { defineScenario } from './support/scenario.js';
import { electAmong, leaderOnlyWrite, PATIENT_SETTINGS, rejoin } from './support/staging.js';

export default defineScenario({
  id: 'ZOOKEEPER-1549',
  title: 'A discarded write lives on in one replica',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-1549',
  account:
    'A server that wins an election applies its whole log and takes a snapshot before any majority has joined it. ' +
    'If it then crashes, the others go on without its last, uncommitted write. It is later told to cut that write ' +
    'from its log, but the snapshot still holds it.',
  anomaly: 'diverged-replica',
  needs: ['zab-packets'],
  settings: PATIENT_SETTINGS,
  affected: { zookeeper: '3.9.6' },
  control: { zookeeper: '3.4.6' },
  cameIn: ['3.4.7', '3.5.0'],

  explains(finding, trace) {
    const origin = trace.originOf(finding);
    if (origin?.kind !== 'kept' || origin.catchUp?.value.how !== 'TRUNC') return false;
    const { node, zxid, catchUp } = origin;
    const stamps = trace.snapshotsOf(node, 0, catchUp.value.startedAt);
    return stamps.some((stamp) => epochOf(stamp) === epochOf(zxid) && compareZxids(stamp, zxid) >= 0);
  },

  async run(stage) {
    const { cluster } = stage;
    const { leader, followers } = await stage.form();
    const [voter] = followers;
    const client = await stage.step('a client connects', () => stage.session(leader));
    await stage.step("a write reaches the leader's log alone, and all crash", () =>
      leaderOnlyWrite(stage, leader, () => client.create('/discarded', 'never committed')),
    );

    const greeting = stage.links.hold({ from: leader, type: ['LEADERINFO', 'NEWLEADER'] });
    await stage.step('that node is elected again, and is ready to greet its follower', () =>
      Promise.all([greeting.struck, cluster.start(leader), cluster.start(voter)]),
    );
    await stage.step('it crashes before the follower has joined', async () => {
      await cluster.kill(leader);
      greeting.lift();
    });
    // A write now, even a new session, would turn the TRUNC into a SNAP.
    await stage.step('the other two elect one of themselves', () => electAmong(stage, followers));
    await stage.step('the old leader returns, and is told to truncate its log', () => rejoin(stage, leader, 'TRUNC'));
  },
});
