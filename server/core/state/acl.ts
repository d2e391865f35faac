import { PERMISSIONS } from '../../../protocol/codes.js';
import type { Acl, Identity } from '../../../protocol/records.js';
import { sha1Base64, subnetMatcher } from '../../algorithms.js';

export const OPEN_ACL: Acl[] = [{ perms: PERMISSIONS.all, scheme: 'world', id: 'anyone' }];
export const READ_ONLY_ACL: Acl[] = [{ perms: PERMISSIONS.read, scheme: 'world', id: 'anyone' }];

function isOpen(acl: Acl[]): boolean {
  const [entry] = acl;
  return acl.length === 1 && entry?.perms === PERMISSIONS.all && entry.scheme === 'world' && entry.id === 'anyone';
}

function covers(entry: Acl, identities: Identity[]): boolean {
  if (entry.scheme === 'world') return true;
  return identities.some(
    ({ scheme, id }) => scheme === entry.scheme && (scheme === 'ip' ? subnetMatcher(entry.id)?.(id) : id === entry.id),
  );
}

/** Whether the identities hold any of the permissions. */
export function permits(acl: Acl[], permissions: number, identities: Identity[]): boolean {
  return acl === OPEN_ACL || acl.some((entry) => (entry.perms & permissions) !== 0 && covers(entry, identities));
}

function isValid({ scheme, id }: Acl): boolean {
  if (scheme === 'world') return id === 'anyone';
  if (scheme === 'digest') return /^[^:]*:[^:]+:*$/.test(id);
  return scheme === 'ip' && subnetMatcher(id) !== undefined;
}

const keyOf = ({ perms, scheme, id }: Acl): string => `${perms} ${scheme.length} ${scheme}${id}`;

/** The ACL to store for one that a client asks for, where `auth` stands for the client's logins; undefined if invalid. */
export function resolveAcl(asked: Acl[], identities: Identity[]): Acl[] | undefined {
  if (isOpen(asked)) return OPEN_ACL;
  const logins = identities.filter(({ scheme }) => scheme === 'digest');
  const resolved: Acl[] = [];
  for (const entry of new Map(asked.map((entry) => [keyOf(entry), entry])).values()) {
    if (entry.scheme === 'auth' && logins.length > 0) {
      for (const { scheme, id } of logins) resolved.push({ perms: entry.perms, scheme, id });
    } else if (isValid(entry)) resolved.push(entry);
    else return undefined;
  }
  return resolved.length > 0 ? resolved : undefined;
}

/** The identity that `user:password` proves. */
export function digestIdentity(credentials: Buffer): Identity {
  const [user] = credentials.toString().split(':', 1);
  return { scheme: 'digest', id: `${user}:${sha1Base64(credentials)}` };
}

/** For readers who may not change the ACL, and so have no business with its password hashes. */
export function withoutHashes(acl: Acl[]): Acl[] {
  return acl.map((entry) => (entry.scheme === 'digest' ? { ...entry, id: entry.id.replace(/:.*/s, ':x') } : entry));
}

const MAX_SHARED_ACLS = 1000;

/** Lets znodes with equal ACLs share one list, in memory and in snapshots. */
export class AclPool {
  private readonly lists = new Map<string, Acl[]>();

  share(acl: Acl[]): Acl[] {
    if (isOpen(acl)) return OPEN_ACL;
    const key = JSON.stringify(acl.map(keyOf));
    const known = this.lists.get(key);
    if (known) return known;
    if (this.lists.size >= MAX_SHARED_ACLS) this.lists.clear();
    this.lists.set(key, acl);
    return acl;
  }
}
