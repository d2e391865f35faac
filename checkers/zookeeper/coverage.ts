import { type Checker, type History, notesOf } from '../../history/history.js';
import type { Notes } from '../../history/notes.js';
import type { Doubt } from '../../history/result.js';
import { isBarrier, tellsOfState } from './calls.js';
import { conditionsOf } from './conditions.js';
import { connectionsOf } from './connections.js';
import { membersAt } from './members.js';
import { roundsAtRest } from './replicas.js';
import { describeCall } from './wording.js';

/** A rare kind of request may meet a fault once or twice by chance. */
const TRIES_THAT_COUNT = 3;

/** With no fault in force a session expires now and then, and takes a request with it. */
const MOST_UNANSWERED = { count: 10, share: 0.1 };
const CALM_TICKS = 20;

/** Says why a run proves less than it was meant to. */
export const coverageChecker: Checker = {
  name: 'coverage',
  check(history) {
    const interruptions = interruptionsOf(history);
    // What an interrupted run left undone follows from the interruption, and would only bury it.
    const doubts =
      interruptions.length > 0
        ? interruptions
        : [idleWorkOf, unansweredOf, idleNemesesOf, undatedWritesOf, unreadReplicasOf].flatMap((doubtsOf) =>
            doubtsOf(history),
          );
    const { limits } = conditionsOf(history);
    const hint = limits.length > 0 ? ` The cause may be ${limits.join(' or ')}.` : '';
    return { anomalies: [], doubts: doubts.map((doubt) => ({ ...doubt, cause: doubt.cause + hint })) };
  },
};

function interruptionsOf(history: History): Doubt[] {
  if (history.damage) {
    return [
      {
        cause: `The history is damaged: ${history.damage}.`,
        nextStep: 'Restore the file from a copy, or repeat the run.',
      },
    ];
  }
  const troubles = notesOf(history, 'trouble').map(({ value: { cause, nextStep, log } }) => ({
    cause,
    nextStep,
    ...(log && { log }),
  }));
  const steps = notesOf(history, 'step')
    .filter(({ value }) => value.outcome === 'not-reached')
    .map(({ value }) => ({
      cause: `The step "${value.name}" was not reached, so the run was not carried through.`,
      nextStep: "Repeat the run. If it stops at the same step, read the nodes' logs for what they did instead.",
    }));
  if (troubles.length + steps.length > 0 || notesOf(history, 'end').length > 0) return [...troubles, ...steps];
  return [{ cause: 'The history was cut short before the run ended.', nextStep: 'Repeat the run, and let it finish.' }];
}

/** A scenario has no tally: it leaves requests unanswered on purpose, and its steps say whether it did its work. */
function idleWorkOf(history: History): Doubt[] {
  const tallies = notesOf(history, 'tally');
  if (tallies.length === 0) return [];
  const nextStep = "Give the run a longer --time-limit or fewer faults, and read the nodes' logs.";
  const operations = tallies
    .flatMap(({ value }) => Object.entries(value.operations))
    .filter(([, { succeeded }]) => succeeded === 0)
    .map(([name, { tried }]) => ({ cause: `The operation "${name}" never succeeded in ${tried} tries.`, nextStep }));

  if (tallies.every(({ value }) => Object.keys(value.operations).length === 0)) {
    return [{ cause: 'The load ended before any operation did.', nextStep }];
  }

  const succeeded = new Set<string>();
  const failures = new Map<string, { tried: number; error: string }>();
  for (const call of history.calls) {
    if (succeeded.has(call.f)) continue;
    // Some servers hang up on a close without a reply.
    if (call.type === 'ok' || tellsOfState(call) || (call.f === 'close' && call.error === 'ConnectionLoss'))
      succeeded.add(call.f);
    else if (call.error !== 'NotSent') {
      failures.set(call.f, { tried: (failures.get(call.f)?.tried ?? 0) + 1, error: call.error });
    }
  }
  const requests = [...failures]
    .filter(([name, { tried }]) => !succeeded.has(name) && tried >= TRIES_THAT_COUNT)
    .map(([name, { tried, error }]) => ({
      cause: `None of ${tried} ${name} requests succeeded; the last ended in ${error}.`,
      nextStep,
    }));
  return [...operations, ...requests];
}

/** A lost connection excuses anything, so a server that keeps hanging up with no fault in force has been tested by little. */
function unansweredOf(history: History): Doubt[] {
  const conditions = conditionsOf(history);
  const counts = new Map<string, { sent: number; lost: number }>();
  for (const { calls } of notesOf(history, 'tally').length > 0 ? connectionsOf(history).values() : []) {
    for (const call of calls) {
      // Nothing behind a close is answered.
      if (call.f === 'close') break;
      const isCalm = conditions.calmSince(call.completedAt) < call.invokedAt - CALM_TICKS * conditions.tick;
      if (call.f === 'connect' || !(isCalm || conditions.isForeign)) continue;
      const count = counts.get(call.f) ?? { sent: 0, lost: 0 };
      counts.set(call.f, count);
      count.sent++;
      if (call.type !== 'info') continue;
      count.lost++;
      // What was pipelined behind it was lost for the same reason.
      break;
    }
  }
  return [...counts]
    .filter(([, { sent, lost }]) => lost >= MOST_UNANSWERED.count && lost > MOST_UNANSWERED.share * sent)
    .map(([f, { sent, lost }]) => ({
      cause: `${lost} of ${sent} ${f} requests got no answer, with no fault in force.`,
      nextStep: "Read the nodes' logs for why they hang up, and repeat the run on a machine with less load.",
    }));
}

function idleNemesesOf(history: History): Doubt[] {
  const { nemeses = [], required = [] } = notesOf(history, 'tally')[0]?.value ?? {};
  const hasLanded = (name: string): boolean => history.faults.some(({ f, landed }) => f === name && landed);
  const missed = nemeses.some(hasLanded) ? required.filter((name) => !hasLanded(name)) : nemeses;
  if (missed.length === 0) return [];
  const why = history.faults.findLast(({ f, evidence }) => missed.includes(f) && evidence)?.evidence;
  return [
    {
      cause: `No fault of ${missed.join(', ')} landed${why ? ` (the last one tried: ${why})` : ''}.`,
      nextStep: 'Give the run a longer --time-limit, or choose faults that suit this target.',
    },
  ];
}

/** The replay would take such writes for unanswered ones, which may never have happened. */
function undatedWritesOf({ calls }: History): Doubt[] {
  const write = calls.find((call) => call.zxid === undefined && isBarrier(call));
  if (!write) return [];
  return [
    {
      cause: `The reply to ${describeCall(write)} had no zxid, so the order of writes could not be checked.`,
      nextStep: "Have the server put each write's zxid in the header of its reply, as ZooKeeper does.",
    },
  ];
}

/** A quiet round will not do: sessions have not expired by then, and it says nothing of what is on disk. */
function unreadReplicasOf(history: History): Doubt[] {
  const { voters, observers } = membersAt(history);
  const isWhole = (occasion: Notes['replica']['occasion']): boolean =>
    roundsAtRest(history).some((round) =>
      [...voters, ...observers].every((node) =>
        round.some(
          ({ value }) =>
            value.node === node && value.occasion === occasion && value.entries.some((entry) => 'data' in entry),
        ),
      ),
    );
  const finalPhase = notesOf(history, 'phase').find(({ value }) => value.name === 'final')?.index ?? Infinity;
  const wereRestarted = notesOf(history, 'node').some(
    ({ index, value }) => index > finalPhase && value.state === 'killed',
  );
  if (isWhole('final') && (!wereRestarted || isWhole('restarted'))) return [];
  const when = isWhole('final') ? 'their restarts' : 'the load';
  return [
    {
      cause: `The replicas were never all read at rest after ${when}, so they could not be compared.`,
      nextStep: "Repeat the run. If it happens again, read the nodes' logs for what keeps changing the tree.",
    },
  ];
}
