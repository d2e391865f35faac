import type { Address } from '../../../harness/env.js';
import type { Launch, NodeLayout, Peer, Settings } from '../../../harness/target.js';
import type { NodeId } from '../../../history/ids.js';
import { checkSettings } from './setting-rules.js';

/** What ZooKeeper, and our own server after it, call the files in `dataDir`. */
export const FILE_PREFIXES: Launch['filePrefixes'] = {
  log: ['log.'],
  snapshot: ['snapshot.'],
  epoch: ['currentEpoch', 'acceptedEpoch'],
};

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
  { id, folder, listen, advertised, peers, observers = [], settings }: NodeLayout,
  defaults: Settings = {},
  fixed: Settings = {},
): string {
  checkSettings(settings);
  // A list names the clients' addresses of all members, or of none.
  const self = {
    id,
    ...listen,
    ...advertised,
    client: peers.some((peer) => 'client' in peer) ? { client: listen.client, ...advertised }.client : undefined,
  };
  const isStandalone = peers.length === 0 && settings.standaloneEnabled?.toLowerCase() !== 'false';
  const members = isStandalone ? [] : [self, ...peers].sort((a, b) => a.id - b.id);
  // A node has one port for clients, so it is the secure one if there is to be such a one.
  const clientKey = settings.secureClientPort ? 'secureClientPort' : 'clientPort';
  const all: Settings = {
    ...defaults,
    ...settings,
    ...fixed,
    dataDir: `${folder}/data`,
    [`${clientKey}Address`]: listen.client.host,
    [clientKey]: String(listen.client.port),
  };
  if (observers.includes(id)) all.peerType = 'observer';
  for (const member of members) all[`server.${member.id}`] = serverEntry(member, observers);
  return Object.entries(all)
    .map(([key, value]) => `${escaped(key, /[^\w.-]/g)}=${escaped(value, /[^ -[\]-~]/g)}\n`)
    .join('');
}
