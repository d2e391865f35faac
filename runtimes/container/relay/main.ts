// The relay acts for the harness inside the engine. It shares a network, a volume and a list of processes with the
// nodes, and talks to the harness on its standard streams. As their process 1 it takes the nodes along when it ends.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { type Listener, LOOPBACK } from '../../../harness/env.js';
import type { NodeId } from '../../../history/ids.js';
import { localData } from '../../node-data.js';
import { nodeFolder, writeLaunchFiles } from '../../node-folder.js';
import { network } from '../../real-env.js';
import { type ControlFile, LocalShimFiles } from '../../shim/files.js';
import { splice, Tunnel } from './tunnel.js';

/** How often the control files are looked at while nothing else is sent. */
const POLL_MS = 5;
/** An engine passes each write through several processes, at a cost that hardly depends on its size. */
const GATHER_MS = 1;

export type HarnessCalls = {
  accepted(listener: number, connection: number): void;
  controlChanged(node: NodeId, position: number, base64: string): void;
};

const nodesFolder = process.argv[2] as string;
const shimFiles = new LocalShimFiles(nodesFolder);
const data = localData(nodesFolder);
const controls = new Map<NodeId, ControlFile>();
/** The parts of the control files that the shims write to, as the harness last heard of them. */
const followed = new Map<string, { node: NodeId; position: number; known: Buffer }>();
const listeners = new Map<number, Listener>();
/** The harness gives odd ids, and we give even ones. */
let lastConnection = 0;

const calls = {
  /** The most files that a container of this engine may have open. */
  fileLimit: (): number =>
    Number(/^Max open files +\S+ +(\d+)/m.exec(readFileSync('/proc/self/limits', 'utf8'))?.[1] ?? 2 ** 30),
  sync(): void {},
  async dial(id: number, port: number): Promise<void> {
    const socket = await network.dial({ host: LOOPBACK, port });
    splice(tunnel.open(id), socket);
  },
  async listen(id: number): Promise<number> {
    const listener = await network.listen(LOOPBACK, (socket) => {
      lastConnection += 2;
      tunnel.tell('accepted', id, lastConnection);
      splice(tunnel.open(lastConnection), socket);
    });
    listeners.set(id, listener);
    return listener.address.port;
  },
  stopListening: (id: number): void => listeners.get(id)?.close(),
  /** Signals the processes of the container that has this file, and tells whether there were any. */
  signal(marker: string, signal: NodeJS.Signals): boolean {
    const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name) && existsSync(`/proc/${name}/root${marker}`));
    for (const pid of pids) {
      try {
        process.kill(Number(pid), signal);
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
      }
    }
    return pids.length > 0;
  },
  writeFiles: (node: NodeId, files: Record<string, string>): void =>
    writeLaunchFiles(nodeFolder(nodesFolder, node), { files }),
  openControl: (node: NodeId, size: number): void => void controls.set(node, shimFiles.openControl(node, size)),
  writeControl: (node: NodeId, position: number, base64: string): void =>
    controls.get(node)?.write(position, Buffer.from(base64, 'base64')),
  followControl(node: NodeId, position: number, length: number): void {
    const known = Buffer.alloc(length);
    followed.get(`${node} ${position}`)?.known.copy(known);
    followed.set(`${node} ${position}`, { node, position, known });
  },
  clearJournals: (node: NodeId): void => shimFiles.clearJournals(node),
  undoUnsynced: (node: NodeId, withinMs: number): Promise<number> => shimFiles.undoUnsynced(node, withinMs),
  hasData: (node: NodeId, prefixes: string[]): Promise<boolean> => shimFiles.hasData(node, prefixes),
  listData: data.list,
  damageData: data.damage,
  removeShim: (node: NodeId): void => shimFiles.remove(node),
};
export type RelayCalls = typeof calls;

const tunnel: Tunnel<HarnessCalls> = new Tunnel(
  (bytes) => process.stdout.write(bytes),
  calls,
  (flush) => setTimeout(flush, GATHER_MS),
);

// Ahead of all else, so that the harness knows of a disk rule's hit before it sees what came of that hit.
tunnel.urgentCalls = () =>
  [...followed.values()].flatMap((part) => {
    const { node, position, known } = part;
    const now = (controls.get(node) as ControlFile).read(position, known.length);
    if (now.equals(known)) return [];
    part.known = now;
    const differs = (byte: number, at: number): boolean => byte !== known[at];
    const [first, last] = [now.findIndex(differs), now.findLastIndex(differs)];
    return [['controlChanged', node, position + first, now.toString('base64', first, last + 1)]];
  });
setInterval(() => tunnel.flush(), POLL_MS);

// Some engines pass on the body of the request to attach, which is JSON, as input. The harness's first byte is a zero.
let hasBegun = false;
process.stdin.on('data', (bytes: Buffer) => {
  const start = hasBegun ? 0 : bytes.indexOf(0) + 1;
  hasBegun ||= start > 0;
  if (hasBegun) tunnel.receive(bytes.subarray(start));
});
process.stdin.on('close', () => process.exit());
// A process 1 ignores the signals that it does not handle, and an engine that is stopping sends this one.
process.on('SIGTERM', () => process.exit());
