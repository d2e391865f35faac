import { appendFileSync } from 'node:fs';
import { LOOPBACK } from '../../harness/env.js';
import type { RunningNode, Runtime } from '../../harness/runtime.js';
import type { NodeId } from '../../history/ids.js';
import { InputError } from '../../history/input-error.js';
import { type Host, type RuntimeOptions, runtimeOn } from '../host.js';
import { logFileOf, nodeFolder, recordLog } from '../node-folder.js';
import { ProxyNet } from '../proxy/proxy-net.js';
import { shimEnvironment } from '../shim/shim.js';
import { archiveOf, atTheirOwnPaths, unpack } from './archive.js';
import { type ContainerOptions, Engine, type Image, reasonOf } from './engine.js';
import { type Labels, newLabels, removeAbandoned, removeLabelled } from './labels.js';
import { containerLife, outputOf } from './node.js';
import { NODE_IMAGE, NODES_FOLDER, Relay } from './relay/relay.js';
import { shimFor } from './shim.js';

const SHIM_FOLDER = '/zooquake-shim';
const FIRST_PORT = 20_000;
/** Some engines set no limit, and Java 8 then aborts as it makes a table for every descriptor. */
const MOST_OPEN_FILES = 65_536;

/** The nodes share the relay's loopback, so each has ports of its own. */
function addressesOf(node: NodeId): RunningNode['dial'] {
  const [host, port] = [LOOPBACK, FIRST_PORT + 10 * node];
  return { client: { host, port }, quorum: { host, port: port + 1 }, election: { host, port: port + 2 } };
}

function environmentOf(image: Image): Record<string, string> {
  return Object.fromEntries((image.Config.Env ?? []).map((entry) => entry.split(/=(.*)/s)));
}

/**
 * A container that joins the relay keeps its address over restarts, and is no process 1, which would ignore signals.
 * It ends when the relay does, and so when the harness does, however that happens.
 */
function beside({ container: { id }, fileLimit }: Relay): ContainerOptions['HostConfig'] {
  return {
    NetworkMode: `container:${id}`,
    PidMode: `container:${id}`,
    VolumesFrom: [id],
    // Only to lower it. A rootless engine cannot raise a limit, and Podman drops its own limits for any that are given.
    Ulimits:
      fileLimit > MOST_OPEN_FILES ? [{ Name: 'nofile', Soft: MOST_OPEN_FILES, Hard: MOST_OPEN_FILES }] : undefined,
  };
}

/** Clears the engine of what killed runs left, and starts a relay. `close` removes all that has the labels. */
async function openRelay(
  engine: Engine,
  image: Image,
): Promise<{ relay: Relay; Labels: Labels; close(): Promise<void> }> {
  await removeAbandoned(engine.docker);
  const Labels = newLabels();
  const close = (): Promise<void> => removeLabelled(engine.docker, Labels);
  try {
    return { relay: await Relay.start(engine, image, Labels), Labels, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Describes the engine, once it has done for one container all that a run asks of it. Nothing is pulled. */
export async function checkEngine(): Promise<string> {
  const engine = await Engine.connect();
  const image = await engine.presentImage(NODE_IMAGE);
  if (!image) {
    throw new InputError(
      `${engine.description} answers, but lacks the image ${NODE_IMAGE}, so no container was tried.`,
      `The first run in containers pulls it, and so does \`docker pull ${NODE_IMAGE}\`.`,
    );
  }
  const { relay, Labels, close } = await openRelay(engine, image);
  try {
    const marker = '/zooquake-trial';
    const { address } = await relay.network.listen(LOOPBACK, () => {});
    const script = `fs.writeFileSync('${NODES_FOLDER}/trial', ''); net.connect(${address.port}, '${LOOPBACK}', () => console.log('linked'))`;
    const { output, exit } = await engine.start(image, ['node', '-e', script], {
      Labels,
      HostConfig: beside(relay),
      archives: { '/': [await archiveOf([{ to: marker }])] },
      joinsOutputs: true,
    });
    const said = String((await output[Symbol.asyncIterator]().next()).value).trim();
    const isKilled = said === 'linked' && (await relay.tunnel.call('signal', marker, 'SIGKILL'));
    if (isKilled && (await exit) === 'SIGKILL') return engine.description;
    throw new InputError(
      `A container of ${engine.description} ${said === 'linked' ? 'cannot be signalled by the relay beside it' : `cannot use the relay's network or volume: ${reasonOf(said)}`}.`,
      "Check the engine's security options, or use --runtime process.",
    );
  } finally {
    await close();
  }
}

async function containerHost({ folder: nodesFolder, clock }: RuntimeOptions): Promise<Host> {
  const engine = await Engine.connect();
  const { relay, Labels, close } = await openRelay(engine, await engine.image(NODE_IMAGE));
  const started = new Set<NodeId>();
  const archives = new Map<string, Promise<Buffer>>();
  const once = (key: string, make: () => Promise<Buffer>): Promise<Buffer> => {
    const archive = archives.get(key) ?? make();
    archives.set(key, archive);
    return archive;
  };

  /** The log is written here all along. The rest of a node's folder is in the engine until the run ends. */
  async function copyOut(node: NodeId): Promise<void> {
    const folder = nodeFolder(nodesFolder, node);
    try {
      const archive = await relay.container.getArchive({ path: nodeFolder(NODES_FOLDER, node) });
      await unpack(archive, folder, (path) => path !== logFileOf(folder));
    } catch (error) {
      appendFileSync(logFileOf(folder), `zooquake: this node's data could not be copied out: ${reasonOf(error)}\n`);
    }
  }

  return {
    openNet: (options) => new ProxyNet(options, relay.network),
    dial: relay.network.dial,
    shimFiles: relay.shimFiles,
    data: relay.data,
    isolates: true,
    place: async (node) => ({ folder: nodeFolder(NODES_FOLDER, node), listen: addressesOf(node) }),
    async start(node, { command, args, env, files, container: wanted }, shimFolder) {
      if (!wanted) {
        throw new InputError(
          'This target names no image to run in.',
          'Have its `launch` give `container`, or use --runtime process.',
        );
      }
      await relay.tunnel.call('writeFiles', node, files);
      started.add(node);
      const image = await engine.image(wanted.image);
      const folder = nodeFolder(NODES_FOLDER, node);
      const inherited = { ...environmentOf(image), ...env };
      const shim = shimFolder && shimEnvironment({ node: folder, library: shimFolder }, inherited);
      const marker = `/zooquake-node-${node}`;
      const copies = [archiveOf([{ to: marker }])];
      if (wanted.mounts.length > 0)
        copies.push(once(JSON.stringify(wanted.mounts), () => archiveOf(atTheirOwnPaths(wanted.mounts))));
      if (shimFolder) {
        copies.push(
          once(image.Architecture, async () =>
            archiveOf([{ from: await shimFor(image, engine, relay), to: shimFolder }]),
          ),
        );
      }
      const life = await engine.start(image, [command, ...args], {
        Labels: { ...Labels, 'zooquake.node': `${node}` },
        WorkingDir: folder,
        // A name alone removes the image's variable.
        Env: Object.entries({ ...env, ...shim }).map(([name, value]) =>
          value === undefined ? name : `${name}=${value}`,
        ),
        HostConfig: beside(relay),
        archives: { '/': await Promise.all(copies) },
        joinsOutputs: true,
      });
      const log = recordLog(logFileOf(nodeFolder(nodesFolder, node)), outputOf(life, relay), clock);
      return { ...containerLife(life, log, relay, marker), dial: addressesOf(node) };
    },
    async close() {
      await relay.sync();
      await Promise.allSettled([...started].map(copyOut));
      await close();
    },
  };
}

/** Each node is a container with no network but a loopback, which it shares with a relay. No port is published. */
export function openContainerRuntime(options: RuntimeOptions): Promise<Runtime> {
  return runtimeOn(
    () => containerHost(options),
    options,
    async () => SHIM_FOLDER,
  );
}
