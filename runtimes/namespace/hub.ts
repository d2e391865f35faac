import { type ChildProcess, spawn } from 'node:child_process';
import { readlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import type net from 'node:net';
import { dirname, join } from 'node:path';
import { execa, execaSync } from 'execa';
import type { Address, Socket } from '../../harness/env.js';
import { NotApplicable } from '../../history/input-error.js';
import { socketOf } from '../real-env.js';
import type { HubReply, HubRequest } from './hub-process.js';

/** In the built tree even when we run from source. */
const HUB_PROCESS = join(
  dirname(createRequire(import.meta.url).resolve('zooquake')),
  'runtimes/namespace/hub-process.js',
);
const NEW_NAMESPACES = ['--user', '--map-root-user', '--net', '--mount'];
/** An ordinary user's PATH often lacks the network's tools. */
const withTools = () => ({ env: { PATH: `${process.env.PATH}:/usr/sbin:/sbin` } });

const INSTALL_TOOLS = 'Install them: `apt install util-linux iproute2 nftables`.';
const ALLOW_NAMESPACES =
  'On Ubuntu 24.04 and later, run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`. Elsewhere see that ' +
  'user.max_user_namespaces and kernel.unprivileged_userns_clone are not 0. A container needs --privileged.';

/** Refuses a machine on which this user cannot make namespaces, bridges and rules, and says what to change. */
export async function checkNamespaces(): Promise<string> {
  const refuse = (cause: string, nextStep: string): never => {
    throw new NotApplicable(`--runtime namespace ${cause}.`, nextStep);
  };
  if (process.platform !== 'linux') refuse('runs only on Linux', 'Run zooquake in a Linux virtual machine.');
  const attempt = (command: string, ...args: string[]) => execa(command, args, { ...withTools(), reject: false });
  const findMissing = 'for tool in unshare nsenter mount ip ss nft; do command -v $tool >/dev/null || echo $tool; done';
  const { stdout: missing } = await attempt('/bin/sh', '-c', findMissing);
  if (missing) refuse(`needs tools that are missing: ${missing.replaceAll('\n', ', ')}`, INSTALL_TOOLS);
  const tryAll = 'ip link add br0 type bridge && ip link add v0 type veth peer name v1 && nft add table ip trial';
  const trial = await attempt('unshare', ...NEW_NAMESPACES, '/bin/sh', '-c', tryAll);
  if (!trial.failed) return 'user namespaces, bridges and nftables work with no root';
  const complaint = trial.stderr.split('\n')[0];
  return /^unshare:|not permitted/.test(trial.stderr)
    ? refuse(`needs user namespaces, which are switched off for this user (${complaint})`, ALLOW_NAMESPACES)
    : refuse(
        `needs more of the kernel (${complaint})`,
        'Run `sudo modprobe -a bridge veth nf_tables nft_reject_ipv4`.',
      );
}

/** A user namespace with a network and mounts of its own, from which no route leads out. */
export class Hub {
  private readonly waiting = new Map<number, (reply: HubReply, socket?: net.Socket) => void>();
  private requests = 0;
  private readonly ended: Promise<void>;
  private complaint = '';

  private constructor(private readonly child: ChildProcess) {
    child.stderr?.on('data', (text) => {
      this.complaint += text;
    });
    child.on('message', (reply: HubReply, socket) => {
      this.waiting.get(reply.id)?.(reply, socket as net.Socket | undefined);
      this.waiting.delete(reply.id);
    });
    child.on('error', () => {});
    this.ended = new Promise((resolve) => child.on('exit', () => resolve()));
    void this.ended.then(() => {
      for (const [id, answer] of this.waiting) answer({ id });
    });
  }

  static async open(): Promise<Hub> {
    await checkNamespaces();
    const args = [...NEW_NAMESPACES, process.execPath, HUB_PROCESS, readlinkSync('/proc/self/ns/mnt')];
    // In a session of its own, so that Ctrl-C leaves the network up while the run ends.
    const hub = new Hub(spawn('unshare', args, { detached: true, stdio: ['ignore', 'ignore', 'pipe', 'ipc'] }));
    await new Promise((resolve) => hub.waiting.set(0, resolve));
    hub.checkAlive();
    return hub;
  }

  /** The words before a command that run it as the namespace's root. They fork nothing, so signals reach the command. */
  get entry(): string[] {
    this.checkAlive();
    return ['nsenter', `--target=${this.child.pid}`, '--user', '--preserve-credentials', '--mount', '--net'];
  }

  /** Runs a shell script as the namespace's root, and gives its output. A rule is in force once this returns. */
  run(script: string, ...args: string[]): string {
    const [command, ...entry] = this.entry as [string, ...string[]];
    return execaSync(command, [...entry, '/bin/sh', '-ec', script, 'sh', ...args], withTools()).stdout;
  }

  /** The hub makes the connection and hands it over, so no byte passes through it. */
  dial(address: Address): Promise<Socket> {
    return new Promise((resolve, reject) =>
      this.ask({ dial: address }, ({ text: code }, socket) =>
        socket ? resolve(socketOf(socket)) : reject(Object.assign(new Error(`The dial ended in ${code}.`), { code })),
      ),
    );
  }

  /** What a name resolves to inside. */
  resolve(name: string): Promise<string | undefined> {
    return new Promise((resolve) => this.ask({ resolve: name }, ({ text }) => resolve(text)));
  }

  /** Ends every process inside. Rejects if the hub had died, since the nodes were then out of reach by our fault. */
  async close(): Promise<void> {
    this.checkAlive();
    this.child.disconnect();
    await this.ended;
  }

  private checkAlive(): void {
    if (!this.child.connected)
      throw new Error(`The process that holds the run's namespaces is gone. ${this.complaint}`);
  }

  private ask(request: HubRequest, answer: (reply: HubReply, socket?: net.Socket) => void): void {
    const id = ++this.requests;
    if (this.child.connected) {
      this.waiting.set(id, answer);
      this.child.send({ id, ...request });
    } else answer({ id });
  }
}
