import type { Checker } from '../../history/history.js';
import { isDue } from '../../history/history.js';
import type { Anomaly } from '../../history/result.js';
import { childOf } from '../../systems/zookeeper/history/paths.js';
import type { Call } from '../../systems/zookeeper/history/requests.js';
import { runningTotals } from '../collections.js';
import { eventsOf } from './calls.js';
import { type Connection, connectionsOf } from './connections.js';
import { finding } from './sentences.js';

type Query = Call<'getChildNames' | 'getAllChildrenNumber' | 'getEphemerals'>;
type Listing = Call<'getChildren'>;

export const isQuery = (call: Call): call is Query =>
  call.f === 'getChildNames' || call.f === 'getAllChildrenNumber' || call.f === 'getEphemerals';

const errorOf = (call: Call): string | undefined => (call.type === 'ok' ? undefined : call.error);
const isAboutTree = (call: Call): boolean => [undefined, 'NoNode', 'NoAuth'].includes(errorOf(call));

const totalsOf = runningTotals();

/**
 * Compares the reads whose replies have no Stat with the getChildren replies that their connection got just before, at the
 * same zxid. The replay checks those against the writes.
 */
export const queryChecker: Checker = {
  name: 'queries',
  reads: 'parts',
  check(history) {
    const anomalies: Anomaly[] = [];
    let queries = 0;
    for (const connection of connectionsOf(history).values()) {
      if (!connection.calls.some(isQuery)) continue;
      let zxid: Call['zxid'];
      const listings = new Map<string, Listing>();
      for (const call of connection.calls) {
        if (call.zxid !== zxid) listings.clear();
        zxid = call.zxid;
        if (zxid === undefined || !isAboutTree(call)) continue;
        if (call.f === 'getChildren') listings.set(call.value.path, call);
        if (!isQuery(call) || listings.size === 0) continue;
        if (isDue(history, call.completed)) queries++;
        const other = contradictionOf(call, listings, connection);
        if (other) anomalies.push(finding('wrong-reply/query', { call, other }, eventsOf(other, call)));
      }
    }
    return { anomalies, figures: totalsOf(history, { queries }) };
  },
};

function contradictionOf(query: Query, listings: Map<string, Listing>, connection: Connection): Listing | undefined {
  if (query.f === 'getEphemerals') {
    if (query.type !== 'ok') return undefined;
    const { prefix, paths } = query.value;
    return [...listings.values()].find((listing) => {
      const { path } = listing.value;
      const isOwn = listing.type === 'ok' && listing.value.stat.ephemeralOwner === connection.session;
      return errorOf(listing) !== 'NoAuth' && paths.includes(path) !== (isOwn && path.startsWith(prefix));
    });
  }
  const listing = listings.get(query.value.path);
  if (!listing) return undefined;
  if (query.type !== 'ok' || listing.type !== 'ok') {
    // A login may overtake one of the two, and so change whether it is let through.
    const isExcused = connection.logins.length > 0 && ![errorOf(query), errorOf(listing)].includes('NoNode');
    return errorOf(query) === errorOf(listing) || isExcused ? undefined : listing;
  }
  const agrees =
    query.f === 'getChildNames'
      ? query.value.children.join('/') === listing.value.children.join('/')
      : Number.isNaN(descendantsOf(query.value.path, listings)) ||
        descendantsOf(query.value.path, listings) === query.value.count;
  return agrees ? undefined : listing;
}

/** How many descendants a znode has: NaN unless it and each of them were listed. */
function descendantsOf(path: string, listings: Map<string, Listing>): number {
  const listing = listings.get(path);
  if (listing?.type !== 'ok') return Number.NaN;
  return listing.value.children.reduce((sum, name) => sum + 1 + descendantsOf(childOf(path, name), listings), 0);
}
