import { notesOf } from '../history/history.js';
import { epochOf, formatId } from '../systems/zookeeper/history/ids.js';
import { carries } from '../systems/zookeeper/history/notes.js';
import { defineScenario } from './support/scenario.js';
import { crashWhileRejoining, newEpoch, PATIENT_SETTINGS } from './support/staging.js';

export default defineScenario({
  id: 'ZOOQUAKE-1',
  title: 'A follower killed during catch-up never starts again',
  account:
    'Since the fix for ZOOKEEPER-4785, a follower logs a DIFF first and stores the new epoch afterwards. If the ' +
    'DIFF holds a transaction of that epoch, a crash in between leaves a log that is ahead of the epoch file, and a ' +
    'check at start-up takes that for damage. We know of no upstream ticket; ZOOKEEPER-2354 is a relative.',
  anomaly: 'failed-restart',
  needs: ['zab-packets', 'epoch-handshake', 'disks'],
  settings: PATIENT_SETTINGS,
  affected: { zookeeper: '3.9.6' },
  control: { zookeeper: '3.9.1' },
  cameIn: ['3.8.5', '3.9.2'],

  explains(finding, trace) {
    const start = trace.failedStartOf(finding);
    if (!start) return false;
    const [, last] = /is older than the last zxid, (\d+)/.exec(start.log) ?? [];
    if (last !== undefined && notesOf(trace.history, 'catch-up').length === 0) {
      // With no packets to read, the node's own log must end in a DIFF of that epoch, with the epoch not yet stored.
      const steps = trace
        .logOf(start.node)
        .match(/Getting a \w+ from (the )?leader 0x\w+|Truncating log|Set the current epoch/g);
      const upTo = /diff from the leader (\w+)/.exec(steps?.at(-1) ?? '')?.[1];
      return start.wasInterrupted && upTo !== undefined && epochOf(upTo) === epochOf(formatId(BigInt(last)));
    }
    const catchUp = start.brokenCatchUp;
    if (!catchUp?.proposals || catchUp.how === 'SNAP') return false;
    if (last !== undefined) return carries(catchUp, formatId(BigInt(last)));
    // After a crash a moment later, the same check looks for the epoch in a temporary file, and finds that empty.
    return (
      /Found null in .*currentEpoch\.tmp/.test(start.log) && epochOf(catchUp.proposals.last) > epochOf(catchUp.from)
    );
  },

  async run(stage) {
    const [victim] = (await stage.form()).followers;

    await stage.step('a follower crashes', () => stage.cluster.kill(victim));
    const { leader } = await stage.step('the others begin a new epoch', () => newEpoch(stage));
    await stage.step('they commit a write in it', async () =>
      stage.must((await stage.session(leader)).create('/missed')),
    );
    await stage.step('the follower is sent a DIFF, and crashes just before it stores the epoch', () =>
      crashWhileRejoining(stage, victim, 'DIFF', {
        when: 'before',
        operations: ['open'],
        roles: ['epoch'],
        namePrefix: 'currentEpoch',
      }),
    );
  },
});
