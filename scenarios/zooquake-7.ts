import { notesOf } from '../history/history.js';
import { compareZxids } from '../systems/zookeeper/history/ids.js';
import { defineScenario } from './support/scenario.js';
import { loggedBy, newEpoch, PATIENT_SETTINGS, resumeOn } from './support/staging.js';

const LAST_WRITE_BYTES = 2000;

export default defineScenario({
  id: 'ZOOQUAKE-7',
  title: 'A server skips the damaged end of a log, and serves without those writes',
  account:
    'Where a log is cut short, or has zeros in the place of a record, a server takes that for its end and goes on ' +
    'with the next log. From 3.9.4 it finds a gap within an epoch, but not one at the end of an epoch. It logs that ' +
    'its digests do not match, and joins as up to date. We know of no upstream ticket.',
  anomaly: 'lost-write',
  needs: ['zab-packets'],
  settings: PATIENT_SETTINGS,
  affected: { zookeeper: '3.9.7' },
  control: { zookeeper: '3.9.7', harmless: 'a bit is flipped there, which the checksum shows' },

  explains(finding, trace) {
    const origin = trace.originOf(finding);
    if (origin?.kind !== 'unlogged' && origin?.kind !== 'forgotten') return false;
    const accidents = notesOf(trace.history, 'rule').filter(
      ({ index, value }) => value.node === origin.node && value.leaves && index < Math.max(...finding.events),
    );
    // A log is named after its first transaction, and the write must have been made before the damage.
    return accidents.some(({ index, value }) => {
      const [, first] = /^log\.([\da-f]+)$/.exec(value.file ?? '') ?? [];
      const next = notesOf(trace.history, 'catch-up').find(
        (note) => note.index > index && note.value.node === origin.node,
      );
      return (
        first && next && compareZxids(`0x${first}`, origin.zxid) <= 0 && compareZxids(origin.zxid, next.value.from) < 0
      );
    });
  },

  async run(stage) {
    const { cluster } = stage;
    const { leader, followers } = await stage.form();
    const [victim] = followers;
    const client = await stage.step('a client connects', () => stage.session(leader));

    const log = await stage.step("a follower logs an epoch's last write, and crashes", async () => {
      await loggedBy(stage, victim, () => client.create('/acknowledged', 'x'.repeat(LAST_WRITE_BYTES)));
      await cluster.kill(victim);
      const last = (await cluster.data.list(victim)).findLast(({ role }) => role === 'log');
      if (!last) throw new Error(`node ${victim} has no log`);
      return last;
    });
    const next = await stage.step('the others begin a new epoch', () => newEpoch(stage));
    await stage.step('the follower logs a write of that epoch in a new log, and crashes', async () => {
      await cluster.start(victim);
      await stage.serving(victim);
      await resumeOn(stage, client, next.leader);
      await loggedBy(stage, victim, () => client.create('/later'));
      await cluster.kill(victim);
    });
    await stage.step('the end of its earlier log is damaged', () => {
      const at = log.length - LAST_WRITE_BYTES / 2;
      return cluster.data.damage(victim, log, stage.harmless ? { kind: 'flip', at, bit: 0 } : { kind: 'cut', at });
    });
  },
});
