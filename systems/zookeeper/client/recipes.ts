import { childOf } from '../history/paths.js';
import type { Client } from './client.js';

const REMOVALS_AT_ONCE = 20;

/** Creates a persistent znode unless it is there, with one try. Gives whether it is known to be there. */
export async function ensureNode(client: Client, path: string, data = ''): Promise<boolean> {
  const outcome = await client.create(path, data);
  return outcome.type === 'ok' || outcome.error === 'NodeExists';
}

/**
 * Deletes a znode and all below it, with one try. Gives whether it is known to be gone. It lists a znode only when that
 * is not empty, so it can remove leaves that it may not read.
 */
export async function removeTree(client: Client, path: string): Promise<boolean> {
  let outcome = await client.delete(path);
  if (outcome.type !== 'ok' && outcome.error === 'NotEmpty') {
    const listing = await client.getChildren(path);
    const children = (listing.type === 'ok' ? listing.value.children : []).map((name) => childOf(path, name));
    while (children.length > 0 && client.node !== undefined) {
      await Promise.all(children.splice(0, REMOVALS_AT_ONCE).map((child) => removeTree(client, child)));
    }
    outcome = await client.delete(path);
  }
  return outcome.type === 'ok' || outcome.error === 'NoNode';
}
