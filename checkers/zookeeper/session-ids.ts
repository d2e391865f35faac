import type { History } from '../../history/history.js';
import type { Id, NodeId } from '../../history/ids.js';
import type { Call } from '../../systems/zookeeper/history/requests.js';
import { append } from '../collections.js';
import { conditionsOf } from '../run/conditions.js';

/** A server counts its ids up from a seed, whose last four hexadecimal digits are zero. */
const COUNTER_DIGITS = 4;

const seedOf = (id: Id): string => id.slice(0, -COUNTER_DIGITS);
const counterOf = (id: Id): number => Number.parseInt(id.slice(-COUNTER_DIGITS), 16);

/**
 * The ids that may belong to two sessions at once. Once two servers are seen to share a seed, that is every id that the
 * other has counted past, since it may have given the twin to a handshake that got no answer. `reaches` says how far each
 * server has counted, for each such seed of the run so far, and is brought up to date.
 */
export function sharedIdsOf(handshakes: Call<'connect'>[], reaches: Map<string, Map<NodeId, number>>): Set<Id> {
  const unanswered = new Map<NodeId, number>();
  const bySeed = new Map<string, { id: Id; node: NodeId }[]>();
  for (const handshake of handshakes) {
    const { node, value } = handshake;
    if (value.resume !== undefined) continue;
    if (handshake.type === 'info') unanswered.set(node, (unanswered.get(node) ?? 0) + 1);
    if (handshake.type === 'ok') append(bySeed, seedOf(handshake.value.session), { id: handshake.value.session, node });
  }

  const shared = new Set<Id>();
  for (const [seed, grants] of bySeed) {
    const seen = new Set<Id>();
    for (const { id } of grants) (seen.has(id) ? shared : seen).add(id);
    if (seen.size === grants.length && !reaches.has(seed)) continue;
    const reach = reaches.get(seed) ?? new Map<NodeId, number>();
    reaches.set(seed, reach);
    for (const { id, node } of grants) {
      reach.set(node, Math.max(reach.get(node) ?? 0, counterOf(id) + (unanswered.get(node) ?? 0)));
    }

    for (const { id, node } of grants) {
      if ([...reach].some(([other, last]) => other !== node && counterOf(id) <= last)) shared.add(id);
    }
  }
  return shared;
}

/**
 * Whether an id was given twice for one of two known reasons. A server's seeds come from its clock, which may have been set back. And
 * old releases let the seed's sign overwrite the byte that holds the server's number.
 */
export function isKnownCollision(history: History, id: Id, openings: Call[]): boolean {
  const [{ node }, to] = [openings[0] as Call, (openings.at(-1) as Call).completedAt];
  const isOneServers = openings.every((opening) => opening.node === node);
  return /^0xff[\da-f]{14}$/.test(id) || (isOneServers && conditionsOf(history).clockSpread({ from: 0, to }, node) > 0);
}
