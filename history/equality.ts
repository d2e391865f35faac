import type { ReplicaEntry } from './notes.js';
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
