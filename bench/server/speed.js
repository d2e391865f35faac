import { median } from '../support/figures.js';
import { LOADS, openClients, rateOf } from './loads.js';
import { compare, megabytesOf, ours, theirs, withEnsemble } from './sides.js';

const SAMPLE_MS = 300;
/** A shared disk can halve its speed from one second to the next, so each ratio is of two samples that are side by side. */
const ROUNDS = 15;
/** Each JVM compiles for itself, on cores that they share. */
const WARM_UP_MS = { ours: 3000, zookeeper: 11_000 };
const LONG_SESSIONS = { maxSessionTimeout: '600000' };

async function warmUp(ensemble, msForEachNode) {
  const clients = await openClients(await ensemble.start());
  for (const until = performance.now() + msForEachNode * ensemble.nodes.length; performance.now() < until; ) {
    for (const load of LOADS) await rateOf(clients, load, 400);
  }
  return clients;
}

/** The two take turns, so that a change in the machine's speed falls on both. */
export function speed(size) {
  return withEnsemble(ours, size, LONG_SESSIONS, (own) =>
    withEnsemble(theirs, size, LONG_SESSIONS, async (other) => {
      const sides = [await warmUp(own, WARM_UP_MS.ours), await warmUp(other, WARM_UP_MS.zookeeper)];
      const label = size === 1 ? '1 node' : `${size} nodes`;
      for (const load of LOADS) {
        const rates = [[], []];
        for (let round = 0; round < ROUNDS; round++) {
          for (const [side, clients] of sides.entries()) rates[side].push(await rateOf(clients, load, SAMPLE_MS));
        }
        const ratio = median(rates[0].map((rate, round) => rate / rates[1][round]));
        compare(`${label}: ${load.name}`, rates.map(median), { atLeast: 1, ratio });
      }
      compare(`${label}: MB after these loads`, [own, other].map(megabytesOf), { atMost: 0.5 });
    }),
  );
}
