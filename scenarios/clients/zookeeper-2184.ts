import { membersAt } from '../../checkers/run/members.js';
import { notesOf } from '../../history/history.js';
import { defineScenario } from '../support/scenario.js';
import { ClientStage, ofLibrary } from './staging.js';
import { statusesOf } from './trace.js';

export default defineScenario({
  id: 'ZOOKEEPER-2184',
  title: 'The Java client never finds a server that has moved',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-2184',
  account:
    "The client resolves its servers' names once, when it is made. Once every server has come back at another " +
    'address under its old name, as pods do, it dials the old addresses for ever.',
  anomaly: 'never-reconnected',
  needs: ['addresses'],
  ...ofLibrary('zookeeper@3.5.4', 'zookeeper@3.5.5'),
  fixedIn: ['3.4.13', '3.5.5'],

  explains(finding, { history }) {
    const [status] = finding.type === 'never-reconnected' ? statusesOf(history, finding) : [];
    const start = notesOf(history, 'program').findLast(
      ({ value }) => value.state === 'started' && value.copy === status?.value.copy,
    );
    const moves = notesOf(history, 'rule').filter(({ index }) => start && index > start.index);
    // Every server has moved since the client was made.
    return membersAt(history).voters.every((node) =>
      moves.some(({ value }) => value.description.startsWith(`n${node} moves to `)),
    );
  },

  async run(stage) {
    const { cluster } = stage;
    const clients = await ClientStage.form(stage);
    await clients.join();
    await stage.step('its server comes back at another address, under its old name', async () => {
      await cluster.kill(clients.node);
      cluster.names.move(clients.node);
      await cluster.start(clients.node);
    });
  },
});
