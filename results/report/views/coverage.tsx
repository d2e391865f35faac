// How much a verdict is worth: what was exercised, and what was checked.
import type { VNode } from 'preact';
import { count, plural, share } from '../../../history/format.js';
import type { Result } from '../../../history/result.js';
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
  const { leadership, syncs, restarts, sessions, faults, rules, isScripted } = exercise;
  const sum = (amounts: number[]): number => amounts.reduce((total, amount) => total + amount, 0);
  const counted = (amount: number, one: string, many: string) => ({
    figure: count(amount),
    label: amount === 1 ? one : many,
  });
  return (
    <Section id="exercised" title="What was exercised">
      <ul class="tiles">
        <Tile {...counted(ok, 'operation succeeded', 'operations succeeded')}>
          {count(fail)} failed, {count(info)} of unknown outcome
        </Tile>
        {faults.length === 0 && rules > 0 && (
          <Tile {...counted(rules, 'fault on a link or a disk', 'faults on links and disks')} />
        )}
        {(faults.length > 0 || (rules === 0 && !isScripted)) && (
          <Tile {...counted(sum(faults.map(({ landed }) => landed)), 'fault landed', 'faults landed')}>
            {faults.map(({ name, landed, tried }) => `${name}\xa0${landed}\xa0of\xa0${tried}`).join(', ')}
          </Tile>
        )}
        {leadership.terms.length > 0 &&
          (leadership.source === 'packets' ? (
            <Tile {...counted(leadership.terms.length, 'leader elected', 'leaders elected')}>
              one for each epoch that a quorum accepted
            </Tile>
          ) : (
            <Tile {...counted(leadership.terms.length, 'leader seen', 'leaders seen')}>
              by asking the nodes, which can miss an election
            </Tile>
          ))}
        <Tile {...counted(restarts, 'node restart', 'node restarts')} />
        {syncs.length > 0 && (
          <Tile {...counted(sum(syncs.map(({ times }) => times)), 'follower catch-up', 'follower catch-ups')}>
            {syncs.map(({ kind, times }) => `${count(times)} by ${kind}`).join(', ')}
          </Tile>
        )}
        {sessions.opened > 0 && (
          <Tile {...counted(sessions.opened, 'session opened', 'sessions opened')}>
            {plural(sessions.resumed, 'resume')}, {count(sessions.expired)} seen to expire
          </Tile>
        )}
        <ExactShare checkers={result.checkers} />
      </ul>
    </Section>
  );
}

/** Figures whose own names would mislead, since the rest of the page means something else by "node" and "operation". */
const FIGURE_WORDS = new Map([
  ['nodesCompared', 'znodes compared'],
  ['operations', 'operations in its scope'],
]);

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
            <td class="wide">
              {Object.entries(figures)
                .map(([figure, value]) => `${FIGURE_WORDS.get(figure) ?? inWords(figure)}: ${count(value)}`)
                .join('; ')}
            </td>
          </tr>
        ))}
      </Table>
      {operations.length > 0 && (
        <details>
          <summary>The workload's actions, by kind</summary>
          <Table head={['Action', 'Tried', 'Did its job']}>
            {operations.map(({ name, tried, succeeded }) => (
              <tr>
                <th scope="row">{name}</th>
                <td data-label="Tried">{count(tried)}</td>
                <td data-label="Did its job">{count(succeeded)}</td>
              </tr>
            ))}
          </Table>
        </details>
      )}
    </Section>
  );
}
