// How much a verdict is worth: what was exercised, and what was checked.
import type { VNode } from 'preact';
import type { Result } from '../../../history/result.js';
import { count, share } from '../../format.js';
import { Badge, Section, Table, Tile } from '../../html/parts.js';
import type { Exercise } from '../exercise.js';
import { VERDICTS } from './looks.js';

function ExactShare({ checkers }: Pick<Result, 'checkers'>): VNode | null {
  const { replies, checkedExactly } =
    checkers.find(({ figures }) => figures?.checkedExactly !== undefined)?.figures ?? {};
  if (!replies || checkedExactly === undefined) return null;
  return (
    <Tile figure={share(checkedExactly, replies)} label="of replies checked exactly">
      {count(checkedExactly)} of {count(replies)}, against the replayed tree
    </Tile>
  );
}

export function Exercised({ result, exercise }: { result: Result; exercise: Exercise }): VNode {
  const { ok, fail, info } = result.operations;
  const { elections, syncs, restarts, sessions, faults, rules } = exercise;
  const sum = (amounts: number[]): string => count(amounts.reduce((total, amount) => total + amount, 0));
  return (
    <Section id="exercised" title="What was exercised">
      <ul class="tiles">
        <Tile figure={count(ok)} label="operations succeeded">
          {count(fail)} failed, {count(info)} of unknown outcome
        </Tile>
        {faults.length === 0 && rules > 0 ? (
          <Tile figure={count(rules)} label="faults on links and disks" />
        ) : (
          <Tile figure={sum(faults.map(({ landed }) => landed))} label="faults landed">
            {faults.map(({ name, landed, tried }) => `${name} ${landed} of ${tried}`).join(', ')}
          </Tile>
        )}
        <Tile figure={count(elections)} label="leaders elected">
          the first included; node restarts: {count(restarts)}
        </Tile>
        {syncs.length > 0 && (
          <Tile figure={sum(syncs.map(({ times }) => times))} label="follower catch-ups">
            {syncs.map(({ kind, times }) => `${count(times)} by ${kind}`).join(', ')}
          </Tile>
        )}
        <Tile figure={count(sessions.opened)} label="sessions opened">
          {count(sessions.resumed)} resumes, {count(sessions.expired)} seen to expire
        </Tile>
        <ExactShare checkers={result.checkers} />
      </ul>
    </Section>
  );
}

/** `checkedExactly` and `checked-exactly` as "checked exactly". */
function inWords(name: string): string {
  return name.replace(/(?<=[a-z])[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`).replaceAll('-', ' ');
}

export function Checked({ result, operations = [] }: { result: Result; operations?: Exercise['operations'] }): VNode {
  return (
    <Section id="checked" title="What was checked">
      <Table head={['Checker', 'Verdict', 'Figures']}>
        {result.checkers.map(({ name, verdict, figures = {} }) => (
          <tr>
            <th scope="row">{name}</th>
            <td>
              <Badge look={VERDICTS[verdict]} />
            </td>
            <td>
              {Object.entries(figures)
                .map(([figure, value]) => `${inWords(figure)}: ${count(value)}`)
                .join('; ')}
            </td>
          </tr>
        ))}
      </Table>
      {operations.length > 0 && (
        <details>
          <summary>The workload's operations, by kind</summary>
          <Table head={['Operation', 'Tried', 'Did its job']}>
            {operations.map(({ name, tried, succeeded }) => (
              <tr>
                <th scope="row">{name}</th>
                <td>{count(tried)}</td>
                <td>{count(succeeded)}</td>
              </tr>
            ))}
          </Table>
        </details>
      )}
    </Section>
  );
}
