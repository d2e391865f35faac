import { compareZxids } from '../systems/zookeeper/history/ids.js';
import { defineScenario } from './support/scenario.js';

/** Under the 500 beyond which the leader would send a snapshot. */
const MISSED_WRITES = 400;
const WRITES_IN_FLIGHT = 5;

export default defineScenario({
  id: 'ZOOKEEPER-1118',
  title: 'A follower loses data after its second crash',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-1118',
  account:
    "A follower that catches up stamps its tree with the leader's zxid, hands the missed transactions to another " +
    'thread, and takes a snapshot at once. After a restart it replays its log only from that stamp. It then reports ' +
    'an up-to-date zxid, so the leader never sends what the snapshot lacked.',
  anomaly: 'diverged-replica',
  needs: ['zab-packets'],
  // A restarted 3.3 node may believe stale votes that make it the leader, and loses this long to them.
  // The leader must keep the follower whose ACKs are held.
  settings: { initLimit: '6', syncLimit: '100' },
  affected: { zookeeper: '3.3.2' },
  control: { zookeeper: '3.3.3' },

  explains(finding, trace) {
    const origin = trace.originOf(finding);
    if (origin?.kind !== 'forgotten' || origin.catchUp.value.how !== 'DIFF') return false;
    // The snapshot of that catch-up claims the transaction.
    const { node, zxid, catchUp, claim } = origin;
    return trace
      .snapshotsOf(node, catchUp.value.startedAt, claim.value.startedAt)
      .some((stamp) => compareZxids(stamp, zxid) >= 0);
  },

  async run(stage) {
    const { cluster } = stage;
    const { leader, followers } = await stage.form();
    const [victim, other] = followers;
    const client = await stage.step('a client connects', () => stage.session(leader));

    await stage.step('a follower crashes', () => cluster.kill(victim));
    await stage.step('writes are committed while it is down', () =>
      Promise.all(Array.from({ length: MISSED_WRITES }, (_, n) => stage.must(client.create(`/n${n}`, `${n}`)))),
    );

    // Whether the snapshot lacks the committed writes is a race between two threads. It always lacks these.
    const acks = stage.links.hold({ from: other, type: 'ACK' });
    const proposals = stage.links.watch({ to: other, type: 'PROPOSAL', operation: 'create' });
    const inFlight = Promise.all(Array.from({ length: WRITES_IN_FLIGHT }, (_, n) => client.create(`/late${n}`)));
    await stage.step('a few more are proposed', () => stage.until(() => proposals.seen.length >= WRITES_IN_FLIGHT));

    await stage.step('it starts again and catches up', async () => {
      await cluster.start(victim);
      await stage.serving(victim);
      acks.lift();
      await inFlight;
    });
    await stage.step('it has time to log what it was sent', () => stage.allow(700));
    await stage.step('it crashes a second time, and starts again', async () => {
      await cluster.kill(victim);
      await cluster.start(victim);
      await stage.serving(victim);
    });
  },
});
