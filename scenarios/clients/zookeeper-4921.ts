import { NANOSECONDS_PER_MS } from '../../history/event.js';
import { notesOf } from '../../history/history.js';
import { defineScenario } from '../support/scenario.js';
import { ClientStage, ofLibrary, SESSION_MS } from './staging.js';
import { statusesOf } from './trace.js';

export default defineScenario({
  id: 'ZOOKEEPER-4921',
  title: 'A new Java client gives up if no server answers within its timeout',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-4921',
  account:
    'In 3.9.3 a client that reaches no server for four thirds of its timeout declares its session expired. It does ' +
    'so even if it has never had a session, where earlier clients try until a server answers. The handle is then dead.',
  anomaly: 'phantom-expiry',
  ...ofLibrary('zookeeper@3.9.3', 'zookeeper@3.9.4'),
  cameIn: ['3.9.3'],

  explains(finding, { history }) {
    const [told] = finding.type === 'phantom-expiry' ? statusesOf(history, finding) : [];
    const start = notesOf(history, 'program').findLast(
      ({ index, value }) => value.state === 'started' && value.copy === told?.value.copy && index < (told?.index ?? 0),
    );
    const [settle] = notesOf(history, 'contest');
    if (!told || !start || settle?.value.stage !== 'settle') return false;
    // It had gone without an answer for longer than its timeout.
    return told.time - start.time > settle.value.sessionMs * NANOSECONDS_PER_MS;
  },

  async run(stage) {
    const clients = await ClientStage.form(stage);
    // Each connection that opens starts the client's count anew, and the proxy opens them all. So the count runs out
    // only after a silent connection, if the client's random pause is long enough. That takes a few tries.
    const silence = stage.links.hold({ where: ({ program }) => program !== undefined });
    const contender = await stage.step('a new client gets no answer', async () => {
      const joined = await clients.contest.join();
      await silence.struck;
      return joined;
    });
    await stage.attempt('it gives up', 8 * SESSION_MS, () => stage.until(() => contender.status?.phantomExpiries));
    silence.lift();
  },
});
