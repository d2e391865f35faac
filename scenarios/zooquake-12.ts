import { PERMISSIONS } from '../protocol/codes.js';
import { defineScenario } from './support/scenario.js';
import { PATIENT_SETTINGS } from './support/staging.js';

const READ_ONLY = [{ perms: PERMISSIONS.read, scheme: 'world', id: 'anyone' }];

export default defineScenario({
  id: 'ZOOQUAKE-12',
  title: 'With enableEagerACLCheck, a refusal overtakes earlier requests',
  account:
    'A server that checks ACLs eagerly sends its refusal as soon as it has read the request, although earlier ' +
    'requests of that connection still wait for the quorum. The Java client takes a reply out of order for a broken ' +
    'connection, so the refusal and all that is pending end in ConnectionLoss. We know of no upstream ticket.',
  anomaly: 'reordered-request',
  settings: PATIENT_SETTINGS,
  affected: { zookeeper: '3.9.7', settings: { enableEagerACLCheck: 'true' } },
  control: { zookeeper: '3.9.7', settings: { enableEagerACLCheck: 'false' } },
  cameIn: ['3.6.0'],

  explains: ({ cause, nodes: [node] = [] }, trace) =>
    cause === 'early-refusal' && node !== undefined && /enableEagerACLCheck ?= ?true/.test(trace.logOf(node)),

  async run(stage) {
    const { leader, followers } = await stage.form();
    const [follower] = followers;
    const client = await stage.step('a client connects to a follower', () => stage.session(follower));
    await stage.step('it makes a znode that nobody may write to', () =>
      stage.must(client.send('create', { path: '/closed', data: '', mode: 'persistent', acl: READ_ONLY })),
    );
    await stage.step('it sends one write that is slow to commit, and then one to that znode', async () => {
      const slow = stage.links.hold({ from: leader, to: follower, port: 'quorum' });
      const writes = [client.create('/first'), client.setData('/closed', 'refused')];
      await stage.allow(stage.timing.tickMs);
      slow.lift();
      await Promise.all(writes);
    });
  },
});
