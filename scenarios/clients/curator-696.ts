import { notesOf } from '../../history/history.js';
import { PATHS, PLACES } from '../../systems/zookeeper/libraries/contest.js';
import { defineScenario } from '../support/scenario.js';
import { ClientStage, ofLibrary, SESSION_MS } from './staging.js';
import { statusesOf, wasSeen } from './trace.js';

export default defineScenario({
  id: 'CURATOR-696',
  title: 'LeaderLatch has two leaders, one of them with no znode',
  link: 'https://issues.apache.org/jira/browse/CURATOR-696',
  account:
    'While the servers are away, Curator gives its session up and later opens a new one. The servers keep the old ' +
    'session for another timeout, so the latch finds its old znode first in line and leads again. It does not ask ' +
    'who owns that znode, and goes on leading when the znode expires and another contender takes over.',
  anomaly: 'two-holders',
  ...ofLibrary('curator@5.6.0', 'curator@5.7.0'),

  explains(finding, { history }) {
    const [parent = ''] = finding.paths ?? [];
    if (finding.type !== 'two-holders' || finding.cause !== 'leader') return false;
    const notes = notesOf(history, 'program-session');
    return statusesOf(history, finding).some(({ value: { copy, session } }) => {
      if (wasSeen(history, { session, state: 'made-ephemeral', parent }, Math.max(...finding.events))) return false;
      // A leader's session has no znode, and began when its earlier session, which had one, was not known to have ended.
      const opening = notes.find(({ value }) => value.session === session)?.index ?? 0;
      const last = notes.findLast(({ index, value }) => index < opening && value.copy === copy)?.value;
      const isOver = last?.state === 'lost' || last?.state === 'closed';
      return !isOver && wasSeen(history, { session: last?.session, state: 'made-ephemeral', parent });
    });
  },

  async run(stage) {
    const clients = await ClientStage.form(stage);
    // A container would be reaped when it is empty, which is another bug's beginning.
    await stage.step('the election gets a lasting parent', () =>
      stage.until(() => clients.referee.create(PLACES.election)),
    );
    const [first, second] = await Promise.all([clients.join(), clients.join()]);
    await stage.step('one leads, and the other waits', async () => {
      await clients.leads(first);
      await second.elect(PATHS.election);
      await clients.queued(2);
    });
    const old = [first, second].map(({ status }) => status?.session);

    await stage.step('the servers are away for two session timeouts', async () => {
      await Promise.all(stage.cluster.nodes.map((node) => stage.cluster.kill(node)));
      await stage.sleep(2 * SESSION_MS);
      await Promise.all(stage.cluster.nodes.map((node) => stage.cluster.start(node)));
    });
    await stage.step('both contenders open new sessions', () =>
      stage.until(() => [first, second].every(({ status }) => status?.session && !old.includes(status.session))),
    );
    await stage.step('the znodes of the old sessions go', () =>
      stage.until(async () => (await clients.referee.readLockZnodes())?.every(({ owner }) => !old.includes(owner))),
    );
    await stage.attempt('the second contender leads', 2000, () => stage.until(() => second.holds(PATHS.election)));
  },
});
