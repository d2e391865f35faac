import { createHash, getHashes } from 'node:crypto';
import type { Login } from '../../../systems/zookeeper/history/notes.js';
import type { Call } from '../../../systems/zookeeper/history/requests.js';
import { type Acl, OPEN_ACL } from '../../../systems/zookeeper/history/requests.js';

const PERMISSIONS = { read: 1, write: 2, create: 4, delete: 8, admin: 16 } as const;
export type Permission = keyof typeof PERMISSIONS;

/** The ACL that a server stores when it is sent this one. Undefined if it fills in identities of its own. */
export function storedAcl(sent: Acl[] = OPEN_ACL): Acl[] | undefined {
  return sent.some(({ scheme }) => scheme === 'auth') ? undefined : sent;
}

export function isWorldReadable(acl: Acl[] = OPEN_ACL): boolean {
  return acl.some(({ scheme, perms }) => scheme === 'world' && perms & PERMISSIONS.read);
}

/** Servers drop repeated entries, and hide the hashes of passwords from those who may not administer the znode. */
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

/** The hash with which a server makes digests, from a login whose id it showed. Undefined if we have no such hash. */
export function digestAlgorithmOf(login: Login | undefined): string | undefined {
  if (!login) return 'sha1';
  const gives = (algorithm: string): boolean => {
    try {
      return digestOf(login.credentials, algorithm) === login.id;
    } catch {
      // Node lists hashes that its OpenSSL has switched off.
      return false;
    }
  };
  return ['sha1', ...getHashes()].find(gives);
}

/** Who makes a request. A reading of a replica has no logins. */
interface Requester {
  invoked: number;
  completed: number;
  logins: Call<'addAuth'>[];
  digestAlgorithm: string | undefined;
}

/** Whether the ACL grants a request. Undefined if the history cannot tell. */
export function grants(acl: Acl[], permission: Permission, requester: Requester): boolean | undefined {
  const verdicts = acl.filter(({ perms }) => perms & PERMISSIONS[permission]).map((entry) => isHeld(entry, requester));
  if (verdicts.includes(true)) return true;
  return verdicts.includes(undefined) ? undefined : false;
}

function isHeld({ scheme, id }: Acl, { invoked, completed, logins, digestAlgorithm }: Requester): boolean | undefined {
  if (scheme === 'world') return true;
  if (scheme !== 'digest') return undefined;
  // A login is not queued behind earlier requests, so it may overtake them.
  const inTime = logins.filter((login) => login.invoked < completed && login.value.scheme === 'digest');
  const ofUser = inTime.filter(({ value }) => userOf(value.credentials) === userOf(id));
  if (digestAlgorithm === undefined) return ofUser.length > 0 ? undefined : false;
  const login = ofUser.find(({ value }) => digestOf(value.credentials, digestAlgorithm) === id);
  if (!login) return false;
  return login.type === 'ok' && login.invoked < invoked ? true : undefined;
}

function userOf(identity: string): string {
  return identity.split(':', 1)[0] as string;
}

function digestOf(credentials: string, algorithm: string): string {
  return `${userOf(credentials)}:${createHash(algorithm).update(credentials).digest('base64')}`;
}
