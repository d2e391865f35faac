import type { History } from '../../../history/history.js';
import { type Acl, OPEN_ACL } from '../../../systems/zookeeper/history/requests.js';
import { append, memoized } from '../../collections.js';
import { conditionsOf } from '../../run/conditions.js';
import { isTreeWrite, resultOf, stepsOf, type TreeWrite } from '../calls.js';
import { connectionsOf } from '../connections.js';
import { entriesOf } from '../replicas.js';
import { hiddenPathsOf, settledOf } from '../settled.js';
import { digestAlgorithmOf, grants, type Permission, storedAcl } from './access.js';
import type { TreeNode } from './nodes.js';
import type { Tree } from './tree.js';

const algorithmOf = memoized((history: History) => digestAlgorithmOf(conditionsOf(history).login));

/** By path: the setAcl requests that were not refused. */
const aclChangesOf = memoized(({ calls }: History) => {
  const changes = new Map<string, (TreeWrite & { f: 'setAcl' })[]>();
  for (const call of calls) if (call.f === 'setAcl' && call.type !== 'fail') append(changes, call.value.path, call);
  return changes;
});

/**
 * The changes of a znode's ACL that the replay has not passed, and that the witness may yet have seen. An ACL leaves no
 * zxid in the Stat, so a witness with no zxid of its own can be ahead of the cursor by these.
 */
export function aclChangesAhead({ history, cursor, timeline }: Tree, path: string): (TreeWrite & { f: 'setAcl' })[] {
  const { witness, at } = cursor;
  if (witness.f !== 'replica' && timeline.isDated(witness)) return [];
  const end = witness.f === 'replica' ? witness.index : witness.completed;
  const changes = aclChangesOf(history).get(path) ?? [];
  return changes.filter(
    (change) => change.invoked < end && timeline.isDated(change) && timeline.at(change) > Math.min(at, cursor.from),
  );
}

/** By path: every ACL that a create or a setAcl may have given it. */
const aclsSentOf = memoized(({ calls }: History) => {
  const acls = new Map<string, (Acl[] | undefined)[]>();
  for (const call of calls) {
    if (call.type === 'fail' || !isTreeWrite(call)) continue;
    for (const [at, step] of stepsOf(call).entries()) {
      if (step.f === 'create' || step.f === 'setAcl')
        append(acls, resultOf(call, at).created ?? step.path, storedAcl(step.acl));
    }
  }
  return acls;
});

/** Those that were sent, and the one that the znode had at the last quiet point. */
function aclsOf(history: History, path: string): (Acl[] | undefined)[] {
  const sent = aclsSentOf(history).get(path);
  const reading = settledOf(history)?.reading;
  const entry = reading && entriesOf(reading).get(path);
  if (!entry) return sent && !(reading && hiddenPathsOf(reading)(path)) ? sent : [undefined];
  const acl = 'error' in entry ? entry.outline?.acl : (entry.acl ?? OPEN_ACL);
  // A reader that may not administer the znode is not shown the hashes of passwords.
  return [acl?.some(({ id }) => id.endsWith(':x')) ? undefined : acl, ...(sent ?? [])];
}

/** The ACLs that the znode may have for the witness. Undefined stands for one that cannot be known. */
export function possibleAcls(tree: Tree, node: TreeNode): (Acl[] | undefined)[] {
  const { life, path } = node;
  const { at, witness } = tree.cursor;
  // A reply with no zxid may be from any later state too.
  const latest = witness.f === 'replica' ? at : Math.max(at, tree.timeline.atMost(witness));
  const isCertain = life?.acl && !tree.loose.has('setAcl', path, latest) && aclChangesAhead(tree, path).length === 0;
  return isCertain ? [life.acl] : aclsOf(tree.history, path);
}

/** Tests a request that was let through, or refused with NoAuth, against the ACL of the znode that decides it. */
export function expectAccess(
  tree: Tree,
  node: TreeNode,
  permission: Permission,
  wasGranted: boolean,
  call = tree.cursor.witness,
): void {
  const { life, path } = node;
  if (wasGranted && life?.acl === OPEN_ACL) return;
  const { cursor, history } = tree;
  if (!conditionsOf(history).has('acls')) return;
  const { invoked, completed } = call.f === 'replica' ? { invoked: 0, completed: 0 } : call;
  const logins = call.f === 'replica' ? [] : (connectionsOf(history).get(call.process)?.logins ?? []);
  const requester = { invoked, completed, logins, digestAlgorithm: algorithmOf(history) };
  const fits = (acl: Acl[] | undefined): boolean | undefined => (acl ? grants(acl, permission, requester) : undefined);
  if (fits(life?.acl) === wasGranted) return;
  cursor.isExact = false;
  // A reply with no Stat and no zxid may also be from before the cursor, where another znode may have stood.
  const isDated = call.f === 'replica' || tree.timeline.isDated(call);
  const acls = isDated ? possibleAcls(tree, node) : aclsOf(history, path);
  if (acls.some((acl) => fits(acl) !== !wasGranted)) return;
  const outcome = wasGranted ? 'was let through' : 'was refused with NoAuth';
  tree.refute(node, 'acl-violation', {
    outcome,
    grant: wasGranted ? 'denied' : 'gave',
    permission,
    by: life?.aclSetBy,
  });
}
