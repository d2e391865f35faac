import type { VNode } from 'preact';
import { namesOf } from '../../../history/collections.js';
import { count } from '../../../history/format.js';
import { type Entry, type Night, STATUSES, worstFirst } from '../../campaigns/night.js';
import { Matrix, Section } from '../../html/parts.js';
import type { Links } from '../addresses.js';
import { Legend, Mark } from './marks.js';

const MOST_NIGHTS = 28;
const TALLEST_COLUMN = 40;

/** Scenarios touch many releases, one run each, so they share a row. */
const rowOf = ({ kind, target }: Entry): string => (kind === 'scenario' ? 'known bugs' : target);
const operationsOf = ({ entries }: Night): number => entries.reduce((sum, { operations = 0 }) => sum + operations, 0);

function Strip({ nights, links }: { nights: Night[]; links: Links }): VNode {
  const rows = namesOf(
    nights.flatMap(({ entries }) => entries),
    rowOf,
  );
  const worstOf = (night: Night, row: string): Entry[] =>
    worstFirst(night.entries.filter((entry) => rowOf(entry) === row)).slice(0, 1);
  const most = Math.max(1, ...nights.map(operationsOf));
  return (
    <figure class="strip">
      <Legend entries={rows.flatMap((row) => nights.flatMap((night) => worstOf(night, row)))} />
      <Matrix name="The worst run of each night" head={['The worst run of', ...nights.map(({ date }) => date)]}>
        {rows.map((row) => (
          <tr>
            <th scope="row">{row}</th>
            {nights.map((night) => (
              <td>
                {worstOf(night, row).map(({ status, digest }) => (
                  <Mark
                    look={STATUSES[status]}
                    label={`${row}, ${night.date}: ${STATUSES[status].word}`}
                    address={`${links.night(night)}#${digest}`}
                  />
                ))}
              </td>
            ))}
          </tr>
        ))}
        <tr>
          <th scope="row">
            operations checked <small>at most {count(most)} a night</small>
          </th>
          {nights.map((night) => (
            <td class="column" title={count(operationsOf(night))}>
              <span style={{ height: `${Math.ceil((TALLEST_COLUMN * operationsOf(night)) / most)}px` }} />
              <span class="spoken">{count(operationsOf(night))}</span>
            </td>
          ))}
        </tr>
      </Matrix>
    </figure>
  );
}

/** `nights` are newest first, and so are the columns, since a narrow screen shows only the first few. */
export function Trend({ nights, links }: { nights: Night[]; links: Links }): VNode {
  return (
    <Section id="trend" title="Over the nights, newest first">
      <Strip nights={nights.slice(0, MOST_NIGHTS)} links={links} />
    </Section>
  );
}
