import type { Id, NodeId } from '../../../history/ids.js';
import type { Client } from '../client/client.js';
import { compareZxids } from '../history/ids.js';

export interface Reachable {
  node: NodeId;
  address: string;
  /** It has a session on that node. `mismatchAmong` closes that and opens another. */
  client: Client;
}

/** The first byte of a session's id is its server's number. Up to 3.4.5 that can be 0xff, and then the rest is a seed. */
function serverOf({ client }: Reachable): string | undefined {
  const id = client.session?.id.slice(2) ?? '';
  // A server that counts its ids from zero may share the counter with the others.
  return id.length < 10 ? undefined : id.padStart(16, '0').slice(0, /^ff.{14}$/.test(id) ? 12 : 2);
}

const LOOKS = 3;

type Reconnect = (server: Reachable) => Promise<unknown>;

/** Says why comparing these servers would show nothing, if it would. It opens sessions, and changes no znode. */
export async function mismatchAmong(servers: readonly Reachable[], reconnect: Reconnect): Promise<string | undefined> {
  const earlier = servers.map(serverOf);
  const strangers = await strangersAmong(servers, reconnect);
  if (strangers) return strangers;
  // Each has a new session by now, so that ids which are merely random do not agree twice.
  const marks = servers.map((server, at) => serverOf(server) === earlier[at] && earlier[at]);
  const twin = marks.findIndex((mark, at) => mark && marks.indexOf(mark) < at);
  if (twin < 0) return undefined;
  return `${servers[marks.indexOf(marks[twin])]?.address} and ${servers[twin]?.address} are one server under two names.`;
}

async function zxidAfterSync({ client }: Reachable): Promise<Id | undefined> {
  void client.send('sync', { path: '/' });
  return (await client.send('exists', { path: '/' })).zxid;
}

/** Names two servers if a write on one never shows in the other's zxid. The writes are the close and opening of a session. */
async function strangersAmong(servers: readonly Reachable[], reconnect: Reconnect): Promise<string | undefined> {
  for (const writer of servers.length > 1 ? servers : []) {
    let behind = servers.filter((server) => server !== writer);
    // A sync does not ask the quorum, so one look may be stale.
    for (let look = 0; look < LOOKS && behind.length > 0; look++) {
      await writer.client.close();
      await reconnect(writer);
      const written = await zxidAfterSync(writer);
      const seen = await Promise.all(behind.map(zxidAfterSync));
      behind = behind.filter((_, at) => written && seen[at] && compareZxids(seen[at], written) < 0);
    }
    if (behind[0])
      return `${writer.address} and ${behind[0].address} are not of one ensemble: the transactions of one do not reach the other.`;
  }
  return undefined;
}
