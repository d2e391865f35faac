import { cutOff } from '../systems/zookeeper/moves.js';
import { defineScenario } from './support/scenario.js';
import { PATIENT_SETTINGS, struck } from './support/staging.js';

export default defineScenario({
  id: 'ZOOKEEPER-4409',
  title: "A follower's logging thread dies of a NullPointerException",
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-4409',
  account:
    'A follower that loses its leader closes its socket, and forgets it. If its logging thread then finishes a ' +
    'write, the acknowledgement fails, and the handler of that failure asks the missing socket whether it is closed.',
  anomaly: 'uncaught-exception',
  needs: ['zab-packets', 'disks'],
  settings: PATIENT_SETTINGS,
  strict: true,
  affected: { zookeeper: '3.9.2' },
  control: { zookeeper: '3.9.3' },

  explains: ({ type, evidence }) =>
    type === 'uncaught-exception' &&
    evidence?.kind === 'log' &&
    /NullPointerException.*\n.*SendAckRequestProcessor/.test(evidence.lines.join('\n')),

  async run(stage) {
    const { cluster } = stage;
    const { leader, followers } = await stage.form();
    const [victim] = followers;
    const client = await stage.step('a client connects', () => stage.session(leader));
    const blocked = cluster.addDiskRule(victim, { roles: ['log'], operations: ['sync'], effect: { kind: 'block' } });
    await stage.step("a follower's fsync hangs", async () => {
      await stage.must(client.create('/slow'));
      await struck(stage, blocked);
    });
    const heal = cutOff(stage, victim);
    await stage.step('it loses its leader, and the fsync returns', async () => {
      await stage.until(async () => (await cluster.role(victim)) === 'none');
      await stage.allow(stage.timing.tickMs);
      blocked.lift();
    });
    await stage.step('it rejoins', async () => {
      heal();
      await stage.serving(victim);
    });
  },
});
