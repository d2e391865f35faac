import { createHash } from 'node:crypto';
import type { Call } from '../../../history/history.js';
import { type Acl, OPEN_ACL } from '../../../history/requests.js';

export const PERMISSIONS = { read: 1, write: 2, create: 4, delete: 8, admin: 16 } as const;
export type Permission = keyof typeof PERMISSIONS;

/** The ACL that a server stores when it is sent this one. Undefined if it fills in identities of its own. */
export function storedAcl(sent: Acl[] = OPEN_ACL): Acl[] | undefined {
  return sent.some(({ scheme }) => scheme === 'auth') ? undefined : sent;
}

export function isWorldReadable(acl: Acl[] = OPEN_ACL): boolean {
  return acl.some(({ scheme, perms }) => scheme === 'world' && perms & PERMISSIONS.read);
}

/** Servers drop repeated entries, and hide the hashes of passwords from those who may not administer the node. */
export function isSameAcl(stored: Acl[], returned: Acl[]): boolean {
  if (stored === returned) return true;
  const matches = (ours: Acl, theirs: Acl): boolean =>
    ours.perms === theirs.perms &&
    ours.scheme === theirs.scheme &&
    (ours.id === theirs.id || theirs.id === `${userOf(ours.id)}:x`);
  return (
    stored.every((ours) => returned.some((theirs) => matches(ours, theirs))) &&
    returned.every((theirs) => stored.some((ours) => matches(ours, theirs)))
  );
}

/** Whether the ACL grants a call, given its connection's logins. Undefined if the history cannot tell. */
export function grants(acl: Acl[], permission: Permission, call: Call, logins: Call<'addAuth'>[]): boolean | undefined {
  const verdicts = acl
    .filter(({ perms }) => perms & PERMISSIONS[permission])
    .map((entry) => isHeld(entry, call, logins));
  if (verdicts.includes(true)) return true;
  return verdicts.includes(undefined) ? undefined : false;
}

function isHeld({ scheme, id }: Acl, call: Call, logins: Call<'addAuth'>[]): boolean | undefined {
  if (scheme === 'world') return true;
  if (scheme !== 'digest') return undefined;
  // A login is not queued behind earlier requests, so it may overtake them.
  const inTime = logins.filter(({ invoked, value }) => invoked < call.completed && value.scheme === 'digest');
  const ofUser = inTime.filter(({ value }) => userOf(value.credentials) === userOf(id));
  const login = ofUser.find(({ value }) => digestOf(value.credentials) === id);
  if (login) return login.type === 'ok' && login.invoked < call.invoked ? true : undefined;
  // A hash of another length comes from a server that is set to another algorithm.
  return ofUser.some(({ value }) => digestOf(value.credentials).length !== id.length) ? undefined : false;
}

function userOf(identity: string): string {
  return identity.split(':', 1)[0] as string;
}

function digestOf(credentials: string): string {
  return `${userOf(credentials)}:${createHash('sha1').update(credentials).digest('base64')}`;
}
