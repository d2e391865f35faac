import type { VNode } from 'preact';
import { distinct } from '../../../history/collections.js';
import { clip, count } from '../../../history/format.js';
import type { Evidence, WitnessOperation } from '../../../history/result.js';
import { LeftOut } from '../../html/parts.js';
import { OUTCOMES } from './looks.js';

const MOST_OPERATIONS = 40;
const MOST_STATES = 12;
export const LONGEST_LABEL = 600;

export function processName({ process }: WitnessOperation): string {
  return /^\d+$/.test(process) ? `process ${process}` : process;
}

/** Operations as bars, to the scale of order alone: what matters is which overlap, and not by how much. */
export function Overlaps({
  operations,
  culprit,
}: {
  operations: WitnessOperation[];
  culprit?: WitnessOperation;
}): VNode {
  const shown = operations.slice(0, MOST_OPERATIONS).sort((a, b) => a.invoked - b.invoked);
  const endOf = ({ completed, outcome }: WitnessOperation): number =>
    outcome === 'info' ? Infinity : (completed ?? Infinity);
  const positions = distinct(shown.flatMap((operation) => [operation.invoked, endOf(operation)])).sort((a, b) => a - b);
  const percentOf = (steps: number): string => `${((100 * steps) / positions.length).toFixed(2)}%`;
  return (
    <figure>
      <ol class="overlaps">
        {shown.map((operation) => {
          const [first, last] = [positions.indexOf(operation.invoked), positions.indexOf(endOf(operation))];
          return (
            <li class={operation === culprit ? 'culprit' : undefined}>
              {operation === culprit && <b>✗ Cannot be placed: </b>}
              <code>{clip(operation.label, LONGEST_LABEL)}</code>
              <small>
                {processName(operation)}; {OUTCOMES[operation.outcome].word}; {describePositions(operation)}
              </small>
              <span
                class={`extent ${operation.outcome}`}
                style={{ marginLeft: percentOf(first), width: percentOf(last - first + 1) }}
              />
            </li>
          );
        })}
      </ol>
      <figcaption>
        Time runs to the right, not to scale. Each operation can take effect only at some instant within its bar.
      </figcaption>
      <LeftOut amount={operations.length - shown.length} what="operation" where="the result's JSON" />
    </figure>
  );
}

export function describePositions({ invoked, completed }: WitnessOperation): string {
  return completed === undefined ? `from event ${count(invoked)}` : `events ${count(invoked)} to ${count(completed)}`;
}

export function Linearization({ evidence }: { evidence: Extract<Evidence, { kind: 'linearization' }> }): VNode {
  const { unplaceable, pinning, possibleStates } = evidence;
  return (
    <>
      <Overlaps operations={[unplaceable, ...pinning]} culprit={unplaceable} />
      {possibleStates.length > 0 && (
        <p>
          When the marked operation ended, the state could only have been{' '}
          {possibleStates.slice(0, MOST_STATES).map((state, at) => (
            <>
              {at > 0 && ' or '}
              <code class="chip">{clip(state, LONGEST_LABEL)}</code>
            </>
          ))}
          {possibleStates.length > MOST_STATES && ` or ${count(possibleStates.length - MOST_STATES)} others`}, which
          does not explain its result.
        </p>
      )}
    </>
  );
}
