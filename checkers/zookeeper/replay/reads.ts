import { childOf } from '../../../systems/zookeeper/history/paths.js';
import { type Acl, OPEN_ACL, type Stat } from '../../../systems/zookeeper/history/requests.js';
import type { TreeRead } from '../calls.js';
import { entriesOf, type Replica } from '../replicas.js';
import { isSameAcl } from './access.js';
import type { TreeNode } from './nodes.js';
import { expectAccess, possibleAcls } from './permissions.js';
import { expectStat } from './stats.js';
import type { Tree } from './tree.js';

/** Tests the reply to a read against the state at the cursor. */
export function expectRead(tree: Tree, read: TreeRead): void {
  if (read.f === 'multiRead') {
    const results = read.type === 'ok' ? read.value.results : [];
    const nodes = read.value.paths.map((path) => tree.node(path));
    // What is missing comes first, since it may show the end of a session whose other znodes are still there.
    for (const [index, result] of results.entries()) {
      if ('error' in result) expectError(tree, nodes[index] as TreeNode, result.error);
    }
    for (const [index, result] of results.entries()) {
      if ('stat' in result) expectContents(tree, nodes[index] as TreeNode, result.stat, result.data);
    }
    tree.cursor.isExact &&= read.type === 'ok';
    return;
  }
  const node = tree.node(read.value.path);

  if (read.type !== 'ok') expectError(tree, node, read.error);
  else if (read.f === 'getData') expectContents(tree, node, read.value.stat, read.value.data);
  else if (read.f === 'getChildren') {
    const { children, stat } = read.value;
    if (node.life?.czxid === stat.czxid) expectList(tree, node, children, stat);
    expectContents(tree, node, stat, undefined);
  } else if (expectStat(tree, node, read.value.stat) && read.f === 'getAcl') {
    expectAcl(tree, node, read.value.acl, read.value.stat);
  }
}

/** Tests a replica's whole tree, which was at rest. */
export function expectReplica(tree: Tree, replica: Replica): void {
  const entries = entriesOf(replica);
  const findMissing = (node: TreeNode): void => {
    const entry = entries.get(node.path);
    if (!entry) tree.expectAbsent(node);
    else if ('stat' in entry || entry.outline?.stat.numChildren === 0)
      for (const child of node.children?.values() ?? []) findMissing(child);
    else if (entry.error === 'NoNode') tree.expectAbsent(node);
  };
  findMissing(tree.node('/'));
  if (entries.size < replica.value.entries.length) tree.cursor.report('wrong-reply/child-twice', '/', {});
  for (const entry of entries.values()) {
    const node = tree.node(entry.path);
    const outline = 'error' in entry ? entry.outline : entry;
    if (outline && expectStat(tree, node, outline.stat, 'data' in entry ? entry.data : undefined)) {
      expectAcl(tree, node, outline.acl ?? OPEN_ACL, outline.stat);
    }
    if (!('error' in entry)) expectAccess(tree, node, 'read', true);
    else if (entry.error === 'NoAuth') expectError(tree, node, entry.error);
  }
}

function expectContents(tree: Tree, node: TreeNode, stat: Stat, data: string | undefined): void {
  if (expectStat(tree, node, stat, data)) expectAccess(tree, node, 'read', true);
}

function expectError(tree: Tree, node: TreeNode, error: string): void {
  const { cursor } = tree;
  if (error === 'NoAuth') {
    // A server looks for the znode before it looks at its ACL.
    if (cursor.from < cursor.at || tree.expectPresent(node)) expectAccess(tree, node, 'read', false);
  } else if (error !== 'NoNode') cursor.isExact = false;
  else if (node.life && node.changedAt > cursor.from) cursor.isExact = false;
  else tree.expectAbsent(node);
}

function expectList(tree: Tree, node: TreeNode, names: string[], { numChildren }: Stat): void {
  const { cursor } = tree;
  let expected = 0;
  const listed = names.map((name) => node.children?.get(name));
  for (const child of listed) {
    if (!child || child.listedBy === cursor.witness) continue;
    child.listedBy = cursor.witness;
    expected++;
  }
  if (expected < (node.children?.size ?? 0)) {
    for (const child of node.children?.values() ?? []) if (child.listedBy !== cursor.witness) tree.expectAbsent(child);
  }
  for (let index = 0; index < names.length; index++) {
    tree.expectPresent(listed[index] ?? tree.node(childOf(node.path, names[index] as string)));
  }
  const distinct = expected === names.length ? expected : new Set(names).size;
  if (distinct !== numChildren || names.length !== numChildren) {
    cursor.report('wrong-stat/children', node.path, { count: names.length, distinct, found: numChildren });
  }
}

function expectAcl(tree: Tree, node: TreeNode, acl: Acl[], { aversion }: Stat): void {
  const { life, path } = node;
  const isKnown = life?.acl !== undefined && life.aversion === aversion;
  if (!isKnown) tree.cursor.isExact = false;
  if (life && !(isKnown ? [life.acl] : possibleAcls(tree, node)).some((stored) => !stored || isSameAcl(stored, acl))) {
    tree.cursor.report('wrong-reply/acl', path, { found: JSON.stringify(acl), by: life.aclSetBy });
  }
}
