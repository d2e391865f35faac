import type { Call } from '../../../history/history.js';
import { OPEN_ACL } from '../../../history/requests.js';
import { connectionsOf } from '../connections.js';
import { grants, type Permission } from './access.js';
import type { TreeNode } from './nodes.js';
import type { Tree } from './tree.js';

/** Tests a call that was let through, or refused with NoAuth, against the ACL of the node that decides it. */
export function expectAccess(
  tree: Tree,
  call: Call,
  node: TreeNode,
  permission: Permission,
  wasGranted: boolean,
): void {
  const { life, path } = node;
  if (wasGranted && life?.acl === OPEN_ACL) return;
  const { cursor, loose, history, timeline } = tree;
  const logins = connectionsOf(history).get(call.process)?.logins ?? [];
  // An ACL leaves no zxid in the Stat, so a reply with none of its own cannot be matched to one.
  const isGranted = life?.acl && timeline.isDated(call) ? grants(life.acl, permission, call, logins) : undefined;
  if (isGranted === wasGranted) return;
  cursor.isExact = false;
  if (isGranted === undefined || loose.has('setAcl', path, cursor.at)) return;
  const outcome = wasGranted ? 'was let through' : 'was refused with NoAuth';
  const what = `${outcome}, although the ACL of ${path} ${wasGranted ? 'denied' : 'gave'} it the right to ${permission}`;
  tree.refute(node, 'acl-violation', what, life?.aclSetBy);
}
