import { isTreeWrite } from '../checkers/zookeeper/calls.js';
import { defineScenario } from './support/scenario.js';
import { PATIENT_SETTINGS } from './support/staging.js';

const ALL_BUT_WRITE = [{ perms: 29, scheme: 'world', id: 'anyone' }];

export default defineScenario({
  id: 'ZOOQUAKE-3',
  title: 'A write passes an ACL that forbids it',
  account:
    'The leader judges each write against its own record of the writes still in flight. A setACL raises the version ' +
    "of the node's ACL in that record, but leaves the old ACL in it. Each later write to the node, or to its list of " +
    'children, copies the record. So the old ACL decides for as long as any is in flight, even after the setACL was ' +
    'acknowledged. Release 3.9.7 puts the new ACL in the record. We know of no upstream ticket.',
  anomaly: 'acl-violation',
  needs: ['zab-packets'],
  settings: PATIENT_SETTINGS,
  affected: { zookeeper: '3.9.6' },
  control: { zookeeper: '3.9.6', harmless: 'the node is idle' },
  fixedIn: ['3.9.7'],

  explains(finding, trace) {
    if (finding.type !== 'acl-violation') return false;
    const [path = ''] = finding.paths ?? [];
    // A later reply may be among the proofs, to show that the ACL had not changed again.
    const [zxid] = finding.zxids ?? [];
    const proofs = trace.callsOf(finding).filter((call) => !zxid || call.zxid === zxid);
    const judged = proofs.findLast((call) => call.f !== 'setAcl') ?? proofs.at(-1);
    if (!judged || !isTreeWrite(judged)) return false;
    // The record of the znode lived from a setACL until this write.
    const since = trace.busySince(path, judged);
    return trace
      .writesUnder(path)
      .some(
        (write) =>
          write.f === 'setAcl' &&
          write.value.path === path &&
          write !== judged &&
          write.type !== 'fail' &&
          write.invoked < judged.completed &&
          write.completed > since,
      );
  },

  async run(stage) {
    const { leader } = await stage.form();
    const admin = await stage.step('an administrator connects', () => stage.session(leader, { name: 'admin' }));
    const writer = await stage.step('a writer connects', () => stage.session(leader, { name: 'writer' }));
    await stage.step('anyone may write to a node', () => stage.must(admin.create('/guarded')));
    const proposals = stage.links.watch({ from: leader, type: 'PROPOSAL' });
    const acks = stage.links.hold({ to: leader, type: 'ACK' });

    const revoked = admin.send('setAcl', { path: '/guarded', acl: ALL_BUT_WRITE, version: -1 });
    const created = admin.create(stage.harmless ? '/elsewhere' : '/guarded/child');
    await stage.step('the leader proposes to take that right away, and a create behind that', () =>
      proposals.first({ operation: 'create' }),
    );
    await stage.step('the new ACL alone is committed, and acknowledged', async () => {
      const { zxid } = await proposals.first({ operation: 'setAcl' });
      acks.release({ zxid });
      await stage.must(revoked);
    });

    const written = writer.setData('/guarded', 'forbidden');
    await stage.step('the leader judges a write to the node', () => proposals.first({ session: writer.session?.id }));
    await stage.step('everything is committed', () => {
      acks.lift();
      return Promise.all([stage.must(created), written]);
    });
  },
});
