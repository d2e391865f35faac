// Servers of any Target as bare processes, with no proxy between them. The server's benchmark uses this too.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import net from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { writeLaunchFiles } from '../../../dist/runtimes/node-folder.js';
import { Ports } from '../../../dist/runtimes/ports.js';

/** Gives the empty string if nobody answers. */
export function ask(port, command) {
  const socket = net.connect(port, '127.0.0.1');
  // ZooKeeper can leave a command unanswered while it starts.
  socket.setTimeout(1000, () => socket.destroy()).write(command);
  return text(socket).catch(() => '');
}

export async function until(what, condition, limitMs = 60_000) {
  for (const deadline = performance.now() + limitMs; performance.now() < deadline; await sleep(5)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`Gave up waiting until ${what}`);
}

class Node {
  log = '';

  constructor(target, layout) {
    this.target = target;
    this.layout = layout;
    this.id = layout.id;
    this.port = layout.listen.client.port;
    this.dataFolder = join(layout.folder, 'data');
  }

  start() {
    const launch = this.target.launch(this.layout);
    writeLaunchFiles(this.layout.folder, launch);
    this.process = spawn(launch.command, launch.args, { env: { ...process.env, ...launch.env } });
    this.exited = once(this.process, 'close').then(([code]) => code);
    for (const output of [this.process.stdout, this.process.stderr]) {
      output.on('data', (bytes) => {
        this.log += bytes;
      });
    }
  }

  kill() {
    this.process?.kill('SIGKILL');
    return this.exited;
  }

  /** Resolves once it has stopped, which is some time after the signal. */
  pause() {
    this.process.kill('SIGSTOP');
    return until('it stops', () => String(execFileSync('ps', ['-o', 'stat=', '-p', this.process.pid])).includes('T'));
  }

  role() {
    return this.target.probe((command) => ask(this.port, command));
  }

  serving() {
    return until(`node ${this.id} serves`, async () => (await this.role()) !== 'none');
  }
}

export class Ensemble {
  #ports = new Ports();
  #folder = mkdtempSync(join(tmpdir(), 'zooquake-ensemble-'));

  /** Lays the nodes out, and starts none. */
  static async prepare(target, size, settings = {}) {
    const ensemble = new Ensemble();
    const members = [];
    for (let id = 1; id <= size; id++) members.push({ id, ...(await ensemble.#ports.assign(id)) });
    ensemble.nodes = members.map(({ id, ...listen }) => {
      const peers = members.filter((peer) => peer.id !== id);
      return new Node(target, { id, folder: join(ensemble.#folder, `n${id}`), listen, peers, settings });
    });
    return ensemble;
  }

  get connectString() {
    return this.nodes.map(({ port }) => `127.0.0.1:${port}`).join(',');
  }

  async start() {
    for (const node of this.nodes) node.start();
    for (const node of this.nodes) await node.serving();
    return this;
  }

  leader() {
    return until('a node leads', async () => {
      for (const node of this.nodes) if ((await node.role()) === 'leader') return node;
    });
  }

  async close() {
    await Promise.all(this.nodes.map((node) => node.kill()));
    this.#ports.release();
    rmSync(this.#folder, { recursive: true, force: true });
  }
}
