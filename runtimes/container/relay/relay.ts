import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type Dockerode from 'dockerode';
import { LOOPBACK, type Network, type Socket } from '../../../harness/env.js';
import type { NodeData } from '../../../harness/runtime.js';
import { Trouble } from '../../../harness/trouble.js';
import type { NodeId } from '../../../history/ids.js';
import { InputError } from '../../../history/input-error.js';
import type { ControlFile, ShimFiles } from '../../shim/files.js';
import { archiveOf } from '../archive.js';
import type { Engine, Image, Started } from '../engine.js';
import type { Labels } from '../labels.js';
import type { HarnessCalls, RelayCalls } from './main.js';
import { Tunnel } from './tunnel.js';

/** The same major version as here. It runs the relay, and our own server. */
export const NODE_IMAGE = `node:${Number.parseInt(process.versions.node, 10)}-slim`;

const VOLUME = '/zooquake';
/** As the relay and the nodes see it. */
export const NODES_FOLDER = `${VOLUME}/nodes`;
const PROGRAM_FOLDER = '/zooquake-relay';
const START_MS = 60_000;

/** The package's own entry is in the built tree even when we run from source. */
const PACKAGE = dirname(dirname(createRequire(import.meta.url).resolve('zooquake')));
const MAIN = 'dist/runtimes/container/relay/main.js';
/** All that `main` imports. */
const PROGRAM = [
  ...['package.json', MAIN, 'dist/runtimes/container/relay/tunnel.js', 'dist/harness/env.js', 'dist/harness/random.js'],
  'dist/harness/runtime.js',
  ...['node-data', 'node-folder', 'real-env', 'shim/files', 'shim/power-loss'].map(
    (name) => `dist/runtimes/${name}.js`,
  ),
];

/**
 * The harness's side of the container that the nodes' containers join. All links, and all steering of the shim, pass
 * through the engine's attach stream, so nothing is needed of the engine but its API.
 */
export class Relay {
  readonly tunnel: Tunnel<RelayCalls>;
  readonly container: Dockerode.Container;
  /** The most files that a container of this engine may have open. */
  fileLimit = 0;
  private readonly acceptors = new Map<number, (socket: Socket) => void>();
  /** By node: a copy of its control file, which the relay keeps up to date. */
  private readonly controls = new Map<NodeId, Buffer>();
  private lastId = 1;

  private constructor({ container, input, output, errors }: Started) {
    this.container = container;
    const calls: HarnessCalls = {
      accepted: (listener, connection) => this.acceptors.get(listener)?.(this.tunnel.open(connection)),
      controlChanged: (node, position, base64) => void this.controls.get(node)?.write(base64, position, 'base64'),
    };
    // The relay skips all before this.
    input.write(Buffer.of(0));
    this.tunnel = new Tunnel((bytes) => input.write(bytes), calls);
    let complaint = '';
    errors.on('data', (bytes) => {
      complaint = (complaint + bytes).slice(-2000);
    });
    output.on('data', (bytes: Buffer) => this.tunnel.receive(bytes));
    output.on('close', () => {
      const words = /^.*Error.*$/m.exec(complaint)?.[0] ?? complaint.trim().split('\n')[0];
      this.tunnel.fail(
        new Trouble({
          cause: `The container that links the nodes has ended${words ? `: ${words}` : ', or the engine has.'}`,
          nextStep: 'Check that the engine is running and has room, and repeat the run.',
        }),
      );
    });
  }

  /** It has no network but its own loopback, and lives for as long as its input is open. */
  static async start(engine: Engine, image: Image, Labels: Labels): Promise<Relay> {
    const program = await archiveOf(
      PROGRAM.map((path) => ({ from: join(PACKAGE, path), to: `${PROGRAM_FOLDER}/${path}` })),
    );
    const started = await engine.start(image, ['node', `${PROGRAM_FOLDER}/${MAIN}`, NODES_FOLDER], {
      Labels,
      // Java looks its own name up, and only this one is sure to be found.
      Hostname: 'localhost',
      OpenStdin: true,
      StdinOnce: true,
      AttachStdin: true,
      HostConfig: { NetworkMode: 'none' },
      volumes: [VOLUME],
      // A new volume belongs to root.
      archives: { '/': [program], [VOLUME]: [await archiveOf([{ to: 'nodes/' }])] },
    });
    const relay = new Relay(started);
    const timer = setTimeout(() => relay.tunnel.fail(new Error('It does not answer.')), START_MS);
    try {
      relay.fileLimit = await relay.tunnel.call('fileLimit');
      return relay;
    } catch (error) {
      throw new InputError(
        `${engine.description} cannot run our relay in the image ${image.name}. ${(error as Error).message}`,
        `See whether \`docker run --rm -i ${image.name} node --version\` works.`,
      );
    } finally {
      clearTimeout(timer);
    }
  }

  /** The loopback that the nodes share. */
  readonly network: Network = {
    listen: async (_host, onAccept) => {
      const id = this.newId();
      this.acceptors.set(id, onAccept);
      const port = await this.tunnel.call('listen', id);
      return { address: { host: LOOPBACK, port }, close: () => this.tunnel.tell('stopListening', id) };
    },
    dial: async ({ port }) => {
      const id = this.newId();
      const channel = this.tunnel.open(id);
      await this.tunnel.call('dial', id, port).catch((error: unknown) => {
        channel.reset();
        throw error;
      });
      return channel;
    },
  };

  readonly shimFiles: ShimFiles = {
    openControl: (node, size): ControlFile => {
      const copy = Buffer.alloc(size);
      this.controls.set(node, copy);
      this.tunnel.tell('openControl', node, size);
      return {
        write: (position, bytes) => this.tunnel.tell('writeControl', node, position, bytes.toString('base64')),
        follow: (position, length) => this.tunnel.tell('followControl', node, position, length),
        read: (position, length) => Buffer.from(copy.subarray(position, position + length)),
        close() {},
      };
    },
    clearJournals: (node) => this.tunnel.tell('clearJournals', node),
    undoUnsynced: (node, withinMs) => this.tunnel.call('undoUnsynced', node, withinMs),
    hasData: (node, prefixes) => this.tunnel.call('hasData', node, prefixes),
    remove: (node) => this.tunnel.tell('removeShim', node),
  };

  readonly data: NodeData = {
    list: (node) => this.tunnel.call('listData', node),
    damage: (node, path, damage) => this.tunnel.call('damageData', node, path, damage),
  };

  /** Resolves once all that was sent has been done, and all that happened before is known here: false if it never will be. */
  sync(): Promise<boolean> {
    return this.tunnel.call('sync').then(
      () => true,
      () => false,
    );
  }

  private newId(): number {
    this.lastId += 2;
    return this.lastId;
  }
}
