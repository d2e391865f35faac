import { PLACES, UNRECORDED } from '../../systems/zookeeper/libraries/contest.js';
import { defineScenario } from '../support/scenario.js';
import { ClientStage, ofLibrary } from './staging.js';
import { statusesOf, wasSeen } from './trace.js';

export default defineScenario({
  id: 'CURATOR-724',
  title: 'LeaderLatch has no leader once its empty parent was reaped',
  link: 'https://issues.apache.org/jira/browse/CURATOR-724',
  account:
    "The latch's parent is a container, which the server removes when all sessions in it have expired. On " +
    'reconnecting, the latch lists the children of that parent, takes no notice of NoNode, and never stands again.',
  anomaly: 'no-leader',
  needs: ['container-nodes'],
  ...ofLibrary('curator@5.7.1', 'curator@5.8.0'),

  explains(finding, { history }) {
    const [parent = ''] = finding.paths ?? [];
    const statuses = finding.type === 'no-leader' ? statusesOf(history, finding) : [];
    // Each contender's last session found the parent gone, and never stood.
    return (
      statuses.length > 0 &&
      statuses.every(
        ({ value: { session } }) =>
          wasSeen(history, { session, state: 'found-no-parent', parent }) &&
          !wasSeen(history, { session, state: 'made-ephemeral', parent }),
      )
    );
  },

  async run(stage) {
    const clients = await ClientStage.form(stage);
    const { referee } = clients;
    const contender = await clients.join();
    await stage.step('it leads', () => clients.leads(contender));

    const cut = stage.links.refuse({ where: ({ program }) => program !== undefined });
    await stage.step('its session expires, and the server reaps the parent', () =>
      stage.until(async () => {
        if (!(await referee.connect())) return false;
        const listing = await referee.client.send('getChildren', { path: PLACES.election }, UNRECORDED);
        return listing.type !== 'ok' && listing.error === 'NoNode';
      }),
    );
    cut.lift();
  },
});
