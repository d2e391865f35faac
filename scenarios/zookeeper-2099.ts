import { compareZxids, epochOf, NO_ID } from '../systems/zookeeper/history/ids.js';
import { defineScenario } from './support/scenario.js';
import { electAmong, FREQUENT_SNAPSHOT_SETTINGS, leaderOnlyWrite, loggedBy } from './support/staging.js';

/** More than a leader remembers for DIFFs. */
const UNCOMMITTED_WRITES = 520;
/** A leader makes a DIFF from its logs only if they are smaller than a third of its snapshot. */
const PADDING = { znodes: 5, bytes: 900_000 };

export default defineScenario({
  id: 'ZOOKEEPER-2099',
  title: 'A follower is caught up without the writes that its leader took in by snapshot',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-2099',
  account:
    'A follower that is sent a snapshot has a gap in its own log. Once it leads, it makes a DIFF from that log. The ' +
    "fix for ZOOKEEPER-2418 looks for such a gap, but cannot see one that ends at an epoch's border.",
  anomaly: 'diverged-replica',
  needs: ['zab-packets'],
  settings: FREQUENT_SNAPSHOT_SETTINGS,
  affected: { zookeeper: '3.9.7' },
  control: { zookeeper: '3.9.7', harmless: 'the first leader catches it up' },
  cameIn: ['3.5.0'],

  explains(finding, trace) {
    const origin = trace.originOf(finding);
    if (origin?.kind !== 'skipped' || origin.leaderCatchUp?.value.how !== 'SNAP') return false;
    // The gap is all that the snapshot had brought, and what the DIFF has after it begins another epoch.
    const { snapshotAt = NO_ID } = origin.leaderCatchUp.value;
    const { how, proposals } = origin.catchUp.value;
    const [next] = proposals?.runs.find(([first]) => compareZxids(first, origin.zxid) > 0) ?? [];
    if (how === 'SNAP' || next === undefined || epochOf(next) <= epochOf(origin.zxid)) return false;
    return compareZxids(origin.zxid, snapshotAt) <= 0 && compareZxids(snapshotAt, next) < 0;
  },

  async run(stage) {
    const { leader, followers } = await stage.form();
    const [away, heir] = followers;
    const client = await stage.step('a client connects', () => stage.session(leader));
    await stage.step('the tree grows large, and both followers log all of it', async () => {
      for (let n = 0; n < PADDING.znodes; n++)
        await stage.must(client.create(`/padding-${n}`, 'x'.repeat(PADDING.bytes)));
      await Promise.all([
        loggedBy(stage, away, () => client.create('/jobs')),
        loggedBy(stage, heir, () => client.create('/other')),
      ]);
    });
    await stage.step("more writes than a DIFF holds reach the leader's log alone, and all crash", () =>
      leaderOnlyWrite(stage, leader, () =>
        Promise.all(Array.from({ length: UNCOMMITTED_WRITES }, (_, n) => client.create(`/jobs/${n}`))),
      ),
    );
    await stage.step('it leads again, and commits them to one follower', async () => {
      const sent = stage.links.watch({ to: heir, type: ['SNAP', 'PROPOSAL'] });
      await electAmong(stage, [leader, heir], leader);
      // A server that sends so many in a DIFF leaves no gap. One that had logged too few was not put to the test.
      const isWhole = sent.seen.some(({ type }) => type === 'SNAP') || sent.seen.length >= UNCOMMITTED_WRITES;
      if (!isWhole) throw new Error('the leader had not logged them all');
    });
    await stage.step('a client reads one of them, and writes', async () => {
      const reader = await stage.session(heir);
      await stage.must(reader.getData('/jobs/0'));
      await loggedBy(stage, heir, () => reader.create('/later'));
    });
    if (stage.harmless) return stage.step('the other follower returns', () => electAmong(stage, [leader, heir, away]));
    await stage.step('the leader crashes', () => stage.cluster.kill(leader));
    await stage.step('the other follower returns, and the first one leads', () =>
      electAmong(stage, [heir, away], heir),
    );
  },
});
