import { groupBy } from '../history/collections.js';
import { defineScenario } from './support/scenario.js';
import { killAll } from './support/staging.js';
import { makesEphemeral } from './support/trace.js';

const SESSION_MS = 4000;
const NODES = 25;
const NAME_BYTES = 100_000;

export default defineScenario({
  id: 'ZOOKEEPER-4306',
  title: 'Closing one large session takes the ensemble down',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-4306',
  account:
    'The transaction that closes a session lists all of its ephemeral nodes, with no limit on its size, though ' +
    'whoever reads a transaction has one. The followers drop the leader that proposes it, and that leader can never ' +
    'read its own log again. The session then expires under the next leader, with the same result.',
  anomaly: 'failed-restart',
  needs: ['zab-packets'],
  affected: { zookeeper: '3.9.6' },
  control: { zookeeper: '3.9.6', settings: { 'closeSessionTxn.enabled': 'false' } },
  cameIn: ['3.6.0'],

  explains(finding, trace) {
    const length = Number(/Unreasonable length = (\d+)/.exec(trace.failedStartOf(finding)?.log ?? '')?.[1]);
    if (Number.isNaN(length)) return false;
    // The record that cannot be read is as long as the names of one session's ephemeral nodes.
    const bySession = groupBy(trace.history.calls.filter(makesEphemeral), ({ session }) => session);
    return [...bySession.values()].some(
      (creates) => creates.reduce((sum, { value }) => sum + JSON.stringify(value).length, 0) >= length / 2,
    );
  },

  async run(stage) {
    const { leader, followers } = await stage.form();
    const owner = await stage.step('a client connects', () => stage.session(leader, { timeoutMs: SESSION_MS }));
    const closes = stage.links.watch({ type: 'PROPOSAL', operation: 'closeSession', session: owner.session?.id });

    await stage.step('it makes ephemeral nodes whose names come to 2.5 MB', async () => {
      for (let n = 0; n < NODES; n++) await stage.must(owner.create(`/${n}-`.padEnd(NAME_BYTES, 'x'), '', 'ephemeral'));
    });
    const closed = await stage.step('it asks to close its session', () => owner.close());
    if (closed.type !== 'ok') {
      await stage.attempt('the session expires under the next leader', 3 * SESSION_MS, () =>
        closes.first({ from: followers }),
      );
    }
    await stage.step('the nodes have time to log what was proposed, and all crash', async () => {
      await stage.allow(500);
      await killAll(stage);
    });
  },
});
