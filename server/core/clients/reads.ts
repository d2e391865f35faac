// The requests that a server answers from its own replica.
import { ERRORS, PERMISSIONS, WATCH_MODES } from '../../../protocol/codes.js';
import type { Reply, Request, StepResult } from '../../../protocol/operations.js';
import type { Identity } from '../../../protocol/records.js';
import { permits, withoutHashes } from '../state/acl.js';
import type { Database } from '../state/database.js';
import { statOf, type Znode } from '../state/znode.js';
import { KINDS_BY_WATCHER_TYPE, WATCH, type Watcher, type Watches } from './watches.js';

/** A multiRead of one megabyte could otherwise ask for gigabytes. */
const MAX_MULTI_READ_BYTES = 32 * 2 ** 20;

export interface Asker extends Watcher {
  sessionId: bigint;
  identities: Identity[];
  database: Database;
  watches: Watches;
}

export type ReadName =
  | 'exists'
  | 'getData'
  | 'getChildren'
  | 'getChildren2'
  | 'getAcl'
  | 'getAllChildrenNumber'
  | 'getEphemerals'
  | 'multiRead'
  | 'addWatch'
  | 'checkWatches'
  | 'removeWatches'
  | 'setWatches'
  | 'setWatches2'
  | 'whoAmI'
  | 'ping';

/** The znode, or the code of the error. With `watch`, a znode that can be read is watched for that kind. */
function find(
  asker: Asker,
  path: string,
  watch: number | false = false,
  permissions: number = PERMISSIONS.read,
): Znode | number {
  const node = asker.database.nodes.get(path);
  if (!node) return ERRORS.NoNode;
  if (!permits(node.acl, permissions, asker.identities)) return ERRORS.NoAuth;
  if (watch) asker.watches.add(asker, path, watch);
  return node;
}

function countDescendants({ nodes }: Database, root: Znode): number {
  let count = 0;
  const parents = [root];
  for (let parent = parents.pop(); parent; parent = parents.pop()) {
    for (const name of parent.children ?? []) {
      const child = nodes.get(`${parent.path === '/' ? '' : parent.path}/${name}`);
      if (child?.children) parents.push(child);
      count++;
    }
  }
  return count;
}

/** Each gives a reply, or the code of an error. */
export const READS: { [Op in ReadName]: (asker: Asker, request: Request<Op>) => Reply<Op> | number } = {
  exists(asker, { path, watch }) {
    if (path.includes('\0')) return ERRORS.BadArguments;
    const node = find(asker, path);
    if (watch && node !== ERRORS.NoAuth) asker.watches.add(asker, path, WATCH.data);
    return typeof node === 'number' ? node : { stat: statOf(node) };
  },
  getData(asker, { path, watch }) {
    const node = find(asker, path, watch && WATCH.data);
    if (typeof node === 'number') return node;
    return { data: node.data === null ? null : Buffer.from(node.data, 'latin1'), stat: statOf(node) };
  },
  getChildren: (asker, request) => READS.getChildren2(asker, request),
  getChildren2(asker, { path, watch }) {
    const node = find(asker, path, watch && WATCH.child);
    return typeof node === 'number' ? node : { children: [...(node.children ?? [])], stat: statOf(node) };
  },
  getAcl(asker, { path }) {
    const node = find(asker, path, false, PERMISSIONS.read | PERMISSIONS.admin);
    if (typeof node === 'number') return node;
    const acl = permits(node.acl, PERMISSIONS.admin, asker.identities) ? node.acl : withoutHashes(node.acl);
    return { acl, stat: statOf(node) };
  },
  getAllChildrenNumber(asker, { path }) {
    const node = find(asker, path);
    return typeof node === 'number' ? node : { count: countDescendants(asker.database, node) };
  },
  getEphemerals({ database, sessionId }, { prefix }) {
    const paths = [...(database.ephemerals.get(sessionId) ?? [])];
    return { paths: ['', '/'].includes(prefix.trim()) ? paths : paths.filter((path) => path.startsWith(prefix)) };
  },
  multiRead(asker, { steps }) {
    const results: StepResult[] = [];
    let bytes = 0;
    for (const step of steps) {
      if (step.op !== 'getData' && step.op !== 'getChildren') return ERRORS.MarshallingError;
      // As in ZooKeeper, a step sets no watch, whatever it asks.
      const reply = READS[step.op](asker, { path: step.path, watch: false });
      if (typeof reply === 'number') results.push({ op: 'error', error: reply });
      else {
        results.push({ op: step.op, ...reply } as StepResult);
        bytes +=
          'data' in reply ? (reply.data?.length ?? 0) : reply.children.reduce((sum, name) => sum + 4 + name.length, 0);
        if (bytes > MAX_MULTI_READ_BYTES) return ERRORS.MarshallingError;
      }
    }
    return { results };
  },
  addWatch(asker, { path, mode }) {
    if (mode !== WATCH_MODES.persistent && mode !== WATCH_MODES.recursive) return ERRORS.MarshallingError;
    asker.watches.add(asker, path, mode === WATCH_MODES.recursive ? WATCH.recursive : WATCH.persistent);
    return {};
  },
  checkWatches(asker, { path, type }) {
    const kinds = KINDS_BY_WATCHER_TYPE.get(type);
    if (kinds === undefined) return ERRORS.MarshallingError;
    return asker.watches.has(asker, path, kinds) ? {} : ERRORS.NoWatcher;
  },
  removeWatches(asker, request) {
    const reply = READS.checkWatches(asker, request);
    asker.watches.remove(asker, request.path, KINDS_BY_WATCHER_TYPE.get(request.type) ?? 0);
    return reply;
  },
  setWatches: (asker, request) => READS.setWatches2(asker, { ...request, persistent: [], recursive: [] }),
  setWatches2(asker, request) {
    asker.watches.restore(asker, request, asker.database);
    return {};
  },
  whoAmI: ({ identities }) => ({
    identities: identities.map(({ scheme, id }) => ({ scheme, id: scheme === 'digest' ? id.replace(/:.*/s, '') : id })),
  }),
  ping: () => ({}),
};

export function isRead(op: string | undefined): op is ReadName {
  return op !== undefined && op in READS;
}
