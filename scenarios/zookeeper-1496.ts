import { NANOSECONDS_PER_MS } from '../history/event.js';
import { defineScenario } from './support/scenario.js';

export default defineScenario({
  id: 'ZOOKEEPER-1496',
  title: 'An ephemeral node outlives its session',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-1496',
  account:
    "The leader starts a session's timer when it proposes the session. If the commit is late, the timer runs out and " +
    'the leader proposes the close. Applying the first proposal then makes the session look alive again, so the ' +
    "client's create is accepted and ordered after the close, and nothing will ever remove the node.",
  anomaly: 'orphaned-ephemeral',
  needs: ['zab-packets'],
  // The leader must keep its followers while their ACKs are held.
  settings: { syncLimit: '100' },
  affected: { zookeeper: '3.4.3' },
  control: { zookeeper: '3.4.4' },
  fixedIn: ['3.4.4', '3.5.0'],

  explains(finding, trace) {
    const { opening, close } = trace.orphanOf(finding) ?? {};
    if (opening?.f !== 'connect' || opening.type !== 'ok' || close) return false;
    // The session's timer ran out before its handshake was answered.
    return opening.completedAt - opening.invokedAt >= opening.value.grantedMs * NANOSECONDS_PER_MS;
  },

  async run(stage) {
    const { leader } = await stage.form();
    const proposals = stage.links.watch({ from: leader, type: 'PROPOSAL' });
    const acks = stage.links.hold({ to: leader, type: 'ACK' });
    const client = stage.client();

    const handshake = client.connect(leader, { timeoutMs: 5 * stage.timing.tickMs });
    const { zxid, session } = await stage.step('the leader proposes a new session', () =>
      proposals.first({ operation: 'createSession' }),
    );
    await stage.step('the session expires before it is committed', () =>
      proposals.first({ operation: 'closeSession', session }),
    );
    await stage.step('the session alone is committed, and the handshake ends', () => {
      acks.release({ zxid });
      return handshake;
    });

    const created = client.create('/lock', 'held', 'ephemeral');
    await stage.attempt("the leader proposes the client's ephemeral node", 1000, () =>
      proposals.first({ operation: 'create', session }),
    );
    await stage.step('everything is committed', () => {
      acks.lift();
      return created;
    });
    client.abandon();
  },
});
