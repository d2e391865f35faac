import type { Outline, ReplicaEntry } from './notes.js';
import type { Stat } from './requests.js';

export function isSameStat(a: Stat, b: Stat): boolean {
  return (
    a.version === b.version &&
    a.cversion === b.cversion &&
    a.aversion === b.aversion &&
    a.numChildren === b.numChildren &&
    a.dataLength === b.dataLength &&
    a.ctime === b.ctime &&
    a.mtime === b.mtime &&
    a.czxid === b.czxid &&
    a.mzxid === b.mzxid &&
    a.pzxid === b.pzxid &&
    a.ephemeralOwner === b.ephemeralOwner
  );
}

export function isSameEntry(a: ReplicaEntry, b: ReplicaEntry): boolean {
  if (a.path !== b.path) return false;
  if ('error' in a || 'error' in b) {
    return (
      'error' in a && 'error' in b && a.error === b.error && JSON.stringify(a.outline) === JSON.stringify(b.outline)
    );
  }
  const isSameAcl = a.acl === b.acl || JSON.stringify(a.acl) === JSON.stringify(b.acl);
  return a.data === b.data && isSameStat(a.stat, b.stat) && isSameAcl;
}

/** Both are sorted by path. */
export function isSameTree(entries: ReplicaEntry[], others: ReplicaEntry[]): boolean {
  if (entries === others) return true;
  return (
    entries.length === others.length && entries.every((entry, at) => isSameEntry(entry, others[at] as ReplicaEntry))
  );
}

/** How two replicas differ at one path. `one` and `other` each go before the name of a replica. */
export interface Contrast {
  /** `existence`, `data`, `acl`, or a field of the Stat. */
  cause: string;
  one: string;
  other: string;
}

/** What one replica gave for a path; undefined if it lacks the znode. */
type Seen = ({ data: string } & Outline) | { error: string; outline?: Outline } | undefined;

/** Without `quote`, the data itself is not told, since it may be somebody's production data. */
export function contrastOf(a: Seen, b: Seen, quote?: (data: string) => string): Contrast | undefined {
  if (!a || !b || 'error' in a || 'error' in b) {
    const tell = (seen: Seen): string => (!seen ? 'was missing' : 'error' in seen ? `gave ${seen.error}` : 'existed');
    if (tell(a) !== tell(b)) return { cause: 'existence', one: tell(a), other: tell(b) };
    const [ofA, ofB] = [a, b].map((seen) => (seen && 'error' in seen ? seen.outline : undefined));
    return ofA && ofB && contrastInOutline(ofA, ofB);
  }
  if (a.data === b.data) return contrastInOutline(a, b);
  if (quote) return { cause: 'data', one: `held ${quote(a.data)}`, other: quote(b.data) };
  return contrastInOutline(a, b) ?? { cause: 'data', one: 'held some data', other: 'other data with the same Stat' };
}

function contrastInOutline(a: Outline, b: Outline): Contrast | undefined {
  const field = (Object.keys(a.stat) as (keyof Stat)[]).find((name) => a.stat[name] !== b.stat[name]);
  if (field) return { cause: field, one: `had ${field} ${a.stat[field]}`, other: `${b.stat[field]}` };
  const [one, other] = [JSON.stringify(a.acl), JSON.stringify(b.acl)];
  return one === other ? undefined : { cause: 'acl', one: `had the ACL ${one}`, other };
}
