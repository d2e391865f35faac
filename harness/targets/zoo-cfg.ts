import type { NodeId } from '../../history/ids.js';
import { InputError } from '../../history/input-error.js';
import type { Address } from '../env.js';
import type { NodeLayout, Peer, Settings } from '../target.js';

const RESERVED: [keys: RegExp, reason: string][] = [
  [/^(dataDir|dataLogDir|dynamicConfigFile|oraclePath)$/, "each node's files stay in the run's folder"],
  [
    /^(clientPort|clientPortAddress|server\..*|peerType|quorumListenOnAllIPs|multiAddress\..*|reconfigEnabled|electionAlg)$/,
    'zooquake chooses the members and their addresses, so that every link passes through its proxy',
  ],
  [/^(secureClientPort.*|observerMasterPort|admin\..*|metricsProvider\..*)$/, 'it could open another listener'],
  [/^(sslQuorum|portUnification|client\.portUnification)$/, 'the proxy must be able to read the links'],
];

/** Why a key of zoo.cfg is not the user's to set, if it is not. */
export function whyReserved(key: string): string | undefined {
  return RESERVED.find(([keys]) => keys.test(key.trim()))?.[1];
}

export function checkSettings(settings: Settings): void {
  for (const key of Object.keys(settings)) {
    const reason = whyReserved(key);
    if (reason) throw new InputError(`The setting ${key} cannot be changed: ${reason}.`, 'Leave it out.');
  }
}

/** Java reads a properties file as Latin-1, and gives a meaning to some punctuation. */
function escaped(text: string, special: RegExp): string {
  return text.replace(special, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** The value of a `server.N` key. */
export function serverEntry(
  { id, quorum, election, client }: Peer & { client?: Address },
  observers: readonly NodeId[],
): string {
  const kind = observers.includes(id) ? ':observer' : '';
  return `${quorum.host}:${quorum.port}:${election.port}${kind}${client ? `;${client.host}:${client.port}` : ''}`;
}

/** A node's zoo.cfg: the target's defaults, the run's settings over them, and the node's place in its ensemble. */
export function zooCfg(
  { id, folder, listen, peers, observers = [], settings }: NodeLayout,
  defaults: Settings = {},
  fixed: Settings = {},
): string {
  checkSettings(settings);
  // A list names the clients' addresses of all members, or of none.
  const self = { id, ...listen, client: peers.some((peer) => 'client' in peer) ? listen.client : undefined };
  const members = peers.length === 0 ? [] : [self, ...peers].sort((a, b) => a.id - b.id);
  const all: Settings = {
    ...defaults,
    ...settings,
    ...fixed,
    dataDir: `${folder}/data`,
    clientPortAddress: listen.client.host,
    clientPort: String(listen.client.port),
  };
  if (observers.includes(id)) all.peerType = 'observer';
  for (const member of members) all[`server.${member.id}`] = serverEntry(member, observers);
  return Object.entries(all)
    .map(([key, value]) => `${escaped(key, /[^\w.-]/g)}=${escaped(value, /[^ -[\]-~]/g)}\n`)
    .join('');
}
