import { defineScenario } from './support/scenario.js';
import { PATIENT_SETTINGS } from './support/staging.js';

const SETTING = 'forward_learner_requests_to_commit_processor_disabled';
const TIMEOUT_TICKS = 2;
const WRITES = 10;
const EXIT_TICKS = 5;

export default defineScenario({
  id: 'ZOOQUAKE-14',
  title: 'With one setting, a session that expires while it is being opened ends the leader',
  account:
    `With ${SETTING}, a leader does not queue its followers' requests for their commits. If it expires a ` +
    "follower's session before the createSession is committed, it takes that commit for the one of its own " +
    'closeSession, since both have the same session and cxid, and overwrites the zxid. From 3.9.4 it finds the hole at ' +
    'the next write, and exits. We know of no upstream ticket.',
  anomaly: 'unexpected-exit',
  needs: ['zab-packets'],
  settings: PATIENT_SETTINGS,
  affected: { zookeeper: '3.9.7', settings: { [SETTING]: 'true' } },
  control: { zookeeper: '3.9.7', settings: { [SETTING]: 'false' } },
  cameIn: ['3.9.4'],

  explains(finding, trace) {
    const [node] = finding.type === 'unexpected-exit' ? (finding.nodes ?? []) : [];
    if (node === undefined || !finding.message.includes('cached out of order')) return false;
    const { to } = trace.periodOf(finding);
    const hole = /\[CommitProcessor.*cached out of order/;
    const foundAt = trace.logTimes(node, hole).findLast((time) => time < to);
    if (foundAt === undefined || trace.wasRestarted(node, foundAt, to)) return false;
    const termBegan = trace.logTimes(node, /QuorumPeer - LOOKING/).findLast((time) => time < foundAt) ?? 0;
    // In this term it expired a session whose client had not yet been told of it. Only a leader expires sessions.
    const wasBeingOpened = ([, seconds, session]: RegExpMatchArray): boolean => {
      const expiredAt = Number(seconds) * 1e9;
      const wasTold = trace.history.calls.some((call) => call.session === session && call.completedAt < expiredAt);
      return termBegan < expiredAt && expiredAt < foundAt && !wasTold;
    };
    return (
      trace.logOf(node).includes(`${SETTING} = true`) &&
      trace.matchesIn(node, /^\[([\d.]+)\] .*Expiring session (0x\w+)/).some(wasBeingOpened)
    );
  },

  async run(stage) {
    const { links, timing } = stage;
    const { leader, followers } = await stage.form();
    const writer = await stage.step('a writer connects', () => stage.session(leader, { name: 'writer' }));
    const slow = links.hold({ from: leader, port: 'quorum' });
    const timeoutMs = TIMEOUT_TICKS * timing.tickMs;
    const handshake = stage.client().connect(followers[0], { timeoutMs, patienceMs: writer.patienceMs });
    await stage.step('a short session is opened through a follower, and expires before it is committed', () =>
      stage.allow(3 * timeoutMs),
    );
    // The first of these ends the leader's term. Each try to shut down fails at another, until its main thread ends.
    await stage.step('the leader logs some more writes, and then all are committed', async () => {
      const writes = Array.from({ length: WRITES }, (_, n) => writer.create(`/later-${n}`));
      await stage.allow(timing.tickMs);
      slow.lift();
      await Promise.all([handshake, ...writes]);
      await stage.allow(EXIT_TICKS * timing.tickMs);
    });
  },
});
