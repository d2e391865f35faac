// Moves in Zab, ZooKeeper's replication protocol, that scenarios and the `protocol` nemesis both make.

import type { Cluster } from '../../harness/cluster.js';
import type { PacketRules } from '../../harness/net.js';
import type { NodeId } from '../../history/ids.js';

/** A leader remembers 500 transactions for DIFFs. */
export const TOO_MANY_FOR_A_DIFF = 510;

/** More than sockets and the proxy buffer, so that a leader whose snapshot is held has to stop halfway through its tree. */
export const BALLAST = { count: 14, bytes: 900_000 };

/**
 * Breaks a node's quorum connections and silences its votes, until what this gives is called. An `unaware` node's own
 * ends stay open, so that it notices nothing before its syncLimit has passed.
 */
export function cutOff({ links }: { links: PacketRules }, node: NodeId, { unaware = false } = {}): () => void {
  const rules = [
    links.hold([
      { from: node, port: 'election' },
      { to: node, port: 'election' },
    ]),
    links.refuse({ to: node, port: 'quorum' }, { spare: unaware ? node : undefined }),
    links.refuse({ from: node, port: 'quorum' }),
  ];
  return () => {
    for (const rule of rules) rule.lift();
  };
}

/** Keeps a leader's followers from it until it steps down, so that the running nodes elect again with no restart. */
export async function depose(
  cluster: Cluster,
  leader: NodeId,
  until: (ask: () => Promise<boolean>) => Promise<unknown>,
): Promise<void> {
  const refusal = cluster.links.refuse({ to: leader, port: 'quorum' });
  await until(async () => (await cluster.role(leader)) === 'none');
  refusal.lift();
}

/** While `meanwhile` lasts, what a leader sends to these nodes is held. It then dies with its connections. */
export async function whileUnheard<T>(
  { links }: Cluster,
  leader: NodeId,
  to: NodeId[],
  meanwhile: () => Promise<T>,
): Promise<T> {
  const sent = { from: leader, to, port: 'quorum' } as const;
  const silence = links.hold(sent);
  const outcome = await meanwhile();
  links.refuse(sent).lift();
  silence.lift();
  return outcome;
}
