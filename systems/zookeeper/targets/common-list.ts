// Where a leader's list of members replaces its followers' lists, they would dial around the proxy. There all nodes get
// one list, of stand-in ports that each node's shim turns into that node's own addresses.

import { createHash } from 'node:crypto';
import { type Address, LOOPBACK } from '../../../harness/env.js';
import type { Launch, NodeLayout, Settings, Target } from '../../../harness/target.js';
import type { NodeId } from '../../../history/ids.js';
import type { Port } from '../../../history/notes.js';
import { within } from './releases.js';
import { serverEntry } from './zoo-cfg.js';

const FIRST_STAND_IN_PORT = 10_000;
/** No secret: it opens nothing but a test ensemble that only this machine can reach. */
const ADMINISTRATOR = 'zooquake:reconfig';

/**
 * Up to 3.5.3 followers dial by their leader's list. In the rest of these releases, one that later leads finds another
 * address for itself in that list, and commits nothing (ZOOKEEPER-3829).
 */
export function needsCommonList(version: string): boolean {
  return within(version, '3.5.0', '3.5.9') || within(version, '3.6.0', '3.6.2');
}

function standInsOf(id: NodeId): { id: NodeId } & Record<Port, Address> {
  const address = (offset: number): Address => ({ host: LOOPBACK, port: FIRST_STAND_IN_PORT + 3 * id + offset });
  return { id, quorum: address(0), election: address(1), client: address(2) };
}

export function withCommonList(layout: NodeLayout): { layout: NodeLayout; redirects: Launch['redirects'] } {
  const { id, listen, peers, dynamic, settings } = layout;
  const redirects = [{ id, ...listen }, ...peers, ...(dynamic?.spares ?? [])].flatMap((real) =>
    (['quorum', 'election'] as const).map((use) => ({ port: standInsOf(real.id)[use].port, to: real[use] })),
  );
  // The list names a plain port for clients. Beside a secure one, that is any free port, which nobody dials.
  const isSecure = Boolean(settings.secureClientPort);
  redirects.push({ port: standInsOf(id).client.port, to: { ...listen.client, ...(isSecure && { port: 0 }) } });
  const listed = standInsOf(id);
  return {
    layout: {
      ...layout,
      advertised: listed,
      listen: isSecure ? listen : listed,
      peers: peers.map((peer) => standInsOf(peer.id)),
    },
    redirects,
  };
}

/** The keys of zoo.cfg under which ZooKeeper accepts `RECONFIG`. */
export const RECONFIG_SETTINGS: Settings = {
  reconfigEnabled: 'true',
  'DigestAuthenticationProvider.superDigest': `zooquake:${createHash('sha1').update(ADMINISTRATOR).digest('base64')}`,
};

export const RECONFIG: Target['reconfig'] = {
  identity: { scheme: 'digest', credentials: ADMINISTRATOR },
  listOf: ({ voters, observers }) =>
    [...voters, ...observers].map((id) => `server.${id}=${serverEntry(standInsOf(id), observers)}`).join(','),
};
