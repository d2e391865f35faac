import { defineScenario } from './support/scenario.js';
import { crashWhileRejoining, newEpoch, outrunFollowers, SNAPSHOT_SETTINGS } from './support/staging.js';

export default defineScenario({
  id: 'ZOOQUAKE-5',
  title: 'A follower killed just after a snapshot transfer never starts again',
  account:
    'A follower saves the snapshot that it is sent, and then stores the new epoch through a temporary file. The fix ' +
    'for ZOOKEEPER-4269 takes the epoch from that file after a crash. But a crash a moment earlier leaves no such ' +
    'file, or an empty one, and the server exits at every start. We know of no ticket for that.',
  anomaly: 'failed-restart',
  needs: ['zab-packets', 'epoch-handshake', 'disks'],
  settings: SNAPSHOT_SETTINGS,
  affected: { zookeeper: '3.9.6' },
  control: { zookeeper: '3.9.6', harmless: 'it crashes once the file is written' },
  cameIn: ['3.5.10', '3.6.3', '3.7.1', '3.8.0'],

  explains(finding, trace) {
    const start = trace.failedStartOf(finding);
    return start?.brokenCatchUp?.how === 'SNAP' && /currentEpoch\.tmp|is older than the last zxid/.test(start.log);
  },

  async run(stage) {
    const [victim] = (await stage.form()).followers;

    await stage.step('a follower crashes', () => stage.cluster.kill(victim));
    await stage.step('the others get far ahead, in a new epoch', async () =>
      outrunFollowers(await stage.session((await newEpoch(stage)).leader)),
    );
    await stage.step('the follower is sent a snapshot, and crashes as it begins to store the epoch', () =>
      crashWhileRejoining(stage, victim, 'SNAP', {
        when: 'after',
        operations: [stage.harmless ? 'sync' : 'open'],
        roles: ['epoch'],
        namePrefix: 'currentEpoch',
      }),
    );
  },
});
