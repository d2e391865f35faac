import { defineScenario } from './support/scenario.js';

const TIMEOUT_TICKS = 2;
const WAVES = 2;
const HANDSHAKES_IN_A_WAVE = 12;
const MULTIS_IN_A_WAVE = 20;
const CHECKS_IN_A_MULTI = 20_000;

export default defineScenario({
  id: 'ZOOQUAKE-9',
  title: 'A session that expires while it is being opened gets a reply that no client can read',
  account:
    'A leader starts the timeout of a new session when it reads the handshake. If the request then waits in its queue for ' +
    'longer than that, it is refused with SessionExpired, and the server answers the handshake as it would any other ' +
    'request: with a reply header of 16 bytes. Libraries fail to parse it, and connect again. We know of no upstream ticket.',
  anomaly: 'protocol-error',
  nodes: 1,
  needs: ['multi'],
  settings: { tickTime: '25' },
  affected: { zookeeper: '3.9.7' },
  control: { zookeeper: '3.9.7', harmless: 'its timeout outlasts the wait' },

  explains(finding, trace) {
    const [call] = finding.type === 'protocol-error' ? trace.callsOf(finding) : [];
    if (call?.f !== 'connect' || !finding.message.includes('bare reply header with SessionExpired')) return false;
    // The server that it asked gave up on a session while it waited.
    return trace
      .logTimes(call.node, /Expiring session/)
      .some((at) => call.invokedAt < at && at < call.completedAt + 1e9);
  },

  async run(stage) {
    const { leader } = await stage.form();
    const writer = await stage.step('a writer connects', () => stage.session(leader, { name: 'writer' }));
    const steps = Array.from({ length: CHECKS_IN_A_MULTI }, () => ({ f: 'check', path: '/', version: -1 }) as const);
    const timeoutMs = (stage.harmless ? 1000 : 1) * TIMEOUT_TICKS * stage.timing.tickMs;
    for (let wave = 0; wave < WAVES; wave++) {
      await stage.step('handshakes wait behind long multis, which change nothing', async () => {
        const multis = Array.from({ length: MULTIS_IN_A_WAVE }, () =>
          writer.send('multi', { steps }, { unrecorded: true }),
        );
        const answered = Promise.all(multis);
        // Nothing shows from outside when the queue is longest, so one handshake follows another.
        const handshakes: Promise<unknown>[] = [];
        while (handshakes.length < HANDSHAKES_IN_A_WAVE) {
          handshakes.push(stage.client().connect(leader, { timeoutMs, patienceMs: writer.patienceMs }));
          await stage.sleep(TIMEOUT_TICKS * stage.timing.tickMs);
        }
        await Promise.all([answered, ...handshakes]);
      });
    }
  },
});
