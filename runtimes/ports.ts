import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import net from 'node:net';
import { type Address, LOOPBACK } from '../harness/env.js';
import type { NodeId } from '../history/ids.js';
import { InputError } from '../history/input-error.js';
import type { Port } from '../history/notes.js';

/** Below the ports that systems give to outgoing connections, which begin at 32768. */
const FIRST_PORT = 20_000;
const BLOCK_SIZE = 50;
const BLOCKS = 200;

async function tryListen(port: number): Promise<net.Server | undefined> {
  const server = net.createServer((socket) => socket.destroy()).unref();
  try {
    await once(server.listen(port, LOOPBACK), 'listening');
    return server;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') return undefined;
    throw error;
  }
}

export async function isFree(port: number): Promise<boolean> {
  const server = await tryListen(port);
  if (server) await once(server.close(), 'close');
  return server !== undefined;
}

/**
 * Loopback ports for one run's nodes. A run owns a block of ports while it listens on the block's first, so no other
 * run takes a port whose node is down, and the system frees the block however the run ends.
 */
export class Ports {
  private readonly blocks: net.Server[] = [];
  private readonly unused: number[] = [];
  private readonly given = new Map<string, number>();

  /** The ports that the node had before, but for those that another program has taken since. */
  async assign(node: NodeId): Promise<Record<Port, Address>> {
    const address = async (use: Port): Promise<Address> => {
      const key = `${node} ${use}`;
      let port = this.given.get(key);
      while (port === undefined || !(await isFree(port))) port = this.unused.shift() ?? (await this.claimBlock());
      this.given.set(key, port);
      return { host: LOOPBACK, port };
    };
    return { client: await address('client'), quorum: await address('quorum'), election: await address('election') };
  }

  release(): void {
    for (const block of this.blocks.splice(0)) block.close();
  }

  private async claimBlock(): Promise<undefined> {
    const start = randomInt(BLOCKS);
    for (let step = 0; step < BLOCKS; step++) {
      const first = FIRST_PORT + ((start + step) % BLOCKS) * BLOCK_SIZE;
      const block = await tryListen(first);
      if (!block) continue;
      this.blocks.push(block);
      for (let offset = 1; offset < BLOCK_SIZE; offset++) this.unused.push(first + offset);
      return;
    }
    throw new InputError(
      `No port is free from ${FIRST_PORT} to ${FIRST_PORT + BLOCKS * BLOCK_SIZE - 1}.`,
      'Wait for other runs to end.',
    );
  }
}
