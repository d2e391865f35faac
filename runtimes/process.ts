import type { RunningNode, Runtime } from '../harness/runtime.js';
import type { NodeId } from '../history/ids.js';
import { Guard } from './guard.js';
import { type Host, type RuntimeOptions, runtimeOn } from './host.js';
import { logFileOf, nodeFolder } from './node-folder.js';
import { isFree, Ports } from './ports.js';
import { startProcess } from './process-node.js';
import { ProxyNet } from './proxy/proxy-net.js';
import { buildShim } from './shim/build.js';
import { proveBeforeStart } from './shim/proof.js';
import { shimEnvironment } from './shim/shim.js';

function processHost({ folder: nodesFolder, clock }: RuntimeOptions): Host {
  const guard = new Guard();
  const ports = new Ports();
  const places = new Map<NodeId, RunningNode['dial']>();
  return {
    openNet: (options) => new ProxyNet(options),
    isolates: false,
    async place(node) {
      const listen = await ports.assign(node);
      places.set(node, listen);
      return { folder: nodeFolder(nodesFolder, node), listen };
    },
    async start(node, given, library) {
      const dial = places.get(node);
      if (!dial) throw new Error(`Node ${node} was started before it was placed.`);
      const folder = nodeFolder(nodesFolder, node);
      const shim = library && shimEnvironment({ node: folder, library }, { ...process.env, ...given.env });
      const launch = { ...given, env: { ...given.env, ...shim } };
      if (launch.bindsEveryInterface) await proveBeforeStart(launch, folder);
      return { ...(await startProcess(launch, { folder, logFile: logFileOf(folder), clock, guard })), dial };
    },
    async takenPort(node) {
      for (const { port } of Object.values(places.get(node) ?? {})) if (!(await isFree(port))) return port;
      return undefined;
    },
    async close() {
      await guard.close();
      ports.release();
    },
  };
}

/** Each node is a process of this machine, on loopback. */
export function openProcessRuntime(options: RuntimeOptions): Promise<Runtime> {
  return runtimeOn(async () => processHost(options), options);
}

/** Builds the shim and sees it load. Gives its folder. */
export async function checkShim(): Promise<string> {
  const library = await buildShim();
  await proveBeforeStart(
    { command: process.execPath, env: shimEnvironment({ node: '', library }, process.env) },
    library,
  );
  return library;
}
