import { LONGEST_RECORDED_DATA, type Stat } from '../../../systems/zookeeper/history/requests.js';
import { proofOf, type Witness } from '../proof.js';
import { AFTER_ALL } from '../timeline.js';
import { quote } from '../wording.js';
import { type Life, ledgerOf, type TreeNode } from './nodes.js';
import { aclChangesAhead } from './permissions.js';
import type { Tree } from './tree.js';

/**
 * Tests a Stat, and the data that came with it, against the replay; then goes on from what it shows. Returns the
 * znode's incarnation if the Stat is of that one.
 */
export function expectStat(tree: Tree, node: TreeNode, stat: Stat, data?: string): Life | undefined {
  const { life } = node;
  if (!life || life.czxid !== stat.czxid) {
    reportIncarnation(tree, node, stat);
    return undefined;
  }
  if (life.unlessReplaced) {
    life.unlessReplaced.finding.events.push(...proofOf(tree.cursor.witness));
    tree.cursor.file(life.unlessReplaced);
    life.unlessReplaced = undefined;
  }
  tree.confirm(node, life, true);
  life.ctime ??= stat.ctime;
  life.ephemeralOwner ??= stat.ephemeralOwner;
  if (stat.ctime !== life.ctime) reportField(tree, node, 'ctime', stat.ctime, life.ctime, life.madeBy);
  if (stat.ephemeralOwner !== life.ephemeralOwner) {
    reportField(tree, node, 'ephemeralOwner', stat.ephemeralOwner, life.ephemeralOwner, life.madeBy);
  }
  if (stat.version === 0 && stat.mtime !== stat.ctime)
    reportField(tree, node, 'mtime', stat.mtime, stat.ctime, life.madeBy);
  expectData(tree, node, life, stat, data);
  if (stat.aversion !== life.aversion && !mayHaveAclVersion(tree, node, life, stat.aversion)) {
    reportField(tree, node, 'aversion', stat.aversion, life.aversion, life.aclSetBy);
  }
  expectChildCounts(tree, node, life, stat);
  return life;
}

function mayHaveAclVersion(tree: Tree, node: TreeNode, life: Life, aversion: number): boolean {
  const { cursor, timeline, loose } = tree;
  if (cursor.witness.f !== 'replica' && timeline.isDated(cursor.witness))
    return raiseAclVersion(tree, node, life, aversion);
  const most = life.aversion + aclChangesAhead(tree, node.path).length + loose.countOf('setAcl', node.path, AFTER_ALL);
  return life.aversion <= aversion && aversion <= most;
}

/** Accounts for the loose setData calls that it takes to reach a version, if there are enough. */
export function raiseVersion(tree: Tree, node: TreeNode, life: Life, version: number): boolean {
  const { at, witness } = tree.cursor;
  const gap = version - life.version;
  if (gap <= 0) return gap === 0;
  if (!tree.loose.spendUpdates('setData', node.path, at, gap, life.seenVersion, version)) return false;
  tree.expectUnfenced(node, tree.loose.sets(node.path, at), life.seenAt);
  for (let count = 0; count < gap; count++) {
    node.log?.add({ type: 'NodeDataChanged', earliest: life.seenAt, latest: at, by: witness });
  }
  life.version = version;
  life.raisedBy = witness;
  life.hasGap = true;
  tree.cursor.isExact = false;
  return true;
}

export function raiseAclVersion(tree: Tree, node: TreeNode, life: Life, aversion: number): boolean {
  const gap = aversion - life.aversion;
  if (gap <= 0) return gap === 0;
  if (!tree.loose.spendUpdates('setAcl', node.path, tree.cursor.at, gap, life.aversion, aversion)) return false;
  life.aversion = aversion;
  life.acl = undefined;
  life.aclSetBy = tree.cursor.witness;
  tree.cursor.isExact = false;
  return true;
}

/** The most children that the incarnation can have gained, and lost, by now. */
export function mostChildChanges(tree: Tree, { path }: TreeNode, life: Life): { create: number; delete: number } {
  const { named, fleetingChildren } = ledgerOf(life);
  const looseCreates = tree.loose.countUnder('create', path, tree.cursor.at);
  const looseDeletes = tree.loose.countUnder('delete', path, tree.cursor.at);
  return { create: named.create + looseCreates, delete: named.delete + fleetingChildren + looseCreates + looseDeletes };
}

function reportIncarnation(tree: Tree, node: TreeNode, stat: Stat): void {
  const { life, path } = node;
  const owner = tree.owners.get(stat.ephemeralOwner);
  if (owner?.end) tree.reportOrphan(node, owner);
  else if (!life) tree.reportPresence(node, stat);
  else {
    const expected = life.czxid === undefined ? 'another znode' : `the one with czxid ${life.czxid}`;
    tree.cursor.report('wrong-reply/incarnation', path, { found: stat.czxid, expected, by: life.madeBy });
  }
}

function expectData(tree: Tree, node: TreeNode, life: Life, stat: Stat, data: string | undefined): void {
  const { cursor, timeline, loose } = tree;
  const { path } = node;
  if (stat.version < life.version) {
    // A write's own reply shows what it found, and the write that was lost is the one before it.
    const before = life.raisedBy === cursor.witness ? life.beforeWrite : undefined;
    const { version, by } = before ?? { version: life.version, by: life.raisedBy };
    cursor.report('lost-write/update', path, { found: stat.version - (life.version - version), expected: version, by });
    return;
  }
  const isSameWrite = stat.mzxid === life.mzxid;
  if (isSameWrite) {
    const isFixed = life.mtime !== undefined || (life.writtenVersion === 0 && life.data !== undefined);
    if ((isFixed && stat.version !== life.writtenVersion) || !raiseVersion(tree, node, life, stat.version)) {
      reportField(tree, node, 'version', stat.version, life.writtenVersion, life.writtenBy);
      return;
    }
  } else {
    const position = timeline.positionOf(stat.mzxid);
    const isLater = position > timeline.positionOf(life.mzxid as string) && stat.version > life.writtenVersion;
    if (!isLater) {
      reportField(tree, node, 'mzxid', stat.mzxid, life.mzxid, life.writtenBy);
      return;
    }
    const fits = loose.sets(path, position).some(({ step }) => data === undefined || step.data === data);
    if (!fits || position > cursor.at || !raiseVersion(tree, node, life, stat.version)) {
      const shown = `${data === undefined ? '' : `${quote(data)} at `}version ${stat.version} and mzxid ${stat.mzxid}`;
      cursor.report('dirty-read/no-write', path, { shown, by: life.writtenBy });
      return;
    }
    life.mzxid = stat.mzxid;
    life.writtenBy = cursor.witness;
    life.data = life.mtime = undefined;
    cursor.isExact = false;
  }
  if (!life.hasGap) node.log?.markComplete('node', life.seenAt, cursor.at);
  life.hasGap = false;
  life.seenAt = cursor.at;
  life.seenVersion = life.writtenVersion = stat.version;
  expectContent(tree, node, life, stat, data);
}

function expectContent(tree: Tree, node: TreeNode, life: Life, stat: Stat, data: string | undefined): void {
  if (life.mtime === undefined || (life.data === undefined && data !== undefined)) {
    life.mtime ??= stat.mtime;
    life.data ??= data;
    const isRecordedWhole = life.data !== undefined && stat.dataLength <= LONGEST_RECORDED_DATA;
    life.dataLength = isRecordedWhole ? Buffer.byteLength(life.data as string) : stat.dataLength;
  }
  if (data !== undefined && data !== life.data) {
    const facts = {
      found: quote(data),
      expected: quote(life.data as string),
      otherZxid: life.mzxid,
      by: life.writtenBy,
    };
    tree.cursor.report('wrong-reply/data', node.path, facts);
  } else if (stat.dataLength !== life.dataLength) {
    reportField(tree, node, 'dataLength', stat.dataLength, life.dataLength, life.writtenBy);
  }
  if (stat.mtime !== life.mtime) reportField(tree, node, 'mtime', stat.mtime, life.mtime, life.writtenBy);
}

function expectChildCounts(tree: Tree, node: TreeNode, life: Life, { cversion, numChildren, pzxid }: Stat): void {
  const { cursor, timeline } = tree;
  if (!life.ledger && cversion === 0 && numChildren === 0 && pzxid === life.czxid) {
    node.log?.markComplete('children', life.bornAt, cursor.at);
    return;
  }
  const ledger = ledgerOf(life);
  const { least, changedBy } = ledger;
  const creates = (cversion + numChildren) / 2;
  const deletes = creates - numChildren;
  const isLeast = creates === least.create && deletes === least.delete;
  if (!isLeast) {
    const most = mostChildChanges(tree, node, life);
    const isInRange =
      least.create <= creates && creates <= most.create && least.delete <= deletes && deletes <= most.delete;
    if (!isInRange || !Number.isInteger(creates)) {
      const expected = `${least.create + least.delete} and ${least.create - least.delete}`;
      reportField(tree, node, 'cversion and numChildren', `${cversion} and ${numChildren}`, expected, changedBy);
      return;
    }
  }
  if (!isLeast || pzxid !== ledger.pzxid || !ledger.isPzxidCertain) {
    const position = timeline.positionOf(pzxid);
    if ((isLeast && ledger.isPzxidCertain) || position < ledger.changedFrom || position > cursor.at) {
      reportField(
        tree,
        node,
        'pzxid',
        pzxid,
        ledger.pzxid ?? `${timeline.zxidAt(ledger.changedFrom)} or later`,
        changedBy,
      );
      return;
    }
    cursor.isExact &&= isLeast && pzxid === ledger.pzxid;
    ledger.changedFrom = position;
  }
  if (isLeast && ledger.completeFrom !== undefined) node.log?.markComplete('children', ledger.completeFrom, cursor.at);
  least.create = creates;
  least.delete = deletes;
  ledger.pzxid = pzxid;
  ledger.isPzxidCertain = true;
  ledger.countedAt = ledger.completeFrom = cursor.at;
}

function reportField(
  tree: Tree,
  { path }: TreeNode,
  field: string,
  found: string | number,
  expected: string | number | undefined,
  by: Witness,
): void {
  tree.cursor.report('wrong-stat/field', path, { field, found, expected, by });
}
