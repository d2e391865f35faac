import type { Id } from '../../../history/ids.js';
import { parentOf, sequencePrefixOf } from '../../../systems/zookeeper/history/paths.js';
import { conditionsOf } from '../../run/conditions.js';
import {
  ANY_VERSION,
  type CreateStep,
  isEphemeral,
  isSequential,
  resultOf,
  type Step,
  stepsOf,
  type TreeWrite,
} from '../calls.js';
import { type Permission, storedAcl } from './access.js';
import { type Life, ledgerOf, type TreeNode, uncertainLife } from './nodes.js';
import { expectAccess } from './permissions.js';
import { createsFitting, type Sighting } from './placement.js';
import { expectStat, mostChildChanges, raiseAclVersion, raiseVersion } from './stats.js';
import type { Tree } from './tree.js';

export const PERMISSION_FOR: Record<Step['f'], Permission> = {
  create: 'create',
  delete: 'delete',
  setData: 'write',
  setAcl: 'admin',
  check: 'read',
};

/** The znode whose ACL decides a step. Undefined for the parent of the run's root. */
export function guardOf(tree: Tree, step: Step): TreeNode | undefined {
  if (step.f !== 'create' && step.f !== 'delete') return tree.node(step.path);
  // The prefix of a sequential create may end in a slash.
  const parent = parentOf(step.f === 'create' && isSequential(step) ? `${step.path}0` : step.path);
  return parent === undefined ? undefined : tree.node(parent);
}

/** Replays a write that took effect. An unanswered sequential create comes with the path at which it was seen. */
export function applyWrite(tree: Tree, write: TreeWrite, zxid: Id, seenAt?: string): void {
  const steps = stepsOf(write);
  for (let index = 0; index < steps.length; index++) {
    const step = steps[index] as Step;
    const { created, stat } = resultOf(write, index);
    const path = step.f === 'create' && isSequential(step) ? (created ?? seenAt ?? step.path) : step.path;
    const node = tree.node(path);
    expectPreconditions(tree, write, step, node);
    if (step.f === 'create') {
      expectName(tree, step, node, created ?? path);
      tree.add(node, tree.lifeOf(write, step, zxid, tree.cursor.at));
      if (stat) expectStat(tree, node, stat);
      // Only a parent that is made again counts from zero again.
      if (isSequential(step) && node.parent && tree.isLasting(node.parent.path)) tree.loose.ruleOutNumber(path);
    } else if (step.f === 'delete') {
      tree.remove(node, write, tree.cursor.at, zxid, true);
      node.confirmedAt = tree.cursor.at;
    } else if (step.f === 'setData' && node.life) {
      setData(tree, write, node, node.life, step.data, zxid);
      if (stat) expectStat(tree, node, stat);
    } else if (step.f === 'setAcl' && node.life) {
      const { life } = node;
      if (stat) raiseAclVersion(tree, node, life, stat.aversion - 1);
      life.aversion++;
      life.acl = storedAcl(step.acl);
      life.aclSetBy = write;
      if (stat) expectStat(tree, node, stat);
    }
  }
}

/** Replays a create that a Stat shows, and that may have been any of several unanswered writes. */
export function applyAnonymousCreate(tree: Tree, sighting: Sighting): void {
  const { cursor, loose, history } = tree;
  const { path, zxid, stat } = sighting;
  const node = tree.node(path);
  const creates = createsFitting(history, loose, sighting);
  // The Stat itself is tested when its turn comes, and is then found to show a znode that nothing made.
  if (creates.length === 0 || !loose.canCreate(path, cursor.at)) return;
  if (node.parent) tree.expectPresent(node.parent);
  tree.expectAbsent(node);
  const life = uncertainLife(creates, zxid, cursor.at, sighting.witness);
  if (creates.every(({ step }) => isEphemeral(step))) tree.assign(life, stat.ephemeralOwner);
  loose.spendCreate(path);
  tree.add(node, life);
}

/** Tests all that must hold for a step to succeed. `node` is left out for a sequential create that got no name. */
export function expectPreconditions(tree: Tree, write: TreeWrite, step: Step, node: TreeNode | undefined): void {
  const guard = node && (step.f === 'create' || step.f === 'delete') ? node.parent : (node ?? guardOf(tree, step));
  if (step.f === 'create') {
    const parent = guard && tree.expectPresent(guard);
    if (guard && parent?.lifetime === 'ephemeral') {
      tree.refute(guard, 'wrong-reply/child-of-ephemeral', { by: parent.madeBy });
    }
    if (node) tree.expectAbsent(node);
  } else if (node) {
    const life = tree.expectPresent(node);
    if (!life) return;
    if (step.version !== ANY_VERSION) expectVersion(tree, step.f, node, life, step.version);
    if (step.f === 'delete') for (const child of node.children?.values() ?? []) tree.expectAbsent(child);
  }
  if (guard) expectAccess(tree, guard, PERMISSION_FOR[step.f], true, write);
}

function expectVersion(tree: Tree, kind: Step['f'], node: TreeNode, life: Life, version: number): void {
  const isOfAcl = kind === 'setAcl';
  if ((isOfAcl ? raiseAclVersion : raiseVersion)(tree, node, life, version)) return;
  const [expected, by] = isOfAcl ? [life.aversion, life.aclSetBy] : [life.version, life.raisedBy];
  tree.refute(node, 'wrong-reply/version', { found: version, expected, by });
}

function setData(tree: Tree, write: TreeWrite, node: TreeNode, life: Life, data: string, zxid: Id): void {
  const { at } = tree.cursor;
  if (life.writtenBy !== write) life.beforeWrite = { version: life.version, by: life.raisedBy };
  life.writtenVersion = ++life.version;
  life.mzxid = zxid;
  life.data = data;
  life.mtime = undefined;
  life.writtenBy = life.raisedBy = write;
  life.ttl?.writes.push(write);
  node.log?.add({ type: 'NodeDataChanged', earliest: at, latest: at, by: write });
}

function expectName(tree: Tree, step: CreateStep, { parent }: TreeNode, created: string): void {
  const { cursor, history } = tree;
  if ((isSequential(step) ? sequencePrefixOf(created) : created) !== step.path) {
    cursor.report('wrong-reply/name', step.path, { found: created });
    return;
  }
  if (!isSequential(step) || !parent?.life) return;
  const number = Number(created.slice(step.path.length));
  const ledger = ledgerOf(parent.life);
  const { least } = ledger;
  const countsCreates = conditionsOf(history).has('sequence-counts-creates');
  // Where deletes count too, those of a session's close count late, so only the creates are certain.
  const lowest = Math.max(least.create, ledger.lastSequenceNumber + 1);
  const expected = countsCreates ? lowest : least.create + least.delete;
  if (number !== expected || number < lowest) {
    const most = mostChildChanges(tree, parent, parent.life);
    cursor.isExact = false;
    if (number < lowest || number > most.create + (countsCreates ? 0 : most.delete)) {
      tree.refute(parent, 'wrong-sequence-number', { found: created, expected, by: ledger.changedBy });
      return;
    }
  }
  ledger.lastSequenceNumber = number;
  if (!countsCreates) return;
  if (number > least.create) ledger.completeFrom = undefined;
  least.create = number;
  ledger.countedAt = cursor.at;
}
