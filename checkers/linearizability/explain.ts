import type { Anomaly, WitnessOperation } from '../../history/result.js';
import { BudgetSpent } from '../budget.js';
import { shorten, show } from '../fingerprint.js';
import { eventsOfWitnesses, witnessOf } from '../witness.js';
import { LEVEL } from './configurations.js';
import type { Problem } from './explorer.js';
import { NONE } from './machine.js';
import type { Operation } from './model.js';
import { type Impasse, sweep } from './sweep.js';

const MOST_PINS = 8;
const MOST_STATES = 8;
/** The verdict is known by now, so a smaller witness is worth only so much. */
const WORK_TO_SHRINK = 300_000;
/** How many operations back to look for the write that would have made the unplaceable one possible. */
const FARTHEST_SOURCE = 10_000;

export function explain<State, Action>(
  problem: Problem<State, Action>,
  impasse: Impasse,
  key?: string | number,
): Anomaly {
  const { model, operations, states } = problem.timeline.machine;
  const witness = (number: number): WitnessOperation => {
    const operation = operations[number] as Operation<Action>;
    return witnessOf(operation, shorten(model.describeAction?.(operation.action) ?? show(operation.action)));
  };
  const unplaceable = witness(impasse.level);
  const pins = new Set([...contextOf(problem, impasse), ...neededOperations(impasse).slice(-MOST_PINS)]);
  const pinning = [...pins, ...unansweredSource(problem, impasse, [...pins])]
    .map(witness)
    .sort((a, b) => a.invoked - b.invoked);
  const possibleStates = impasse.states
    .slice(0, MOST_STATES)
    .map((state) => shorten(model.describeState?.(states[state] as State) ?? show(states[state])));
  if (impasse.states.length > MOST_STATES) possibleStates.push(`one of ${impasse.states.length - MOST_STATES} others`);

  const where = key === undefined ? '' : ` on key ${show(key)}`;
  const refusal = unplaceable.outcome === 'fail' ? 'the failure of ' : '';
  const nearby = pinning
    .map(({ label, process, outcome }) => `${label} (process ${process}${outcome === 'info' ? ', unanswered' : ''})`)
    .join(', ');
  return {
    type: 'non-linearizable',
    message:
      `No order of the operations${where} explains ${refusal}${unplaceable.label} by process ${unplaceable.process}: ` +
      `the state could only be ${possibleStates.join(' or ')}.${nearby && ` That follows from ${nearby}.`}`,
    guarantee: 'Each operation takes effect at one instant between its invocation and its completion.',
    events: eventsOfWitnesses([...pinning, unplaceable]),
    evidence: { kind: 'linearization', unplaceable, pinning, possibleStates, key },
  };
}

/** The recent operations without which there would be no impasse: it stays even if all the others are waived. */
function neededOperations({ problem, level, window, effort }: Impasse): number[] {
  const firstLevel = window.from.cells[LEVEL] as number;
  const candidates = Array.from({ length: level - firstLevel }, (_, index) => firstLevel + index);
  let work = 0;
  let { waived } = window;
  const staysStuck = (trial: Set<number>): boolean => {
    const search = sweep(problem, effort, { ...window, waived: trial });
    while (work < WORK_TO_SHRINK) {
      const turn = search.next();
      if (turn.done) return turn.value.impasse !== undefined;
      work += turn.value;
    }
    return false;
  };
  const waiveWhatCanBe = (operations: number[]): void => {
    const trial = new Set([...waived, ...operations]);
    if (staysStuck(trial)) waived = trial;
    else if (operations.length > 1 && work < WORK_TO_SHRINK) {
      waiveWhatCanBe(operations.slice(0, operations.length >> 1));
      waiveWhatCanBe(operations.slice(operations.length >> 1));
    }
  };
  try {
    waiveWhatCanBe(candidates.filter((operation) => operation !== window.anchor && !waived.has(operation)));
  } catch (error) {
    if (!(error instanceof BudgetSpent)) throw error;
  }
  return candidates.filter((operation) => !waived.has(operation));
}

/** If no write among the pins leaves the only possible state, the last unanswered one that could have. */
function unansweredSource({ timeline }: Problem, { level, states }: Impasse, pins: number[]): number[] {
  const { machine, firstLevel, levels } = timeline;
  const [state] = states;
  if (states.length > 1 || state === 0) return [];
  const starts = [0, ...pins.map((pin) => machine.next(0, pin)).filter((start) => start !== NONE)];
  const leavesIt = (operation: number): boolean =>
    starts.some((start) => start !== state && machine.next(start, operation) === state);
  if (pins.some(leavesIt)) return [];
  for (let operation = machine.operations.length - 1; operation >= levels; operation--) {
    if ((firstLevel[operation] as number) <= level && leavesIt(operation)) return [operation];
  }
  return [];
}

/** The last write that returned before the operation began, and the last one that would have made it possible. */
function contextOf({ timeline }: Problem, { level, states }: Impasse): number[] {
  const { machine, firstLevel } = timeline;
  const isWrite = (operation: number): boolean => machine.effects[operation] !== 'read';
  let last = (firstLevel[level] as number) - 1;
  while (last >= 0 && !isWrite(last)) last--;

  const starts = [0, ...states.slice(0, MOST_STATES)];
  const enables = (operation: number): boolean =>
    starts.some((state) => {
      const after = machine.next(state, operation);
      return after !== NONE && after !== state && machine.next(after, level) !== NONE;
    });
  let source = level - 1;
  while (source >= 0 && !(isWrite(source) && enables(source)))
    source = level - source < FARTHEST_SOURCE ? source - 1 : NONE;
  return [source, last].filter((operation) => operation !== NONE);
}
