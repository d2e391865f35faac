import { constants } from 'node:os';
import { PassThrough, type Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type Dockerode from 'dockerode';
import { getContainerRuntimeClient, ImageName } from 'testcontainers';
import { getAuthConfig } from 'testcontainers/build/container-runtime/index.js';
import type { Preparation } from '../../harness/system.js';
import { InputError } from '../../history/input-error.js';
import type { Exit } from '../../history/notes.js';
import { newLabels, removeLabelled } from './labels.js';

const ANSWER_MS = 30_000;
/** That of the official images of ZooKeeper and of Node. No file is shared with this machine, so it need not be ours. */
const USER = '1000:1000';
/** How Docker, containerd and Podman say that a registry has an image's name but not its tag, or not for this machine. */
const MISSING_TAG = /manifest unknown|manifest for \S+ not found|no matching manifest|no image found in|: not found$/;

export type Image = Dockerode.ImageInspectInfo & { name: string };

/** The registry answered, and has no such tag for this machine. */
export class NoSuchImage extends InputError {}

export interface ContainerOptions extends Dockerode.ContainerCreateOptions {
  /** Folders that get a new volume, besides those that the image asks for. */
  volumes?: string[];
  /** Tar archives to unpack before the start, by folder. */
  archives?: Record<string, Buffer[]>;
  /** Whether standard error goes to `output` too. */
  joinsOutputs?: boolean;
}

export interface Started {
  container: Dockerode.Container;
  /** Its input, if it was made with `OpenStdin`. */
  input: NodeJS.WritableStream;
  /** It ends when the container does. */
  output: Readable;
  errors: Readable;
  /** Undefined if the engine does not say. */
  exit: Promise<Exit | undefined>;
}

/** What we use of the engine's account of itself. */
interface Info {
  ServerVersion: string;
  OperatingSystem: string;
  OSType: string;
  DockerRootDir?: string;
  IndexServerAddress?: string;
  /** Only Podman has it. */
  BuildahVersion?: string;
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
 * The engine that testcontainers finds, with its registry credentials. We use its client and not its GenericContainer
 * and Network, whose reaper publishes a port on every interface.
 */
export class Engine {
  constructor(
    readonly docker: Dockerode,
    private readonly info: Info,
  ) {}

  static async connect(): Promise<Engine> {
    if (process.platform === 'win32') {
      throw new InputError(
        "Containers cannot be given Windows' paths.",
        'Run zooquake in WSL 2, where Docker Desktop works too.',
      );
    }
    // We dial no published port. Without this, testcontainers would pull and run Alpine to find the host of those.
    const wasSet = process.env.TESTCONTAINERS_HOST_OVERRIDE !== undefined;
    if (!wasSet) process.env.TESTCONTAINERS_HOST_OVERRIDE = 'localhost';
    const found = getContainerRuntimeClient()
      .finally(() => wasSet || delete process.env.TESTCONTAINERS_HOST_OVERRIDE)
      .then(async ({ container: { dockerode } }) => new Engine(dockerode, await dockerode.info()))
      .catch(() => undefined);
    const engine = await Promise.race([found, sleep(ANSWER_MS, undefined, { ref: false })]);
    if (!engine) {
      throw new InputError(
        `No Docker engine answers${process.env.DOCKER_HOST ? ` at ${process.env.DOCKER_HOST}` : ''}.`,
        "Start Docker or Podman's service, and set DOCKER_HOST if its socket is not the usual one; or use --runtime process.",
      );
    }
    if (engine.info.OSType === 'linux') return engine;
    throw new InputError(`${engine.description} does not run Linux containers.`, 'Switch it to those.');
  }

  get description(): string {
    const { BuildahVersion, ServerVersion, OperatingSystem } = this.info;
    return `${BuildahVersion ? 'Podman' : 'Docker'} ${ServerVersion} on ${OperatingSystem}`;
  }

  /** The image if the engine has it: under its own name, or under that which a mirror's prefix gives it. */
  async presentImage(name: string): Promise<Image | undefined> {
    // The name becomes part of a URL.
    if (!/^\w[\w.:/@-]*$/.test(name) || name.includes('..')) {
      throw new InputError(`${JSON.stringify(name)} is not the name of an image.`, 'Give one like zookeeper:3.9.');
    }
    for (const stored of new Set([name, ImageName.fromString(name).string])) {
      const found = await this.docker
        .getImage(stored)
        .inspect()
        .catch(() => undefined);
      if (found) return { ...found, name };
    }
    return undefined;
  }

  /** Pulls the image unless the engine has it. */
  async image(name: string, options: Preparation = {}): Promise<Image> {
    const present = await this.presentImage(name);
    if (present) return present;
    const source = ImageName.fromString(name);
    options.progress?.(`Pulling the image ${source.string}`);
    try {
      await orAborted(this.pull(source), options.signal);
      return { ...(await this.docker.getImage(source.string).inspect()), name };
    } catch (error) {
      options.signal?.throwIfAborted();
      const reason = reasonOf(error);
      throw new (MISSING_TAG.test(reason) ? NoSuchImage : InputError)(
        `The image ${source.string} cannot be pulled: ${reason}`,
        `Check its name, the network and \`docker login\`, until \`docker pull ${source.string}\` works.`,
      );
    }
  }

  /** Starts `command` in an unprivileged container that removes itself when it ends. The image's entrypoint is passed over. */
  async start(image: Image, command: string[], given: ContainerOptions): Promise<Started> {
    const { volumes = [], archives = {}, joinsOutputs, ...options } = given;
    const { Labels = {} } = options;
    // Left to the engine, the image's volumes would carry no label.
    const Mounts = [...Object.keys(image.Config.Volumes ?? {}), ...volumes].map(
      (Target) => ({ Type: 'volume', Target, VolumeOptions: { Labels } }) as Dockerode.MountSettings,
    );
    // Under snap's AppArmor profile this option fails every exec. With no capability left there is little to gain anyway.
    const isSnap = this.info.DockerRootDir?.startsWith('/var/snap/');
    const failed = new AbortController();
    try {
      const container = await this.docker.createContainer({
        ...options,
        Image: image.Id,
        Entrypoint: command,
        User: USER,
        Healthcheck: { Test: ['NONE'] },
        StopSignal: 'SIGTERM',
        HostConfig: {
          ...options.HostConfig,
          Mounts,
          AutoRemove: true,
          CapDrop: ['ALL'],
          SecurityOpt: isSnap ? [] : ['no-new-privileges'],
          LogConfig: { Type: 'none', Config: {} },
        },
      });
      for (const [path, some] of Object.entries(archives)) {
        for (const archive of some) await container.putArchive(archive, { path });
      }
      // Before the start, so that no line is missed.
      const stdin = Boolean(options.OpenStdin);
      const streams = { stream: true, hijack: true, stdin, stdout: true, stderr: true };
      const socket = await container.attach({ ...streams, abortSignal: failed.signal });
      // To a remote engine, small writes would otherwise wait for each other's acknowledgements.
      (socket as { setNoDelay?(): void }).setNoDelay?.();
      const [output, errors] = [new PassThrough(), new PassThrough()];
      this.docker.modem.demuxStream(socket, output, joinsOutputs ? output : errors);
      socket.on('error', () => {}).on('close', () => output.end());
      const exit = container.wait({ condition: 'next-exit' }).then(
        ({ StatusCode }) => exitOf(StatusCode),
        () => undefined,
      );
      await container.start();
      return { container, input: socket, output, errors, exit };
    } catch (error) {
      // Podman keeps a connection open after it has refused to attach, which would keep us alive.
      failed.abort();
      throw new InputError(
        `${this.description} cannot run ${command[0]} in the image ${image.name}: ${reasonOf(error)}`,
        'See docs/containers.md for what an image must hold.',
      );
    }
  }

  /** Runs a command to its end, with no network. */
  async run(image: Image, command: string[], options: ContainerOptions = {}): Promise<{ exit?: Exit; output: string }> {
    const Labels = newLabels();
    try {
      const HostConfig = { ...options.HostConfig, NetworkMode: 'none' };
      const { output, exit } = await this.start(image, command, { ...options, Labels, HostConfig, joinsOutputs: true });
      return { output: await text(output), exit: await exit };
    } finally {
      await removeLabelled(this.docker, Labels);
    }
  }

  /** Not testcontainers' own, which takes a pull that has begun for one that succeeded. */
  private async pull({ registry, string }: ImageName): Promise<void> {
    const authconfig = await getAuthConfig(registry ?? (this.info.IndexServerAddress || 'https://index.docker.io/v1/'));
    const lines = (await text(await this.docker.pull(string, { authconfig }))).split('\n');
    const failure = lines.find((line) => line.includes('"error":'));
    if (failure) throw new Error(JSON.parse(failure).error);
  }
}
