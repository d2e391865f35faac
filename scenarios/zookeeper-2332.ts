import { defineScenario } from './support/scenario.js';
import { crashWhileRejoining, loggedBy } from './support/staging.js';

export default defineScenario({
  id: 'ZOOKEEPER-2332',
  title: 'An empty log stops a server from starting',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-2332',
  account:
    'A server creates a new log file first, and writes its header afterwards. A crash in between leaves an empty ' +
    'file, and every later start fails on reading the header that is not there.',
  anomaly: 'failed-restart',
  needs: ['zab-packets', 'disks'],
  affected: { zookeeper: '3.9.2' },
  control: { zookeeper: '3.9.3' },

  explains(finding, trace) {
    const start = trace.failedStartOf(finding);
    return start?.wasInterrupted === true && /EOFException[\s\S]*FileHeader\.deserialize/.test(start.log);
  },

  async run(stage) {
    const { leader, followers } = await stage.form();
    const [victim] = followers;
    const client = await stage.step('a client connects', () => stage.session(leader));

    await stage.step('a follower crashes, and misses a write', async () => {
      await loggedBy(stage, victim, () => client.create('/logged'));
      await stage.cluster.kill(victim);
      await stage.must(client.create('/missed'));
    });
    await stage.step('it starts, and crashes just after it opens a new log', () =>
      crashWhileRejoining(stage, victim, 'DIFF', { when: 'after', operations: ['open'], roles: ['log'] }),
    );
  },
});
