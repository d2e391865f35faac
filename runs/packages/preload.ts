import { preloadChecker } from '../../checkers/zookeeper/preloaded.js';
import type { Package } from '../../harness/package.js';
import { Trouble } from '../../harness/trouble.js';
import type { NodeId } from '../../history/ids.js';
import type { NewPlan } from '../../history/plan.js';
import type { Client } from '../../systems/zookeeper/client/client.js';
import type { ZooKeeperRun } from '../../systems/zookeeper/client/clients.js';
import { breaksOff } from '../../systems/zookeeper/client/outcomes.js';
import { optionOf } from '../options.js';

/** Beside the clients' root, so that a large tree is in no history and in no comparison during the load. */
const ROOT = '/zooquake-preload';
const ZNODES_PER_FOLDER = 1000;
const DATA_LENGTH = 100;
const PATIENCE_MS = 60_000;
const EXAMPLES = 5;
const UNRECORDED = { unrecorded: true, patienceMs: PATIENCE_MS };

const dataOf = (path: string): string => path.padEnd(DATA_LENGTH, '.');

/** The paths, a folder at a time: each folder comes first among its own. */
function* foldersOf(count: number): Generator<string[]> {
  for (let first = 0; first < count; first += ZNODES_PER_FOLDER) {
    const length = Math.min(ZNODES_PER_FOLDER, count - first);
    yield Array.from({ length }, (_, at) => (at === 0 ? `/${first}` : `/${first}/${at}`));
  }
}

/** Opening a session is a write unless it is local, so what follows on it is up to date. */
async function sessionOn({ clients }: ZooKeeperRun, node: NodeId): Promise<Client | undefined> {
  const client = clients.make('preload', { root: ROOT });
  const outcome = await client.connect(node, { timeoutMs: PATIENCE_MS, patienceMs: PATIENCE_MS });
  if (outcome.type === 'ok' && client.hasLocalSessions) await client.send('sync', { path: '/' }, UNRECORDED);
  return outcome.type === 'ok' ? client : undefined;
}

/** Fills the tree with this many znodes. */
async function preload(run: ZooKeeperRun, count: number): Promise<void> {
  const startedAt = run.time.now();
  const trouble = (why: string): Trouble =>
    new Trouble({
      cause: `The tree could not be preloaded: ${why}.`,
      nextStep: "Read the nodes' logs; a large tree may need --jvm-arg=-Xmx4g.",
    });
  const client = await sessionOn(run, (await run.cluster.leader()) ?? (run.cluster.nodes[0] as NodeId));
  if (!client) throw trouble('no session could be opened');
  for (const paths of [['/'], ...foldersOf(count)]) {
    run.time.signal.throwIfAborted();
    const creates = paths.map((path) =>
      client.send('create', { path, data: dataOf(path), mode: 'persistent' }, UNRECORDED),
    );
    for (const outcome of await Promise.all(creates))
      if (outcome.type !== 'ok') throw trouble(`a create ended in ${outcome.error}`);
  }
  await client.close();

  // A node now has this much to load before it serves.
  run.formationMs = (run.formationMs ?? 0) + run.time.now() - startedAt;
}

async function auditReplica(run: ZooKeeperRun, node: NodeId, written: number): Promise<void> {
  const unread = new Trouble({
    cause: `The preloaded tree could not be read on node ${node}.`,
    nextStep: 'Repeat the run.',
  });
  const client = await sessionOn(run, node);
  if (!client) throw unread;
  const lost: string[] = [];
  for (const paths of foldersOf(written)) {
    run.time.signal.throwIfAborted();
    for (const outcome of await Promise.all(paths.map((path) => client.send('getData', { path }, UNRECORDED)))) {
      const { path } = outcome.value;
      if (breaksOff(outcome)) throw unread;
      if (outcome.type !== 'ok' || outcome.value.data !== dataOf(path)) lost.push(ROOT + path);
    }
  }
  run.recorder.note('preload', { node, written, lost: lost.length, examples: lost.slice(0, EXAMPLES) });
  await client.close();
}

export function preloadPackage(plan: NewPlan): Package<ZooKeeperRun> | undefined {
  const count = optionOf(plan, 'preload');
  if (!count) return undefined;
  let isLoaded = false;
  return {
    async setUp(run) {
      await preload(run, count);
      isLoaded = true;
    },
    async audit(run, nodes, occasion) {
      if (isLoaded && occasion !== 'quiet') await Promise.all(nodes.map((node) => auditReplica(run, node, count)));
    },
    checkers: [preloadChecker],
  };
}
