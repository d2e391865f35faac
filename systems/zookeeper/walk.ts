import type { Id } from '../../history/ids.js';
import type { Client } from './client/client.js';
import { breaksOff } from './client/outcomes.js';
import { compareZxids } from './history/ids.js';
import type { ReplicaEntry } from './history/notes.js';
import { childOf } from './history/paths.js';
import { type Acl, OPEN_ACL } from './history/requests.js';

export interface Walk {
  /** Sorted by path. */
  entries: ReplicaEntry[];
  /** The highest zxid in the replies' headers. */
  upTo?: Id;
}

const ZNODES_IN_FLIGHT = 100;
const UNRECORDED = { unrecorded: true };

const isOpen = (acl: Acl[]): boolean =>
  acl.length === 1 &&
  OPEN_ACL.every(({ perms, scheme, id }) => acl[0]?.perms === perms && acl[0].scheme === scheme && acl[0].id === id);

/** Has `read` look at each znode under `roots`, so many at a time. It gives the names of the children to go on to. */
export async function walkTree(
  roots: readonly string[],
  inFlight: number,
  read: (path: string) => Promise<string[]>,
): Promise<void> {
  const unread = [...roots];
  const visit = async (path: string): Promise<void> => {
    for (const name of await read(path)) unread.push(childOf(path, name));
  };
  while (unread.length > 0) await Promise.all(unread.splice(-inFlight).map(visit));
}

/** Reads the trees at `roots` through one connection, which is not atomic. Gives undefined if the connection is lost. */
export async function walk(client: Client, roots: readonly string[] = ['/']): Promise<Walk | undefined> {
  const result: Walk = { entries: [] };
  await walkTree(roots, ZNODES_IN_FLIGHT, async (path) => {
    if (client.node === undefined) return [];
    const [content, access, listing] = await Promise.all([
      client.send('getData', { path }, UNRECORDED),
      client.send('getAcl', { path }, UNRECORDED),
      client.send('getChildren', { path }, UNRECORDED),
    ]);
    if ([content, access, listing].some(breaksOff)) client.abandon();
    const { zxid } = listing;
    if (zxid && (!result.upTo || compareZxids(zxid, result.upTo) > 0)) result.upTo = zxid;

    if (content.type !== 'ok' && content.error === 'NoAuth' && access.type === 'ok') {
      result.entries.push({ path, error: content.error, outline: { stat: access.value.stat, acl: access.value.acl } });
    } else if (content.type !== 'ok') result.entries.push({ path, error: content.error });
    else if (access.type !== 'ok') result.entries.push({ path, error: access.error });
    else if (listing.type !== 'ok') result.entries.push({ path, error: listing.error });
    else {
      const { acl } = access.value;
      const { data, stat } = content.value;
      result.entries.push({ path, data, stat, acl: isOpen(acl) ? undefined : acl });
    }
    return listing.type === 'ok' ? listing.value.children : [];
  });
  if (client.node === undefined) return undefined;
  result.entries.sort((a, b) => (a.path < b.path ? -1 : 1));
  return result;
}
