import type { History } from '../../../history/history.js';
import type { Call } from '../../../systems/zookeeper/history/requests.js';
import { isBarrier } from '../calls.js';
import { sessionsOf } from '../session-lives.js';
import { timelineOf } from '../timeline.js';

/**
 * The write after which an unanswered one can no longer commit: its session's first on another server, since the leader
 * refuses what comes through a server that the session has left. There is none if the session may have gone back.
 */
export function fenceOf(history: History, write: Call): Call | undefined {
  const session = write.session === undefined ? undefined : sessionsOf(history).get(write.session);
  if (!session || session.isShared) return undefined;
  const place = session.connections.findIndex(({ calls }) => calls[0]?.process === write.process);
  const mayGoBack = session.connections.some(
    ({ node, handshake }, at) => node === write.node && (at > place || (at < place && handshake?.type === 'info')),
  );
  if (mayGoBack) return undefined;
  const later = session.connections.slice(place + 1).flatMap(({ calls }) => calls);
  return later.find((call) => isBarrier(call) && timelineOf(history).isDated(call));
}
