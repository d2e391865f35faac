import { WireClient } from '../../tests/server/support/wire-client.js';

export const VALUE = Buffer.alloc(100, 'v');
export const range = (count) => Array.from({ length: count }, (_, index) => index);

const SESSIONS = 30;
const OPERATIONS = {
  reads: (path) => ['getData', { path, watch: false }],
  writes: (path) => ['setData', { path, data: VALUE, version: -1 }],
};

/** `sessions` each keep `depth` requests in flight. */
export const LOADS = Object.keys(OPERATIONS).flatMap((kind) => [
  { name: `${kind}/s, one at a time`, kind, sessions: 1, depth: 1 },
  { name: `${kind}/s, ${SESSIONS} sessions`, kind, sessions: SESSIONS, depth: 1 },
  { name: `${kind}/s, ${SESSIONS} sessions x 32 deep`, kind, sessions: SESSIONS, depth: 32 },
]);

/** Spread over the nodes, each with a path of its own. The first is on a follower, if there is one. */
export async function openClients({ nodes }) {
  const roles = await Promise.all(nodes.map((node) => node.role()));
  const first = Math.max(roles.indexOf('follower'), 0);
  const open = async (index) => {
    const client = await WireClient.connect(nodes[(first + index) % nodes.length].port, { timeoutMs: 600_000 });
    await client.create(`/n${index}`, VALUE);
    return client;
  };
  return Promise.all(range(SESSIONS).map(open));
}

/** Successful requests a second. */
export async function rateOf(clients, { kind, sessions, depth }, ms) {
  const start = performance.now();
  let count = 0;
  const work = async (session) => {
    const [op, request] = OPERATIONS[kind](`/n${session}`);
    for (; performance.now() - start < ms; count++) await clients[session].must(op, request);
  };
  await Promise.all(range(sessions * depth).map((worker) => work(worker % sessions)));
  return (1000 * count) / (performance.now() - start);
}
