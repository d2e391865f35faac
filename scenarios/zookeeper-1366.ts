import { defineScenario } from './support/scenario.js';

const JUMP_MS = 60_000;

export default defineScenario({
  id: 'ZOOKEEPER-1366',
  title: 'A step of the clock expires live sessions',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-1366',
  account:
    'Session deadlines are kept on the wall clock. When that is set forward, every deadline has passed at once, and ' +
    'live clients lose their sessions and ephemeral nodes. When it is set back, dead sessions linger for as long.',
  anomaly: 'expired-early',
  needs: ['clocks'],
  nodes: 1,
  affected: { zookeeper: '3.4.10' },
  control: { zookeeper: '3.4.11' },
  fixedIn: ['3.4.11', '3.5.1'],

  explains(finding, trace) {
    const direction = { 'expired-early': 1, 'never-expired': -1 }[finding.type];
    const { from, to } = trace.periodOf(finding);
    return direction !== undefined && trace.clockJumps(from, to).some((jump) => Math.sign(jump) === direction);
  },

  async run(stage) {
    const { leader } = await stage.form();
    const owner = await stage.step('a client with a 30 s session makes an ephemeral node', async () => {
      const session = await stage.session(leader, { name: 'owner', timeoutMs: 30_000 });
      await stage.must(session.create('/lock', 'held', 'ephemeral'));
      return session;
    });

    // A server may note its requests late, and would then renew the session by the new time.
    await stage.step('the client stays quiet for a moment', () => stage.allow(2 * stage.timing.tickMs));
    await stage.step("the server's clock jumps a minute ahead", () =>
      stage.cluster.setClock(leader, { offsetMs: JUMP_MS }),
    );
    await stage.attempt('the server drops the client', 10 * stage.timing.tickMs, () =>
      stage.until(() => owner.node === undefined),
    );
    await stage.step('another client finds the clock ahead, and looks for the node', async () => {
      const witness = await stage.session(leader, { name: 'witness' });
      const { stat: before } = (await stage.must(witness.getData('/'))).value;
      const { stat: after } = (await stage.must(witness.setData('/', ''))).value;
      if (after.mtime - before.mtime < JUMP_MS) throw new Error("the server's clock did not move");
      await witness.getData('/lock');
    });
  },
});
