import { constants } from 'node:os';
import { PassThrough, type Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type Dockerode from 'dockerode';
import { type ContainerRuntimeClient, getContainerRuntimeClient, ImageName } from 'testcontainers';
import { InputError } from '../../history/input-error.js';
import type { Exit } from '../../history/notes.js';
import type { Preparation } from '../cache.js';
import { newLabels, removeLabelled } from './labels.js';

const ANSWER_MS = 10_000;

export type Image = Dockerode.ImageInspectInfo & { name: string };

/** The registry answered, and has no such image for this machine. */
export class NoSuchImage extends InputError {}

export interface Started {
  container: Dockerode.Container;
  /** Its input, if it was made with `OpenStdin`. */
  input: NodeJS.WritableStream;
  /** Both of its output streams. It ends when the container does. */
  output: Readable;
  /** Undefined if the engine does not say. */
  exit: Promise<Exit | undefined>;
}

/** The engine's own words, on one line. */
export function reasonOf(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  return message
    .replace(/^\(HTTP code \d+\) [^-]*- /, '')
    .replace(/\s+/g, ' ')
    .trim();
}

/** As in a shell, an end by a signal is given as 128 and the signal's number. */
function exitOf(code: number): Exit {
  return Object.entries(constants.signals).find(([, number]) => 128 + number === code)?.[0] ?? code;
}

async function orAborted<Value>(work: Promise<Value>, signal?: AbortSignal): Promise<Value> {
  signal?.throwIfAborted();
  const aborted = new Promise<never>((_, reject) => signal?.addEventListener('abort', () => reject(signal.reason)));
  return Promise.race([work, aborted]);
}

/**
 * The Docker engine that testcontainers finds, with its registry credentials. We use its client and not its
 * GenericContainer and Network, whose reaper publishes a port on every interface and whose networks are not internal.
 */
export class Engine {
  readonly docker: Dockerode;

  private constructor(private readonly client: ContainerRuntimeClient) {
    this.docker = client.container.dockerode;
  }

  static async connect(): Promise<Engine> {
    const found = getContainerRuntimeClient().catch(() => undefined);
    const client = await Promise.race([found, sleep(ANSWER_MS, undefined, { ref: false })]);
    if (client) return new Engine(client);
    throw new InputError(
      `No Docker engine answers${process.env.DOCKER_HOST ? ` at ${process.env.DOCKER_HOST}` : ''}.`,
      'Install and start Docker (`apt install docker.io`) so that `docker ps` works for you, or use --runtime process.',
    );
  }

  get description(): string {
    const { serverVersion, operatingSystem } = this.client.info.containerRuntime;
    return `Docker ${serverVersion} on ${operatingSystem}`;
  }

  /** Pulls the image unless the engine has it. */
  async image(name: string, options: Preparation = {}): Promise<Image> {
    const inspect = async (): Promise<Image> => ({ ...(await this.docker.getImage(name).inspect()), name });
    // The name becomes part of a URL.
    if (!/^\w[\w.:/@-]*$/.test(name) || name.includes('..')) {
      throw new InputError(`${JSON.stringify(name)} is not the name of an image.`, 'Give one like zookeeper:3.9.');
    }
    const present = await inspect().catch(() => undefined);
    if (present) return present;
    options.progress?.(`Pulling the image ${name}`);
    try {
      await orAborted(
        this.client.image.pull(ImageName.fromString(name), { force: true, platform: undefined }),
        options.signal,
      );
      return await inspect();
    } catch (error) {
      options.signal?.throwIfAborted();
      const Failure = (error as { statusCode?: number }).statusCode === 404 ? NoSuchImage : InputError;
      throw new Failure(
        `The image ${name} cannot be pulled: ${reasonOf(error)}`,
        `Check its name, the network and \`docker login\`, until \`docker pull ${name}\` works.`,
      );
    }
  }

  /**
   * Starts `command` in an unprivileged container that removes itself when it ends. It runs as the user of the harness,
   * who can then read and delete what it writes. The image's entrypoint is passed over.
   */
  async start(image: Image, command: string[], options: Dockerode.ContainerCreateOptions): Promise<Started> {
    const { Labels = {}, HostConfig: { Mounts = [], ...host } = {} } = options;
    // Left to the engine, the image's volumes would carry no label.
    const volumes = Object.keys(image.Config.Volumes ?? {}).map(
      (Target) => ({ Type: 'volume', Target, VolumeOptions: { Labels } }) as Dockerode.MountSettings,
    );
    try {
      const container = await this.docker.createContainer({
        ...options,
        Image: image.Id,
        Entrypoint: command,
        User: `${process.getuid?.()}:${process.getgid?.()}`,
        Healthcheck: { Test: ['NONE'] },
        StopSignal: 'SIGTERM',
        HostConfig: {
          ...host,
          Mounts: [...volumes, ...Mounts],
          AutoRemove: true,
          CapDrop: ['ALL'],
          SecurityOpt: ['no-new-privileges'],
          LogConfig: { Type: 'none', Config: {} },
        },
      });
      // Before the start, so that no line is missed.
      const stdin = Boolean(options.OpenStdin);
      const socket = await container.attach({ stream: true, hijack: true, stdin, stdout: true, stderr: true });
      const output = new PassThrough();
      this.docker.modem.demuxStream(socket, output, output);
      socket.on('error', () => {}).on('close', () => output.end());
      const exit = container.wait({ condition: 'next-exit' }).then(
        ({ StatusCode }) => exitOf(StatusCode),
        () => undefined,
      );
      await container.start();
      return { container, input: socket, output, exit };
    } catch (error) {
      throw new InputError(
        `Docker cannot run ${command[0]} in the image ${image.name}: ${reasonOf(error)}`,
        'See docs/containers.md for what an image must hold.',
      );
    }
  }

  /** What a shell script prints in the image, with no network. */
  async outputOf(image: Image, script: string, args: string[]): Promise<string> {
    const Labels = newLabels();
    try {
      const command = ['sh', '-c', script, 'sh', ...args];
      return await text((await this.start(image, command, { Labels, HostConfig: { NetworkMode: 'none' } })).output);
    } finally {
      await removeLabelled(this.docker, Labels);
    }
  }
}
