import type { Id } from '../../history/ids.js';
import type { Client } from '../../systems/zookeeper/client/client.js';
import { formatId } from '../../systems/zookeeper/history/ids.js';

/** A claim to the lock; or a watch on the node that is in the way; or nothing yet, so that it must contend again. */
type Standing = { token: Id; node: string } | 'watching' | 'undecided';

/** A way to get one holder out of ephemeral nodes. */
export interface Recipe {
  folder: string;
  /** The node that only the holder writes. */
  resource: string;
  contend(client: Client, value: string): Promise<Standing>;
  release(client: Client, node: string): Promise<unknown>;
}

const numberOf = (name: string): number => Number(name.slice(-10));

/** The lock of ZooKeeper's manual: the lowest sequence number holds it, and each of the others watches the one ahead. */
export const queue: Recipe = {
  folder: '/lock/queue',
  resource: '/lock/queue-resource',

  async contend(client, value) {
    // By this prefix a session knows its node, even if the create went unanswered.
    const prefix = `${client.session?.id}-`;
    const isOwn = (name: string): boolean => name.startsWith(prefix);
    let listing = await client.getChildren(this.folder);
    if (listing.type === 'ok' && !listing.value.children.some(isOwn)) {
      await client.create(`${this.folder}/${prefix}`, value, 'ephemeral-sequential');
      listing = await client.getChildren(this.folder);
    }
    const names = listing.type === 'ok' ? listing.value.children.toSorted((a, b) => numberOf(a) - numberOf(b)) : [];
    const place = names.findIndex(isOwn);
    const [ahead, own] = [names[place - 1], names[place]];
    if (own === undefined) return 'undecided';
    if (ahead === undefined) return { token: formatId(BigInt(numberOf(own))), node: `${this.folder}/${own}` };
    return (await client.getData(`${this.folder}/${ahead}`, true)).type === 'ok' ? 'watching' : 'undecided';
  },

  async release(client, node) {
    // An unanswered delete may commit at any time, so the session could never again trust that node.
    if ((await client.delete(node)).type !== 'ok') client.abandon();
  },
};

/** Hadoop's failover: whoever's session owns the one node is active, and leaves a breadcrumb for its successor. */
export const election: Recipe = {
  folder: '/lock/election',
  resource: '/lock/breadcrumb',

  async contend(client, value) {
    const node = `${this.folder}/active`;
    await client.create(node, value, 'ephemeral');
    const found = await client.getData(node, true);
    if (found.type !== 'ok') return 'undecided';
    const { ephemeralOwner, czxid } = found.value.stat;
    return ephemeralOwner === client.session?.id ? { token: czxid, node } : 'watching';
  },

  // A delete that went unanswered could later remove the successor's node.
  release: (client) => client.close(),
};
