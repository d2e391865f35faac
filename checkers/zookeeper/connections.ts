import type { NoteEvent } from '../../history/event.js';
import { type History, notesOf } from '../../history/history.js';
import type { Id, NodeId } from '../../history/ids.js';
import type { Call } from '../../systems/zookeeper/history/requests.js';
import { memoized } from '../collections.js';

export interface Connection {
  node: NodeId;
  /** The session that it held or asked to resume. Undefined if a new session was never granted. */
  session: Id | undefined;
  handshake: Call<'connect'> | undefined;
  /** In order of sending, from the handshake on. */
  calls: Call[];
  logins: Call<'addAuth'>[];
  disconnect: NoteEvent<'disconnect'> | undefined;
}

/** Each connection of a history, by its process number. */
export const connectionsOf = memoized((history: History): Map<number, Connection> => {
  const connections = new Map<number, Connection>();
  for (const call of history.calls) {
    let connection = connections.get(call.process);
    if (!connection) {
      const handshake = call.f === 'connect' ? call : undefined;
      const session = handshake?.value.resume ?? (handshake?.type === 'ok' ? handshake.value.session : call.session);
      connection = { node: call.node, session, handshake, calls: [], logins: [], disconnect: undefined };
      connections.set(call.process, connection);
    }
    connection.calls.push(call);
    if (call.f === 'addAuth') connection.logins.push(call);
  }
  for (const note of notesOf(history, 'disconnect')) {
    const connection = connections.get(note.value.process);
    if (connection) connection.disconnect ??= note;
  }
  return connections;
});
