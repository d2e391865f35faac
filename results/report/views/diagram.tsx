import type { VNode } from 'preact';
import { instant, plural } from '../../../history/format.js';
import type { Party } from '../../../history/notes.js';
import { partyName } from '../describe.js';
import type { Exchange, ExchangeRow } from '../exchange.js';

/** With more, there is no room for a label between two lifelines. */
const MOST_ROOMY_PARTIES = 4;

const FATES = { passed: '', held: '‖ held', released: '▶ released', cut: '✗ cut' };

const PACKETS: Record<string, string> = {
  REQUEST: "a follower passes a client's write to the leader",
  PROPOSAL: 'the leader asks a follower to log a write',
  ACK: 'the follower has logged it',
  COMMIT: 'a majority has, so it is to be applied',
  INFORM: 'an observer is told of a committed write',
  DIFF: 'a follower catches up from the writes that it missed',
  TRUNC: 'a follower must drop writes that were never committed',
  SNAP: "a follower catches up from a copy of the leader's tree",
  NEWLEADER: 'the follower has been sent all that it missed',
  UPTODATE: 'the follower may serve clients',
};

/** Each party has two columns of the grid, and its lifeline runs between them. */
function Row({ row, lifeline }: { row: ExchangeRow; lifeline: (party: Party) => number }): VNode {
  if (row.kind === 'gap') return <li class="gap">{plural(row.packets, 'other packet')}</li>;
  const time = <time>{instant(row.seconds)}</time>;
  if (row.kind === 'heading') {
    return (
      <li>
        {time}
        <span class="heading">{row.label}</span>
      </li>
    );
  }
  if (row.kind === 'change') {
    return (
      <li style={{ '--from': lifeline(row.party) - 1, '--to': lifeline(row.party) + 1 }}>
        {time}
        <span class="change">
          <span class="ends">{partyName(row.party)}: </span>
          {row.label}
        </span>
      </li>
    );
  }
  const [from, to] = [lifeline(row.from), lifeline(row.to)];
  return (
    <li
      class={`message ${row.fate} ${from < to ? 'rightward' : 'leftward'}${row.concerned ? ' concerned' : ''}`}
      style={{ '--from': Math.min(from, to), '--to': Math.max(from, to) }}
    >
      {time}
      <span class="label">
        <span class="ends">
          {partyName(row.from)} to {partyName(row.to)}:{' '}
        </span>
        {FATES[row.fate] && <b class="fate">{FATES[row.fate]} </b>}
        {row.label}
      </span>
      <span class="arrow" />
    </li>
  );
}

/** A message diagram: a lifeline for each party, with time running down. */
export function Diagram({ exchange: { parties, leader, rows } }: { exchange: Exchange }): VNode {
  const lifeline = (party: Party): number => 2 * parties.indexOf(party) + 3;
  const shown = new Set(rows.map((row) => row.kind === 'message' && row.packet));
  const fates = new Set(rows.map((row) => row.kind === 'message' && row.fate));
  return (
    <figure>
      <figcaption class="above">
        Time runs down{leader !== undefined && `, and ${partyName(leader)} leads at first`}. Bold messages carry this
        finding's sessions or zxids.
        {fates.has('held') && " A held packet waits in the harness's proxy until it is released."}
        {fates.has('cut') && ' At a cut packet, the proxy closed the link.'}
        {Object.entries(PACKETS).map(
          ([name, meaning]) =>
            shown.has(name) && (
              <>
                {' '}
                <b>{name}</b>: {meaning}.
              </>
            ),
        )}
      </figcaption>
      <ol
        class={parties.length > MOST_ROOMY_PARTIES ? 'diagram' : 'diagram roomy'}
        style={{ '--parties': parties.length }}
      >
        <li class="parties" aria-hidden="true">
          {parties.map((party) => (
            <span style={{ gridColumn: `${lifeline(party) - 1} / span 2` }}>{partyName(party)}</span>
          ))}
        </li>
        {rows.map((row) => (
          <Row row={row} lifeline={lifeline} />
        ))}
      </ol>
    </figure>
  );
}
