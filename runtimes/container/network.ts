import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import net from 'node:net';
import { InputError } from '../../history/input-error.js';
import { type Engine, reasonOf } from './engine.js';
import type { Labels } from './labels.js';

export interface RunNetwork {
  id: string;
  /** This machine's address on it. */
  gateway: string;
}

export async function listenOnGateway(engine: Engine, gateway: string): Promise<net.Server> {
  const server = net.createServer((socket) => socket.destroy());
  try {
    await once(server.listen(0, gateway), 'listening');
    return server;
  } catch {
    throw new InputError(
      `The networks of ${engine.description} are not on this machine, so its containers cannot reach the proxy.`,
      'Use a local Linux engine that runs as root (not Docker Desktop, a remote or a rootless one), or --runtime process.',
    );
  }
}

/** A network with no way out, on which the proxy can listen. */
export async function createNetwork(engine: Engine, Labels: Labels): Promise<RunNetwork> {
  const network = await engine.docker
    .createNetwork({ Name: `zooquake-${randomUUID()}`, Driver: 'bridge', Internal: true, EnableIPv6: false, Labels })
    .catch((error: unknown) => {
      throw new InputError(
        `Docker cannot make a network: ${reasonOf(error)}`,
        'Remove unused ones (`docker network ls`).',
      );
    });
  const { Subnet = '', Gateway } = (await network.inspect()).IPAM?.Config?.[0] ?? {};
  // Some engines leave out a gateway that is the subnet's first address.
  const gateway = Gateway ?? Subnet.replace(/(\d+)\/\d+$/, (_, last) => String(Number(last) + 1));
  if (!net.isIPv4(gateway)) {
    throw new InputError(`${engine.description} gave its network no IPv4 gateway.`, 'Use --runtime process.');
  }
  (await listenOnGateway(engine, gateway)).close();
  return { id: network.id, gateway };
}
