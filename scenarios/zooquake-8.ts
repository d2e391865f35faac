import { isTreeWrite, stepsOf } from '../checkers/zookeeper/calls.js';
import { parentOf } from '../systems/zookeeper/history/paths.js';
import type { Call } from '../systems/zookeeper/history/requests.js';
import { defineScenario } from './support/scenario.js';
import { crashAfterOwnSnapshot, FREQUENT_SNAPSHOT_SETTINGS } from './support/staging.js';

export default defineScenario({
  id: 'ZOOQUAKE-8',
  title: 'A znode that was made again during a snapshot loses its child at the next start',
  account:
    'A snapshot is written while the tree changes, so it can hold a child whose parent was deleted and made again after ' +
    'the snapshot began. At the next start, the server replays that delete and that create over it. The child then stays in the ' +
    "server's table of znodes, but the new parent does not list it, even once its own create has been replayed. We know of " +
    'no upstream ticket.',
  anomaly: 'diverged-replica',
  alsoShowsAs: ['lost-write'],
  needs: ['zab-packets', 'disks'],
  settings: FREQUENT_SNAPSHOT_SETTINGS,
  affected: { zookeeper: '3.9.7' },
  control: { zookeeper: '3.9.7', harmless: 'the parent is not made again' },

  explains(finding, trace) {
    const [path = ''] = finding.paths ?? [];
    const parent = parentOf(path);
    const isLoss = ['diverged-replica', 'lost-write', 'lost-ephemeral'].includes(finding.type);
    if (!isLoss || !parent || (trace.originOf(finding)?.kind ?? 'unlogged') !== 'unlogged') return false;
    const lastStep = (f: 'create' | 'delete', on: string, before: number): Call | undefined =>
      trace
        .writesUnder(on)
        .findLast(
          (call) =>
            call.type === 'ok' &&
            call.invoked < before &&
            isTreeWrite(call) &&
            stepsOf(call).some((step) => step.f === f && step.path === on),
        );
    const create = lastStep('create', path, Math.max(...finding.events));
    const removal = create && lastStep('delete', parent, create.invoked);
    const { nodes = [] } = finding;
    return (
      !!removal && nodes.some((node) => [removal, create].every((call) => trace.startedFromSnapshotBefore(node, call)))
    );
  },

  async run(stage) {
    const [victim] = (await stage.form()).followers;
    const client = await stage.step('a client connects to a follower', () => stage.session(victim));
    await crashAfterOwnSnapshot(stage, { of: victim, client, padding: '/padding' }, (path) =>
      stage.step('a znode in the part still to be written is deleted, made again, and given a child', async () => {
        if (!stage.harmless) {
          await stage.must(client.delete(path));
          await stage.must(client.create(path));
        }
        await stage.must(client.create(`${path}/child`));
      }),
    );
  },
});
