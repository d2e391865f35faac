import { type Checker, type History, notesOf } from '../../history/history.js';
import type { Anomaly, Doubt } from '../../history/result.js';
import { carried, runningTotals } from '../collections.js';
import { replayOf } from './replay/index.js';
import type { Owner } from './replay/nodes.js';
import { beforeRewind } from './rewind.js';
import { sessionsOf } from './session-lives.js';

export function isAboutEphemerals({ type }: Anomaly): boolean {
  return type === 'orphaned-ephemeral' || type === 'lost-ephemeral';
}

const countedOf = carried(() => new WeakSet<Owner>());
const totalsOf = runningTotals();

/** Reports the ephemeral nodes that outlived their sessions or went before them, as the replay found them. */
export const ephemeralChecker: Checker = {
  name: 'ephemerals',
  reads: 'parts',
  check(whole) {
    const history = beforeRewind(whole);
    const { anomalies, owners } = replayOf(history);
    const counted = countedOf(history);
    const ended = [...owners.values()].filter((owner) => owner.end && !counted.has(owner));
    for (const owner of ended) counted.add(owner);
    return {
      anomalies: anomalies.filter(isAboutEphemerals),
      doubts: leftoversOf(history),
      figures: totalsOf(history, { sessionsEnded: ended.length }),
    };
  },
};

/** By the final reading every session was closed or abandoned, so an ephemeral that is left needs a verdict. */
function leftoversOf(history: History): Doubt[] {
  const { owners, anomalies } = replayOf(history);
  const orphans = new Set(
    anomalies.flatMap(({ type, sessions = [] }) => (type === 'orphaned-ephemeral' ? sessions : [])),
  );
  const replicas = notesOf(history, 'replica').filter(({ value }) => value.occasion !== 'quiet');
  const lastRound = replicas.at(-1)?.value.round;
  const leftovers = new Map<string, string>();
  for (const { value } of replicas.filter((replica) => replica.value.round === lastRound)) {
    for (const entry of value.entries) {
      const owner = 'stat' in entry ? entry.stat.ephemeralOwner : undefined;
      if (owner && sessionsOf(history).has(owner) && !owners.get(owner)?.hasOrphan && !orphans.has(owner))
        leftovers.set(entry.path, owner);
    }
  }
  const [first] = leftovers;
  if (!first) return [];
  const others = leftovers.size > 1 ? ` So were ${leftovers.size - 1} more.` : '';
  return [
    {
      cause: `The ephemeral node ${first[0]} was left at the end, and its session ${first[1]} was not proved dead.${others}`,
      nextStep: "Repeat the run. If it happens again, look in the leader's log for why the session did not expire.",
    },
  ];
}
