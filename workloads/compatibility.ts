import type { Workload } from '../systems/zookeeper/client/clients.js';
import { deal } from './support/deck.js';
import { type TreeOperation, tree, treeKinds } from './tree.js';

// The library has no sync.
const { 'sync-and-read': _, ...kinds } = treeKinds;

/** A mistake in the wire format that our client and our server share cannot hide from another's client. */
export const compatibility: Workload<TreeOperation> = {
  ...tree,
  name: 'compatibility',
  summary: 'the operations of tree work through node-zookeeper-client too; with no faults',
  client: 'node-zookeeper-client',
  generator: deal(kinds),
};
