import type { VNode } from 'preact';
import type { Party } from '../../../history/notes.js';
import { instant, plural } from '../../format.js';
import { partyName } from '../describe.js';
import type { Exchange, ExchangeRow } from '../exchange.js';

const FATES = { passed: '', held: '‖ held', released: '▶ released', cut: '✗ cut' };

/** Each party has two columns of the grid, and its lifeline runs between them. */
function Row({ row, lifeline }: { row: ExchangeRow; lifeline: (party: Party) => number }): VNode {
  if (row.kind === 'gap') return <li class="gap">{plural(row.packets, 'other recorded packet')}</li>;
  const time = <time>{instant(row.seconds)}</time>;
  if (row.kind === 'change') {
    return (
      <li>
        {time}
        <span class="change" style={{ gridColumn: `${lifeline(row.party) - 1} / span 2` }}>
          <span class="spoken">{partyName(row.party)}: </span>
          {row.label}
        </span>
      </li>
    );
  }
  const [from, to] = [lifeline(row.from), lifeline(row.to)];
  return (
    <li>
      {time}
      <span
        class={`message ${row.fate} ${from < to ? 'rightward' : 'leftward'}${row.concerned ? ' concerned' : ''}`}
        style={{ gridColumn: `${Math.min(from, to)} / ${Math.max(from, to)}` }}
      >
        <span class="spoken">
          {partyName(row.from)} to {partyName(row.to)}:{' '}
        </span>
        {FATES[row.fate] && <b class="fate">{FATES[row.fate]} </b>}
        {row.label}
      </span>
    </li>
  );
}

/** A message diagram: a lifeline for each party, with time running down. */
export function Diagram({ exchange: { parties, rows } }: { exchange: Exchange }): VNode {
  const lifeline = (party: Party): number => 2 * parties.indexOf(party) + 3;
  return (
    <figure>
      <div class="scrolls">
        <ol class="diagram" style={{ '--parties': parties.length }}>
          <li class="parties" aria-hidden="true">
            {parties.map((party) => (
              <b style={{ gridColumn: `${lifeline(party) - 1} / span 2` }}>{partyName(party)}</b>
            ))}
          </li>
          {rows.map((row) => (
            <Row row={row} lifeline={lifeline} />
          ))}
        </ol>
      </div>
      <figcaption>
        Time runs down. Bold messages carry this finding's sessions or zxids. A held packet waits in the harness's proxy
        until it is released; at a cut one, the proxy closed the link.
      </figcaption>
    </figure>
  );
}
