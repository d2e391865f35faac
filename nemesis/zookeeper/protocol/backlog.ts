import type { NodeId } from '../../../history/ids.js';
import type { Client } from '../../../systems/zookeeper/client/client.js';
import { removeTree } from '../../../systems/zookeeper/client/recipes.js';

const PREFIX = 'backlog-';
/** A catch-up is most likely to drop a transaction at either end, so those there leave a znode each. */
const AT_EACH_END = 7;
const IN_BETWEEN_EVERY = 100;

/** The writes of an episode's own, which set how far behind a node is and how large a snapshot. */
export class Backlog {
  private serial = 0;
  private folder?: string;

  constructor(private readonly client: Client) {}

  async connect(node: NodeId): Promise<boolean> {
    const { client } = this;
    if (client.node !== node) {
      if (client.session) await client.resume(node);
      if (!client.session) await client.connect(node);
    }
    if (client.node === undefined) return false;
    // The name decides where in a snapshot the folder comes, and differs from one episode to the next.
    const folder = `/${PREFIX}${client.session?.id.slice(-4)}`;
    if (this.folder !== folder && (await client.create(folder)).type !== 'info') this.folder = folder;
    return this.folder === folder && client.node !== undefined;
  }

  /** Sends them all at once. Gives whether all were answered. Most change nothing, so that the tree stays small. */
  async write(count: number, bytes = 0): Promise<boolean> {
    const { client } = this;
    const writes = Array.from({ length: count }, async (_, at) => {
      const leavesZnode = Math.min(at, count - 1 - at) < AT_EACH_END || at % IN_BETWEEN_EVERY === 0;
      if (!leavesZnode) return (await client.barrier()) !== undefined;
      const name = `${this.serial++}`;
      return (await client.create(`${this.folder}/${name}`, name.padEnd(bytes, '.'))).type === 'ok';
    });
    return (await Promise.all(writes)).every(Boolean);
  }

  /** Removes what it wrote, and what earlier episodes could not. */
  async remove(): Promise<void> {
    const { client } = this;
    if (this.folder !== undefined && (await client.ensureConnected())) {
      const listing = await client.getChildren('/');
      for (const name of listing.type === 'ok' ? listing.value.children : []) {
        if (name.startsWith(PREFIX)) await removeTree(client, `/${name}`);
      }
    }
    if (client.node !== undefined) await client.close();
    client.abandon();
  }
}
