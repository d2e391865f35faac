import { type Address, LOOPBACK } from '../harness/env.js';
import type { Random } from '../harness/random.js';
import type { RunningNode } from '../harness/runtime.js';
import type { Launch } from '../harness/target.js';
import type { NodeId } from '../history/ids.js';
import type { Exit, Port } from '../history/notes.js';
import { stampLines, TAIL_LINES } from '../runtimes/node-folder.js';
import { type Host, ServerError } from '../server/core/host.js';
import type { Parts } from '../server/core/server.js';
import { Server } from '../server/core/server.js';
import { setupOf } from '../server/shell/settings.js';
import { parseSettings } from '../server/shell/text-files.js';
import { VirtualDisk } from './disk.js';
import type { VirtualDiskRule } from './disk-rules.js';
import { Jitter } from './jitter.js';
import type { VirtualNetwork } from './network.js';
import { Process } from './process.js';
import type { Scheduler } from './scheduler.js';
import { Volume } from './volume.js';
import { WallClock } from './wall-clock.js';

const BOOT_MS = { least: 20, most: 200 };
/** From a fast solid-state disk to one that spins. */
const USUAL_SYNC_MICROSECONDS = { least: 200, most: 8000 };

export interface MachineParts {
  scheduler: Scheduler;
  network: VirtualNetwork;
  random: Random;
  /** What its server is built from. */
  serverParts: Parts | undefined;
}

/** What a node keeps from one life to the next, and the shell that runs our server's core on it. */
export class Machine {
  readonly folder: string;
  readonly listen: Record<Port, Address>;
  readonly volume = new Volume(() => this.parts.scheduler.now());
  readonly diskRules = new Set<VirtualDiskRule>();
  readonly wallClock: WallClock;
  /** What all its lives have printed. */
  readonly log: string[] = [];
  /** The files with which it was last started. */
  launchFiles: Launch['files'] = {};
  private process: Process | undefined;
  private readonly diskJitter: Jitter;

  constructor(
    node: NodeId,
    private readonly parts: MachineParts,
  ) {
    const { scheduler, random } = parts;
    const at = (port: number): Address => ({ host: LOOPBACK, port: port + node });
    this.folder = `/n${node}`;
    this.listen = { client: at(2180), quorum: at(2880), election: at(3880) };
    this.wallClock = new WallClock(scheduler);
    const usualMs = random.magnitude(USUAL_SYNC_MICROSECONDS.least, USUAL_SYNC_MICROSECONDS.most) / 1000;
    this.diskJitter = new Jitter(scheduler, random, usualMs);
  }

  start(launch: Launch): RunningNode {
    if (this.process?.isAlive) throw new Error(`The node in ${this.folder} is running already.`);
    const { scheduler } = this.parts;
    const firstLine = this.log.length;
    let announceEnd = (_: Exit): void => {};
    const ended = new Promise<Exit>((resolve) => {
      announceEnd = resolve;
    });
    const process = new Process(scheduler, (error) => {
      if (error instanceof ServerError) this.print(`error: ${error.message}\n${error.nextStep}`);
      else if (error !== undefined) this.print(`${(error as Error).stack ?? error}`);
      announceEnd(error === undefined ? 'SIGKILL' : 1);
    });
    this.process = process;
    this.launchFiles = launch.files;
    const bootMs = BOOT_MS.least + (BOOT_MS.most - BOOT_MS.least) * this.diskJitter.fraction(1);
    scheduler.set(bootMs, () => this.boot(launch, process).catch((error) => process.end(error)), process);
    // To its files and its peers, our server's orderly stop is a crash like any other.
    const kill = async (): Promise<void> => {
      process.end();
      await ended;
    };
    return {
      dial: this.listen,
      ended,
      kill,
      async stop() {
        announceEnd(0);
        await kill();
      },
      pause: async () => process.pause(),
      resume: async () => process.resume(),
      log: () => this.log.slice(Math.max(firstLine, this.log.length - TAIL_LINES)),
    };
  }

  losePower(withinMs?: number): number {
    if (this.process?.isAlive) throw new Error(`The node in ${this.folder} must be down before it loses power.`);
    return this.volume.losePower(this.parts.random.fork(`power/${this.parts.scheduler.ticks}`), withinMs);
  }

  shutDown(): void {
    this.process?.end();
  }

  private async boot(launch: Launch, process: Process): Promise<void> {
    const { network, serverParts } = this.parts;
    const read = (path: string): string => launch.files[path.slice(this.folder.length + 1)] ?? '';
    const host = this.hostOf(launch, process);
    const { config, client, member } = setupOf(parseSettings(read(`${this.folder}/zoo.cfg`)), host.log, read);
    const server = new Server(config, host, serverParts);
    await server.open();
    if (!process.isAlive) return;
    if (member) {
      network.bind(member.quorum, (socket) => server.acceptFollower(socket), process);
      network.bind(member.election, (socket) => server.acceptVoter(socket), process);
    }
    network.bind(client, (socket) => server.acceptClient(socket, { host: LOOPBACK, port: 0 }), process);
    server.start();
  }

  private hostOf({ filePrefixes }: Launch, process: Process): Host {
    const { scheduler, network, random } = this.parts;
    const { volume, diskJitter: jitter, diskRules: rules } = this;
    const folder = `${this.folder}/data`;
    return {
      now: () => scheduler.now(),
      wallTime: () => this.wallClock.read(),
      after: (ms, callback) => scheduler.after(ms, callback, process),
      defer: (callback) => void scheduler.set(0, callback, process),
      randomBytes(count) {
        const bytes = Buffer.allocUnsafe(count);
        for (let at = 0; at < count; at++) bytes[at] = random.integer(0, 255);
        return bytes;
      },
      dial: (address) => network.dial(address, process),
      disk: new VirtualDisk({ scheduler, process, volume, jitter, rules, folder, filePrefixes }),
      log: (line) => process.isAlive && this.print(line),
      failed: (error) => process.end(error),
    };
  }

  private print(text: string): void {
    this.log.push(...stampLines(text.split('\n'), this.parts.scheduler));
  }
}
