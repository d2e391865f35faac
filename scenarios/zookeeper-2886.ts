import { defineScenario } from './support/scenario.js';
import { PATIENT_SETTINGS, resumeOn } from './support/staging.js';

const TRIES = 10;
const BETWEEN_TRIES_MS = 400;

export default defineScenario({
  id: 'ZOOKEEPER-2886',
  title: 'A connection that sends only multis is told "session moved" for ever',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-2886',
  account:
    'A late request to resume a session can make the leader think that another server owns it. The true owner ' +
    'should then hang up at the first SessionMoved, so that the client connects again. It does not see that error ' +
    'inside a multi, and keeps the connection open.',
  anomaly: 'stuck-session',
  needs: ['zab-packets', 'multi'],
  settings: PATIENT_SETTINGS,
  affected: { zookeeper: '3.5.10' },
  control: { zookeeper: '3.6.0' },

  explains: (finding, trace) =>
    finding.type === 'stuck-session' &&
    finding.cause === 'moved' &&
    trace.callsOf(finding).every(({ f }) => f === 'multi'),

  async run(stage) {
    const { leader, followers } = await stage.form();
    const [slow, owner] = followers;
    const client = await stage.step('a client connects', () => stage.session(leader));
    const late = stage.links.hold({ from: slow, type: 'REVALIDATE' });
    await stage.step('it tries to resume on a slow follower, and gives up', async () => {
      const resuming = client.resume(slow);
      await late.struck;
      client.disconnect();
      await resuming;
    });
    await stage.step('it resumes on the other', () => resumeOn(stage, client, owner));
    const answers = stage.links.watch({ to: slow, type: 'REVALIDATE' });
    late.lift();
    await stage.step('the late request reaches the leader', () => answers.first());
    await stage.step('it sends multis, and reconnects if it is dropped', async () => {
      for (let n = 0; n < TRIES; n++) {
        if (client.node === undefined) await resumeOn(stage, client, owner);
        await client.send('multi', { steps: [{ f: 'setData', path: '/', data: `${n}`, version: -1 }] });
        await stage.sleep(BETWEEN_TRIES_MS);
      }
    });
  },
});
