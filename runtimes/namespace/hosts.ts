import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import type { AddressInfo, Server } from 'node:net';
import { join } from 'node:path';
import type { Listener, Socket } from '../../harness/env.js';
import type { NodeId } from '../../history/ids.js';
import { socketOf } from '../real-env.js';
import { Hub } from './hub.js';

/** Each node has a /24 of this /16, so that a rule still knows it after it has moved. The hub has the first. */
const NETWORK = '10.77';
const ADDRESSES_IN_SUBNET = 254;
const HOSTS_LINE_LENGTH = 40;

const BUILD_BRIDGE = `
  mount --bind "$1/hosts" /etc/hosts
  [ ! -e /etc/nsswitch.conf ] || mount --bind "$1/nsswitch.conf" /etc/nsswitch.conf
  [ ! -d /var/run/nscd ] || mount -t tmpfs none /var/run/nscd
  ip link set lo up
  ip link add br0 address 02:00:00:00:00:01 up type bridge
  ip address add ${NETWORK}.0.1/16 broadcast + dev br0`;

const ADD_HOST = `
  touch "$1.net" "$1.uts"
  unshare --net="$1.net" --uts="$1.uts" sh -ec '
    echo "$2" >/proc/sys/kernel/hostname || hostname "$2"
    ip link set lo up
    ip link add eth0 up type veth peer name "$2" netns "$1"
    ip address add "$3/16" broadcast + dev eth0' sh $$ "$2" "$3"
  ip link set "$2" master br0 up`;

const CHANGE_ADDRESS = `
  nsenter --net="$1.net" sh -ec 'ip -4 address flush dev eth0; ip address add "$1/16" broadcast + dev eth0' sh "$2"`;

/** A socket stays in the namespace in which it was made, whichever process then holds it. */
const HAND_OVER_LISTENER = `
  const server = require('node:net').createServer().listen(0, '0.0.0.0', () => process.send('listening', server));
  process.on('disconnect', () => process.exit());`;

export const nameOf = (node: NodeId): string => `n${node}`;
const prefixOf = (node: NodeId): string => `${NETWORK}.${node}`;
export const subnetOf = (node: NodeId): string => `${prefixOf(node)}.0/24`;

/** The machines of one run, each with a network namespace, an address and a name, on one bridge. */
export class Hosts {
  private readonly moves = new Map<NodeId, number>();
  /** A node is listed once for each rule that hides its name. */
  private readonly hidden: NodeId[] = [];

  private constructor(
    readonly hub: Hub,
    private readonly folder: string,
  ) {}

  /** `folder` is made for the files that stand for namespaces, and for those that cover the ones in /etc. */
  static async open(folder: string): Promise<Hosts> {
    const hosts = new Hosts(await Hub.open(), folder);
    try {
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, 'hosts'), '');
      hosts.publish();
      // A resolver that listens on a Unix socket would answer from outside.
      const sources = existsSync('/etc/nsswitch.conf') ? readFileSync('/etc/nsswitch.conf', 'utf8') : '';
      writeFileSync(join(folder, 'nsswitch.conf'), `${sources.replace(/^\s*hosts:.*/gm, '')}\nhosts: files\n`);
      hosts.hub.run(BUILD_BRIDGE, folder);
      return hosts;
    } catch (error) {
      await hosts.close();
      throw error;
    }
  }

  /** Makes the node's machine, unless it has one. Gives how the paths of its namespaces begin. */
  add(node: NodeId): string {
    const path = join(this.folder, nameOf(node));
    if (this.moves.has(node)) return path;
    this.moves.set(node, 0);
    this.hub.run(ADD_HOST, path, nameOf(node), this.addressOf(node));
    this.publish();
    return path;
  }

  addressOf(node: NodeId): string {
    return `${prefixOf(node)}.${1 + ((this.moves.get(node) ?? 0) % ADDRESSES_IN_SUBNET)}`;
  }

  move(node: NodeId): void {
    const path = this.add(node);
    this.moves.set(node, (this.moves.get(node) ?? 0) + 1);
    this.hub.run(CHANGE_ADDRESS, path, this.addressOf(node));
    this.publish();
  }

  /** The name does not resolve until the returned function is called. */
  hide(node: NodeId): () => void {
    this.hidden.push(node);
    this.publish();
    return () => {
      this.hidden.splice(this.hidden.indexOf(node), 1);
      this.publish();
    };
  }

  /** The words before a command that run it as our own user, with no say over the network: on a node, or the hub. */
  entry(workingFolder: string, node?: NodeId): string[] {
    const asUser = [`--map-user=${process.getuid?.()}`, `--map-group=${process.getgid?.()}`, `--wd=${workingFolder}`];
    const path = node && this.add(node);
    const toNode = path ? ['nsenter', `--net=${path}.net`, `--uts=${path}.uts`] : [];
    return [...this.hub.entry, ...toNode, 'unshare', ...asUser];
  }

  /** Listens on a free port of a node's machine, at whatever address that has. */
  async listen(node: NodeId, onAccept: (socket: Socket) => void): Promise<Listener> {
    const [command, ...args] = [...this.entry('/', node), process.execPath, '-e', HAND_OVER_LISTENER];
    const child = spawn(command as string, args, { detached: true, stdio: ['ignore', 'ignore', 'ignore', 'ipc'] });
    const server = await new Promise<Server>((resolve, reject) => {
      child.on('message', (_, handle) => resolve(handle as Server));
      child.on('error', reject).on('exit', () => reject(new Error(`Cannot listen on the machine of node ${node}.`)));
    });
    child.kill('SIGKILL');
    server.on('connection', (socket) => onAccept(socketOf(socket)));
    const { port } = server.address() as AddressInfo;
    return { address: { host: nameOf(node), port }, close: () => void server.close() };
  }

  /** Runs each node's shell script on its machine, as root, and gives all their output. */
  run(scripts: [NodeId, string][]): string {
    const each = 'while [ $# -gt 0 ]; do nsenter --net="$1.net" sh -ec "$2"; shift 2; done';
    return this.hub.run(each, ...scripts.flatMap(([node, script]) => [this.add(node), script]));
  }

  async close(): Promise<void> {
    await this.hub.close().finally(() => rmSync(this.folder, { recursive: true, force: true }));
  }

  /** The file is mounted, so it cannot be replaced. Its lines keep their places, so that no reader finds it torn. */
  private publish(): void {
    const lines = [...this.moves.keys()].map((node) =>
      this.hidden.includes(node) ? '' : `${this.addressOf(node)} ${nameOf(node)}`,
    );
    const text = ['127.0.0.1 localhost', ...lines].map((line) => `${line.padEnd(HOSTS_LINE_LENGTH)}\n`).join('');
    writeFileSync(join(this.folder, 'hosts'), text, { flag: 'r+' });
  }
}
