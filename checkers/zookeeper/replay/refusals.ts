import { ANY_VERSION, isSequential, type Step, stepsOf, type TreeWrite, tellsOfState } from '../calls.js';
import type { Witness } from '../proof.js';
import { describeStep } from '../wording.js';
import { type Life, ledgerOf, type TreeNode } from './nodes.js';
import { OwnChanges } from './own-changes.js';
import { expectAccess } from './permissions.js';
import { raiseAclVersion, raiseVersion } from './stats.js';
import type { Tree } from './tree.js';
import { expectPreconditions, guardOf, PERMISSION_FOR } from './writes.js';

/**
 * Tests a write that was refused. The order in which a server looks for faults differs between releases, so any error
 * whose own condition holds is right.
 */
export function expectRefusal(tree: Tree, write: TreeWrite & { type: 'fail' | 'info' }): void {
  const steps = stepsOf(write);
  const culprit = write.f === 'multi' ? (write.culprit ?? -1) : 0;
  if (!steps[culprit] || !(tellsOfState(write) || write.error === 'NoAuth')) {
    tree.cursor.isExact = false;
    return;
  }
  const own = new OwnChanges();
  for (const [index, sent] of steps.slice(0, culprit + 1).entries()) {
    const met = own.meet(sent);
    const error = index < culprit ? undefined : write.error;
    if (!met || (index > 0 && error === 'NoAuth' && 'errors' in met)) tree.cursor.isExact = false;
    else if ('step' in met) {
      const { step } = met;
      const node = step.f === 'create' && isSequential(step) ? undefined : tree.node(step.path);
      if (error === undefined) expectPreconditions(tree, write, step, node);
      else expectError(tree, write, step, node, error);
    } else if (error === undefined ? met.errors.length > 0 : !met.errors.includes(error)) {
      const facts = {
        error: error ?? 'no error',
        step: describeStep(sent),
        expected: met.errors.join(' or ') || 'none',
      };
      tree.cursor.report('wrong-reply/multi-step', sent.path, facts);
    }
    own.apply(sent);
  }
}

function expectError(tree: Tree, write: TreeWrite, step: Step, node: TreeNode | undefined, error: string): void {
  const subject = step.f === 'create' && error !== 'NodeExists' ? guardOf(tree, step) : node;
  if (error === 'NoAuth') {
    const guard = guardOf(tree, step);
    if (guard && tree.expectPresent(guard)) expectAccess(tree, guard, PERMISSION_FOR[step.f], false, write);
  } else if (!subject) tree.cursor.isExact = false;
  else if (error === 'NoNode') tree.expectAbsent(subject);
  else {
    const life = tree.expectPresent(subject);
    if (!life || (step.f === 'create' && error === 'NodeExists')) return;
    if (step.f === 'create' && error === 'NoChildrenForEphemerals') expectEphemeral(tree, subject, life);
    else if (step.f === 'delete' && error === 'NotEmpty') expectChildren(tree, subject, life);
    else if (step.f !== 'create' && error === 'BadVersion' && step.version !== ANY_VERSION) {
      expectOtherVersion(tree, step.f === 'setAcl', subject, life, step.version);
    } else tree.cursor.report('wrong-reply/impossible-error', subject.path, { error });
  }
}

function refute(tree: Tree, node: TreeNode, error: string, fact: string, by: Witness): void {
  tree.refute(node, 'wrong-reply/precondition', { outcome: `was refused with ${error}`, fact, by });
}

function expectEphemeral(tree: Tree, node: TreeNode, { lifetime, madeBy }: Life): void {
  if (lifetime === 'unknown') tree.cursor.isExact = false;
  else if (lifetime !== 'ephemeral') refute(tree, node, 'NoChildrenForEphemerals', 'was not ephemeral', madeBy);
}

function expectOtherVersion(tree: Tree, isOfAcl: boolean, node: TreeNode, life: Life, version: number): void {
  if (version !== (isOfAcl ? life.aversion : life.version)) return;
  // With two explanations open, neither may be assumed.
  if (tree.loose.has(isOfAcl ? 'setAcl' : 'setData', node.path, tree.cursor.at) && tree.mayBeReplaced(node)) {
    tree.cursor.isExact = false;
  } else if (!(isOfAcl ? raiseAclVersion : raiseVersion)(tree, node, life, version + 1)) {
    refute(tree, node, 'BadVersion', `was at that version`, isOfAcl ? life.aclSetBy : life.raisedBy);
  }
}

function expectChildren(tree: Tree, node: TreeNode, life: Life): void {
  if (node.children?.size) return;
  const { cursor, loose } = tree;
  const { changedBy, hadEphemeralChild } = ledgerOf(life);
  if (loose.countUnder('create', node.path, cursor.at) > 0) {
    cursor.isExact = false;
    return;
  }
  // ZooKeeper's leader forgets to count out the children that a session's close removes.
  const facts = { outcome: 'was refused with NotEmpty', fact: 'had no children', by: changedBy };
  cursor.report(hadEphemeralChild ? 'false-not-empty' : 'wrong-reply/precondition', node.path, facts);
}
