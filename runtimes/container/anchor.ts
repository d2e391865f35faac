import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError } from '../../history/input-error.js';
import type { Engine, Image } from './engine.js';
import type { Labels } from './labels.js';
import { listenOnGateway, type RunNetwork } from './network.js';

const DIAL_MS = 5000;

/** It dials the harness if it has the means, and then lives for as long as its input is open. */
const SCRIPT = `
if command -v bash >/dev/null; then bash -c ': >"/dev/tcp/$0/$1"' "$1" "$2" || echo refused &
else echo unchecked; fi
read -r never`;

export interface Anchor {
  id: string;
  host: string;
}

/**
 * An idle container whose network and process namespaces the nodes' containers join. So a node keeps its address, the
 * port of a dead node refuses at once, and no server is a process 1, which would ignore signals. And the anchor ends
 * when the harness does, however that happens, and takes the nodes with it.
 */
export async function startAnchor(engine: Engine, image: Image, network: RunNetwork, Labels: Labels): Promise<Anchor> {
  const server = await listenOnGateway(engine, network.gateway);
  try {
    const dialled = once(server, 'connection').then(() => true);
    const { port } = server.address() as AddressInfo;
    const { container, output } = await engine.start(image, ['sh', '-c', SCRIPT, 'sh', network.gateway, `${port}`], {
      Labels,
      OpenStdin: true,
      StdinOnce: true,
      AttachStdin: true,
      HostConfig: { NetworkMode: network.id },
    });
    const said = once(output, 'data').then(([text]) => String(text).includes('unchecked'));
    if (!(await Promise.race([dialled, said, sleep(DIAL_MS, false, { ref: false })]))) {
      throw new InputError(
        `Containers of ${engine.description} cannot reach the proxy at ${network.gateway}.`,
        "Let this machine's firewall accept connections from Docker's bridges, or use --runtime process.",
      );
    }
    const [address] = Object.values((await container.inspect()).NetworkSettings.Networks);
    return { id: container.id, host: address?.IPAddress as string };
  } finally {
    server.close();
  }
}
