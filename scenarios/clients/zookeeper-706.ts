import { notesOf } from '../../history/history.js';
import { PATHS } from '../../systems/zookeeper/libraries/contest.js';
import { defineScenario } from '../support/scenario.js';
import { ClientStage, ofLibrary } from './staging.js';
import { statusesOf } from './trace.js';

/** Their paths come to more than the megabyte that a server takes in one request. */
const CHILDREN = 400;
const NAME_LENGTH = 3000;

export default defineScenario({
  id: 'ZOOKEEPER-706',
  title: 'A Java client with many watches can never reconnect',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-706',
  account:
    'On reconnecting, the client sets all its watches again in one request. If that is longer than jute.maxbuffer ' +
    'the server hangs up, and the client tries again, for ever: each handshake keeps its session from expiring.',
  anomaly: 'never-reconnected',
  ...ofLibrary('zookeeper@3.4.6', 'zookeeper@3.4.7'),
  fixedIn: ['3.4.7', '3.5.2'],

  explains(finding, trace) {
    const [first] = finding.type === 'never-reconnected' ? statusesOf(trace.history, finding) : [];
    // A server took its handshake, and hung up on what came next because that was too long.
    return notesOf(trace.history, 'program-session').some(
      ({ index, value }) =>
        value.state === 'connected' &&
        value.copy === first?.value.copy &&
        index > first.index &&
        trace.logOf(value.node).includes('Len error'),
    );
  },

  async run(stage) {
    const clients = await ClientStage.form(stage);
    const names = Array.from({ length: CHILDREN }, (_, at) => `${at}-`.padEnd(NAME_LENGTH, 'x'));
    const contender = await clients.join();
    await stage.step('it watches 400 znodes with long names', async () => {
      await clients.fillCachedTree(names);
      await contender.cache(PATHS.cache);
      await stage.until(() => contender.status?.cache?.size === CHILDREN);
    });
    await stage.step(
      'its connection is reset',
      () => stage.links.cutAt({ where: ({ program }) => program !== undefined }).struck,
    );
  },
});
