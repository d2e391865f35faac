import type { Client } from '../systems/zookeeper/client/client.js';
import { compareZxids } from '../systems/zookeeper/history/ids.js';
import { defineScenario } from './support/scenario.js';
import { PATIENT_SETTINGS } from './support/staging.js';
import { makesEphemeral } from './support/trace.js';

export default defineScenario({
  id: 'ZOOQUAKE-2',
  title: 'Deleting an empty znode is refused as not empty',
  account:
    'The leader judges each write against its own record of the writes still in flight. Closing a session takes its ' +
    "ephemeral nodes out of that record, but not out of their parent's count of children. While other writes to the " +
    'parent keep its record alive, the parent seems to have children that are gone. We know of no upstream ticket.',
  anomaly: 'false-not-empty',
  needs: ['zab-packets'],
  settings: PATIENT_SETTINGS,
  affected: { zookeeper: '3.9.6' },
  control: { zookeeper: '3.9.6', harmless: 'the parent is idle' },

  explains(finding, trace) {
    if (finding.type !== 'false-not-empty') return false;
    const [path = ''] = finding.paths ?? [];
    const refused = trace.callsOf(finding).findLast((call) => call.type === 'fail' && call.error === 'NotEmpty');
    if (!refused) return false;
    // The record of the parent lived from the end of a child's session until the refusal.
    const since = trace.busySince(path, refused);
    const writes = trace.writesUnder(path).filter(({ invoked }) => invoked < refused.completed);
    const emptied = writes.findLast(
      (write) => write.f === 'delete' && write.type === 'ok' && write.value.path === path && write.completed < since,
    );
    return writes.some(
      (write) =>
        makesEphemeral(write) &&
        write.completed > (emptied?.invoked ?? 0) &&
        trace.mayHaveEnded(write.session, since, refused.completed),
    );
  },

  async run(stage) {
    const { leader } = await stage.form();
    const connect = (name: string): Promise<Client> =>
      stage.step(`the ${name} connects`, () => stage.session(leader, { name }));
    const [owner, writer, remover] = [await connect('owner'), await connect('writer'), await connect('remover')];
    await stage.step('a node has one ephemeral child', async () => {
      await stage.must(owner.create('/p'));
      await stage.must(owner.create('/p/child', '', 'ephemeral'));
    });
    const proposals = stage.links.watch({ from: leader, type: 'PROPOSAL' });
    const acks = stage.links.hold({ to: leader, type: 'ACK' });

    const closed = owner.close();
    const { zxid } = await stage.step("the leader proposes the close of the child's session", () =>
      proposals.first({ operation: 'closeSession' }),
    );
    const written = writer.setData(stage.harmless ? '/' : '/p', 'in flight');
    await stage.step('it proposes a write behind it', () => proposals.first({ operation: 'setData' }));
    await stage.step('the close alone is committed, and the node lists no children', async () => {
      acks.release({ where: (ack) => compareZxids(ack.zxid as string, zxid as string) <= 0 });
      await closed;
      await stage.until(async () => (await stage.must(remover.getChildren('/p'))).value.children.length === 0);
    });

    const deleted = remover.delete('/p');
    await stage.step('the leader judges a delete of the node', () => proposals.first({ session: remover.session?.id }));
    await stage.step('everything is committed', () => {
      acks.lift();
      return Promise.all([stage.must(written), deleted]);
    });
  },
});
