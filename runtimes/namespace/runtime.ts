import { join } from 'node:path';
import type { RunningNode, Runtime } from '../../harness/runtime.js';
import { Guard } from '../guard.js';
import { type Host, type RuntimeOptions, runtimeOn } from '../host.js';
import { logFileOf, nodeFolder } from '../node-folder.js';
import { startProcess } from '../process-node.js';
import { shimEnvironment } from '../shim/shim.js';
import { BridgeNet, PORTS } from './bridge-net.js';
import { Hosts } from './hosts.js';

function portsAt(host: string): RunningNode['dial'] {
  const { client, quorum, election } = PORTS;
  return { client: { host, port: client }, quorum: { host, port: quorum }, election: { host, port: election } };
}

async function namespaceHost({ folder: nodesFolder, clock }: RuntimeOptions): Promise<Host> {
  const hosts = await Hosts.open(join(nodesFolder, '.net'));
  const guard = new Guard();
  return {
    openNet: (options) => new BridgeNet(options, hosts),
    dial: (address) => hosts.hub.dial(address),
    isolates: true,
    place: async (node) => ({ folder: nodeFolder(nodesFolder, node), listen: portsAt('0.0.0.0') }),
    async start(node, given, library) {
      const folder = nodeFolder(nodesFolder, node);
      const shim = library && shimEnvironment({ node: folder, library }, { ...process.env, ...given.env });
      const [command, ...args] = [...hosts.entry(folder, node), given.command, ...given.args] as [string, ...string[]];
      const launch = { command, args, env: { ...given.env, ...shim } };
      const life = await startProcess(launch, { folder, logFile: logFileOf(folder), clock, guard });
      return { ...life, dial: portsAt(hosts.addressOf(node)) };
    },
    async close() {
      await guard.close();
      await hosts.close();
    },
  };
}

/** Each node is a process with a network namespace, an address and a host name of its own. It needs no root. */
export function openNamespaceRuntime(options: RuntimeOptions): Promise<Runtime> {
  return runtimeOn(() => namespaceHost(options), options);
}
