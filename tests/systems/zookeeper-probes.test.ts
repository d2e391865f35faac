import { expect, it, onTestFinished } from 'vitest';
import { realEnv } from '../../runtimes/real-env.js';
import { startServer } from '../../server/start-server.js';
import { parseConnectString } from '../../systems/zookeeper/connect/connect-string.js';
import { visit } from '../../systems/zookeeper/connect/visit.js';
import { probeCapabilities } from '../../systems/zookeeper/probes.js';
import { Credentials } from '../../systems/zookeeper/security/credentials.js';

/** Probes our own server, which has every capability. Gives the note that the run would get. */
async function probe(capability, { credentials = undefined, prepare = (_clients) => {} }) {
  const server = await startServer();
  onTestFinished(server.stop);
  const notes = [];
  await visit(realEnv(1), { ...parseConnectString(server.connectString), credentials }, (clients) => {
    prepare(clients);
    const run = { clients, capabilities: [capability], recorder: { note: (_, value) => notes.push(value) } };
    return probeCapabilities(run as never, [1], [capability]);
  });
  return notes[0];
}

it("learns the id of the clients' own login, and not that of a login from --auth-file", async () => {
  const credentials = new Credentials({}, [{ scheme: 'digest', credentials: 'alice:secret' }]);
  const { lacks, login } = await probe('digest-logins', { credentials });
  expect(lacks).toEqual([]);
  expect(login).toEqual({ credentials: 'owner:zooquake', id: 'owner:ozvzn7XUvLySxP0VM/8+iwVyzQE=' });
});

it.each([
  ['persistent-watches', 'addWatch'],
  ['acls', 'getData'],
])('probes %s again if its connection is lost before the %s', async (capability, request) => {
  let tries = 0;
  const prepare = (clients) => {
    const make = clients.make.bind(clients);
    clients.make = (...given) => {
      const client = make(...given);
      const send = client.send.bind(client);
      client.send = (f, ...rest) => {
        if (f === request && tries++ === 0) client.disconnect();
        return send(f, ...rest);
      };
      return client;
    };
  };
  expect((await probe(capability, { prepare })).lacks).toEqual([]);
  expect(tries).toBe(2);
});
