import { notesOf } from '../history/history.js';
import { compareZxids, epochOf } from '../systems/zookeeper/history/ids.js';
import { defineScenario } from './support/scenario.js';
import { loggedBy, PATIENT_SETTINGS, struck } from './support/staging.js';

export default defineScenario({
  id: 'ZOOQUAKE-11',
  title: 'A write that a full disk refused comes back at the next start',
  account:
    'When a follower cannot write its log, its logging thread ends, but the server lives on and keeps the bytes in a ' +
    'buffer. It votes and catches up as a node without those transactions, so nobody tells it to drop them. Once the ' +
    'disk has room, they are written ahead of the next ones. At its next start the node alone applies them. We know ' +
    'of no upstream ticket; ZOOKEEPER-4882 is its mirror image.',
  anomaly: 'diverged-replica',
  needs: ['zab-packets', 'disks'],
  settings: PATIENT_SETTINGS,
  affected: { zookeeper: '3.9.7' },
  control: { zookeeper: '3.9.7', harmless: 'the disk has room' },

  explains(finding, trace) {
    const origin = trace.originOf(finding);
    if (origin?.kind !== 'kept' && origin?.kind !== 'skipped') return false;
    const { history } = trace;
    const { zxid } = origin;
    // If the node went on to lead, it seems to have left the transaction out of its followers' catch-ups.
    const node = origin.kind === 'kept' ? origin.node : origin.catchUp.value.leader;
    if (history.calls.some((call) => call.zxid === zxid)) return false;
    const next = notesOf(history, 'catch-up').find(
      ({ value }) => [value.node, value.leader].includes(node) && epochOf(value.newLeader ?? zxid) > epochOf(zxid),
    );
    if (!next || (next.value.node === node && compareZxids(next.value.from, zxid) >= 0)) return false;
    const failures = trace.logTimes(node, /java\.io\.IOException: (No space left|Input\/output error)/);
    const failedAt = failures.findLast((time) => time < next.time);
    return (
      failedAt !== undefined &&
      !trace.wasRestarted(node, failedAt, next.time) &&
      trace.wasRestarted(node, next.time, trace.periodOf(finding).to)
    );
  },

  async run(stage) {
    const { cluster, links } = stage;
    const { leader, followers } = await stage.form();
    const [victim, other] = followers;
    const client = await stage.step('a client connects', () => stage.session(leader));
    await stage.step('a follower logs a write', () => loggedBy(stage, victim, () => client.create('/first')));

    const effect = stage.harmless ? ({ kind: 'delay', ms: 1 } as const) : ({ kind: 'fail', error: 'ENOSPC' } as const);
    const full = cluster.addDiskRule(victim, { roles: ['log'], operations: ['write'], effect });
    await stage.step('only that follower is sent the next write, and its disk is full', async () => {
      const unheard = [links.hold({ from: leader, to: other }), links.hold({ from: victim, to: leader })];
      void client.create('/refused');
      await struck(stage, full);
      await cluster.kill(leader);
      links.refuse({ from: leader }).lift();
      links.refuse({ to: leader }).lift();
      for (const rule of unheard) rule.lift();
    });
    await stage.step('the followers begin a new epoch', async () => {
      await stage.until(async () => {
        // A server that ends at such an error avoids the bug.
        if (cluster.state(victim) === 'down') {
          full.lift();
          await cluster.start(victim);
        }
        return (await Promise.all(followers.map((node) => cluster.role(node)))).includes('leader');
      });
      await Promise.all(followers.map((node) => stage.serving(node)));
    });
    full.lift();
    await stage.step('the disk has room again, and the follower logs a later write', async () => {
      await stage.must((await stage.session(other)).create('/later'));
    });
  },
});
