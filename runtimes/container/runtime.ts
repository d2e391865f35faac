import type Dockerode from 'dockerode';
import type { RunningNode, Runtime } from '../../harness/runtime.js';
import type { NodeId } from '../../history/ids.js';
import { InputError } from '../../history/input-error.js';
import { type Host, type RuntimeOptions, runtimeOn } from '../host.js';
import { logFileOf, nodeFolder, recordLog } from '../node-folder.js';
import { ProxyNet } from '../proxy/proxy-net.js';
import { shimEnvironment } from '../shim/shim.js';
import { type Anchor, startAnchor } from './anchor.js';
import { Engine, type Image } from './engine.js';
import { type Labels, newLabels, removeAbandoned, removeLabelled } from './labels.js';
import { createNetwork, type RunNetwork } from './network.js';
import { containerLife } from './node.js';

const NODE_FOLDER = '/zooquake/node';
const SHIM_FOLDER = '/zooquake/shim';
const FIRST_PORT = 20_000;

/** The nodes share the anchor's address, so each has ports of its own. */
function addressesOf(node: NodeId, host: string): RunningNode['dial'] {
  const port = FIRST_PORT + 10 * node;
  return { client: { host, port }, quorum: { host, port: port + 1 }, election: { host, port: port + 2 } };
}

function bind(Source: string, Target: string, ReadOnly = true): Dockerode.MountSettings {
  return { Type: 'bind', Source, Target, ReadOnly };
}

function environmentOf(image: Image): Record<string, string> {
  return Object.fromEntries((image.Config.Env ?? []).map((entry) => entry.split(/=(.*)/s)));
}

/** An engine, cleared of what killed runs left, and a new network on it. `close` removes all that has the labels. */
async function openNetwork(): Promise<{ engine: Engine; network: RunNetwork; Labels: Labels; close(): Promise<void> }> {
  const engine = await Engine.connect();
  await removeAbandoned(engine.docker);
  const Labels = newLabels();
  const close = (): Promise<void> => removeLabelled(engine.docker, Labels);
  try {
    return { engine, network: await createNetwork(engine, Labels), Labels, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Describes the engine, if the proxy can listen on its networks. */
export async function checkEngine(): Promise<string> {
  const { engine, close } = await openNetwork();
  await close();
  return engine.description;
}

async function containerHost({ folder: nodesFolder, clock }: RuntimeOptions): Promise<Host> {
  const { engine, network, Labels, close } = await openNetwork();
  let anchor: Promise<Anchor> | undefined;

  return {
    openNet: (options) => new ProxyNet(options, network.gateway),
    isolates: true,
    place: async (node) => ({ folder: NODE_FOLDER, listen: addressesOf(node, '0.0.0.0') }),
    async start(node, { command, args, env, container: wanted }, shimFolder) {
      if (!wanted) {
        throw new InputError(
          'This target names no image to run in.',
          'Have its `launch` give `container`, or use --runtime process.',
        );
      }
      const image = await engine.image(wanted.image);
      anchor ??= startAnchor(engine, image, network, Labels);
      const { id, host } = await anchor;
      const folder = nodeFolder(nodesFolder, node);
      const inherited = { ...environmentOf(image), ...env };
      const shim = shimFolder && shimEnvironment({ node: NODE_FOLDER, library: SHIM_FOLDER }, inherited);
      const started = await engine.start(image, [command, ...args], {
        Labels: { ...Labels, 'zooquake.node': `${node}` },
        WorkingDir: NODE_FOLDER,
        // A name alone removes the image's variable.
        Env: Object.entries({ ...env, ...shim }).map(([name, value]) =>
          value === undefined ? name : `${name}=${value}`,
        ),
        HostConfig: {
          NetworkMode: `container:${id}`,
          PidMode: `container:${id}`,
          Mounts: [
            bind(folder, NODE_FOLDER, false),
            ...(shimFolder ? [bind(shimFolder, SHIM_FOLDER)] : []),
            ...[...new Set(wanted.mounts)].map((path) => bind(path, path)),
          ],
        },
      });
      return {
        ...containerLife(started, recordLog(logFileOf(folder), started.output, clock)),
        dial: addressesOf(node, host),
      };
    },
    close,
  };
}

/** Each node is a container, on an internal network whose gateway is where the proxy listens. No port is published. */
export function openContainerRuntime(options: RuntimeOptions): Promise<Runtime> {
  return runtimeOn(() => containerHost(options), options);
}
