import { isTreeWrite } from '../checkers/zookeeper/calls.js';
import type { NoteEvent } from '../history/event.js';
import { notesOf } from '../history/history.js';
import type { Client } from '../systems/zookeeper/client/client.js';
import { compareZxids, epochOf, NO_ID } from '../systems/zookeeper/history/ids.js';
import { parentOf } from '../systems/zookeeper/history/paths.js';
import type { Call } from '../systems/zookeeper/history/requests.js';
import { defineScenario } from './support/scenario.js';
import type { Stage } from './support/stage.js';
import { electAmong, leaderOnlyWrite, loggedBy, PATIENT_SETTINGS, rejoin } from './support/staging.js';
import { makesEphemeral, type Trace } from './support/trace.js';

type Cut = NoteEvent<'catch-up'>;

const ABOUT_THE_TREE = /^(diverged-replica|lost-write|wrong-(stat|reply|sequence-number)|(orphaned|lost)-ephemeral)$/;

/** The TRUNCs whose node had a snapshot with some of what it was to cut. */
function cutsUnderSnapshots(trace: Trace): Cut[] {
  return notesOf(trace.history, 'catch-up').filter(({ value: { node, truncatedTo, from, startedAt } }) => {
    const last = trace.snapshotsOf(node, 0, startedAt).at(-1);
    return truncatedTo && last && compareZxids(truncatedTo, last) < 0 && compareZxids(last, from) <= 0;
  });
}

/** Whether a transaction that was cut may have changed this znode: an unanswered write, or the end of an owner's session. */
function mayBeInCut(trace: Trace, { index, value: { truncatedTo = NO_ID } }: Cut, path: string): boolean {
  const lastKept = trace.history.calls.findLast(
    (call) => call.invoked < index && isTreeWrite(call) && call.zxid && compareZxids(call.zxid, truncatedTo) <= 0,
  );
  const since = lastKept?.invoked ?? 0;
  const isOwner = (write: Call): boolean => makesEphemeral(write) && trace.mayHaveEnded(write.session, since, index);
  const sequenced = path.replace(/\d{10}$/, '');
  return [...trace.writesUnder(path), ...trace.writesUnder(sequenced)].some(
    (write) => write.invoked < index && ((write.type === 'info' && write.completed > since) || isOwner(write)),
  );
}

export async function keepInSnapshot(stage: Stage, write: (client: Client) => Promise<unknown>): Promise<void> {
  const { cluster } = stage;
  const { leader, followers } = await stage.form();
  const [voter] = followers;
  const client = await stage.step('a client connects, and makes a znode', async () => {
    const session = await stage.session(leader);
    await loggedBy(stage, voter, () => session.create('/committed'));
    return session;
  });
  await stage.step("a write reaches the leader's log alone, and all crash", () =>
    leaderOnlyWrite(stage, leader, () => write(client)),
  );

  const greeting = stage.links.hold({ from: leader, type: ['LEADERINFO', 'NEWLEADER'] });
  await stage.step('that node is elected again, and is ready to greet its follower', () =>
    Promise.all([greeting.struck, cluster.start(leader), cluster.start(voter)]),
  );
  await stage.step('it crashes before the follower has joined', async () => {
    await cluster.kill(leader);
    greeting.lift();
  });
  // A write now, even a new session, would turn the TRUNC into a SNAP.
  await stage.step('the other two elect one of themselves', () => electAmong(stage, followers));
  await stage.step('the old leader returns, and is told to truncate its log', () => rejoin(stage, leader, 'TRUNC'));
}

export default defineScenario({
  id: 'ZOOKEEPER-1549',
  title: 'A discarded write lives on in one replica',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-1549',
  account:
    'A server that wins an election applies its whole log and takes a snapshot before any majority has joined it. ' +
    'If it then crashes, the others go on without its last, uncommitted write. It is later told to cut that write ' +
    'from its log, but the snapshot still holds it.',
  anomaly: 'diverged-replica',
  needs: ['zab-packets'],
  settings: PATIENT_SETTINGS,
  affected: { zookeeper: '3.9.6' },
  control: { zookeeper: '3.4.6' },
  cameIn: ['3.4.7', '3.5.0'],

  explains(finding, trace) {
    // With enough such snapshots, a purge takes the log that was to be cut.
    if (finding.evidence?.kind === 'log' && /No log files found to truncate/.test(finding.evidence.lines.join('\n')))
      return cutsUnderSnapshots(trace).some(({ value }) => finding.nodes?.includes(value.node));
    const origin = trace.originOf(finding);
    const cuts = cutsUnderSnapshots(trace).filter(({ index }) => index < Math.max(...finding.events));
    if (origin?.kind === 'kept') {
      const { node, zxid, catchUp } = origin;
      if (catchUp?.value.how !== 'TRUNC') return false;
      const stamps = trace.snapshotsOf(node, 0, catchUp.value.startedAt);
      return stamps.some((stamp) => epochOf(stamp) === epochOf(zxid) && compareZxids(stamp, zxid) >= 0);
    }
    // A delete, a setACL or a close that the snapshot kept leaves no zxid behind, and looks like a loss.
    if (!ABOUT_THE_TREE.test(finding.type) || (origin && !cuts.some(({ value }) => value.node === origin.node)))
      return false;
    const paths =
      finding.paths ??
      trace.callsOf(finding).flatMap(({ value }) => ('path' in value ? (parentOf(value.path) ?? []) : []));
    return cuts.some((cut) => paths.length > 0 && paths.every((path) => mayBeInCut(trace, cut, path)));
  },

  run: (stage) => keepInSnapshot(stage, (client) => client.create('/discarded', 'never committed')),
});
