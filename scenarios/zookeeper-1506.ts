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
