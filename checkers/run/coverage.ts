import type { Checker, History } from '../../history/history.js';
import { notesOf } from '../../history/history.js';
import type { Doubt } from '../../history/result.js';
import { conditionsOf } from './conditions.js';

export const RUN_LONGER = "Give the run a longer --time-limit or fewer faults, and read the nodes' logs.";

type Doubter = (history: History) => Doubt[];

/** A checker that raises only doubts. An interrupted run gets those of `ifInterrupted` alone: the others would bury its cause. */
export function coverageBy(name: string, doubters: Doubter[], ifInterrupted: Doubter = () => []): Checker {
  return {
    name,
    reads: 'notes',
    check(history) {
      const asked = interruptionsOf(history).length > 0 ? [ifInterrupted] : doubters;
      const { limits } = conditionsOf(history);
      const hint = limits.length > 0 ? ` The cause may be ${limits.join(' or ')}.` : '';
      const doubts = asked.flatMap((doubtsOf) => doubtsOf(history));
      return { anomalies: [], doubts: doubts.map((doubt) => ({ ...doubt, cause: doubt.cause + hint })) };
    },
  };
}

/** Says why a run proves less than it was meant to. */
export const coverageChecker = coverageBy('coverage', [idleWorkOf, idleNemesesOf], interruptionsOf);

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
    // A trouble that names the step also says why it was not reached.
    .filter(
      ({ value }) =>
        value.outcome === 'not-reached' && !troubles.some(({ cause }) => cause.includes(`"${value.name}"`)),
    )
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
  if (tallies.every(({ value }) => Object.keys(value.operations).length === 0)) {
    return [{ cause: 'The load ended before any operation did.', nextStep: RUN_LONGER }];
  }
  return tallies
    .flatMap(({ value }) => Object.entries(value.operations))
    .filter(([, { succeeded }]) => succeeded === 0)
    .map(([name, { tried }]) => ({
      cause: `The operation "${name}" never succeeded in ${tried} tries.`,
      nextStep: RUN_LONGER,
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
