import { membersAt } from '../checkers/run/members.js';
import { notesOf } from '../history/history.js';
import { defineScenario } from './support/scenario.js';

/** Peers hang up on a lower id and dial it back, so this node cannot vote unless they find it. */
const MOVER = 1;

export default defineScenario({
  id: 'ZOOKEEPER-1506',
  title: 'A server that comes back at another address never joins',
  link: 'https://issues.apache.org/jira/browse/ZOOKEEPER-1506',
  account:
    "A server resolves its peers' names once, as it starts. When a peer returns at another address under its old " +
    'name, the others go on dialling the old one, and it never learns who leads.',
  anomaly: 'no-recovery',
  needs: ['addresses'],
  affected: { zookeeper: '3.4.6' },
  control: { zookeeper: '3.4.10' },
  fixedIn: ['3.4.7', '3.5.1'],

  explains({ type, nodes: [node] = [] }, trace) {
    const moves = notesOf(trace.history, 'rule').filter(({ value }) =>
      value.description.startsWith(`n${node} moves to `),
    );
    const address = moves.at(-1)?.value.description.split(' ').at(-1);
    if (type !== 'no-recovery' || !address) return false;
    // The last address at which a peer tried to reach it is not the one that it has now.
    const dialled = new RegExp(`(?<=Cannot open channel to ${node} at election address \\S*/)[\\d.]+`, 'g');
    return membersAt(trace.history).voters.some(
      (peer) => (trace.logOf(peer).match(dialled)?.at(-1) ?? address) !== address,
    );
  },

  async run(stage) {
    const { cluster } = stage;
    await stage.form();
    await stage.step(`node ${MOVER} comes back at another address, under its old name`, async () => {
      await cluster.kill(MOVER);
      cluster.names.move(MOVER);
      await cluster.start(MOVER);
    });
  },
});
