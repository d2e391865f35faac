import type { VNode } from 'preact';
import { instant, plural } from '../../../history/format.js';
import { NO_ID } from '../../../systems/zookeeper/history/ids.js';
import { LeftOut } from '../../html/parts.js';
import type { CatchUp } from '../catch-ups.js';
import { nodeName, nodeNames } from '../describe.js';
import type { Term } from '../leadership.js';
import type { Parting, PartingRow } from '../parting.js';

const ENDS: Record<string, string> = { DIFF: 'up to', TRUNC: 'back to', SNAP: 'with a snapshot at' };

function describeCatchUp({ node, leader, how, seconds, from, to }: CatchUp): string {
  const zxids = [from && `from ${from}`, to && to !== NO_ID && `${ENDS[how]} ${to}`].filter(Boolean).join(' ');
  return `${how} of ${nodeName(node)} by ${nodeName(leader)} at ${instant(seconds).replace(' ', '\xa0')}${zxids && `, ${zxids}`}`;
}

function describeCourse({ proposals, reached }: NonNullable<CatchUp['course']>): string {
  const { count = 0, first, last, runs = [] } = proposals ?? {};
  const which = count > 1 ? `, ${first} to ${last}` : count === 1 ? `, ${first}` : '';
  const gaps = runs.length > 1 ? `, in ${runs.length} stretches` : '';
  return `It carried ${plural(count, 'proposal')}${which}${gaps}.${reached === 'UPTODATE' ? '' : ' It was not completed.'}`;
}

function Row({ row, parting: { nodes, place } }: { row: PartingRow; parting: Parting }): VNode {
  if (row.kind === 'catch-up') {
    return (
      <tr class="catch-up">
        {nodes.map((node) => (
          <td>{node === row.catchUp.node && <span aria-hidden="true">⟳</span>}</td>
        ))}
        <th scope="row">
          {describeCatchUp(row.catchUp)}
          {row.catchUp.course && <small>{describeCourse(row.catchUp.course)}</small>}
        </th>
      </tr>
    );
  }
  const { first, last, count, lacking } = row;
  return (
    <tr class={row === place ? 'place' : undefined}>
      {nodes.map((node) => (
        <td class={lacking.includes(node) ? 'lacks' : 'has'}>
          <span role="img" aria-label={lacking.includes(node) ? 'lacks' : 'has'}>
            {lacking.includes(node) ? '✗' : '✓'}
          </span>
        </td>
      ))}
      <th scope="row">
        {row === place && <b>They part here.</b>}
        <code>{first === last ? first : `${first} to ${last}`}</code>
        <small>
          {plural(count, 'transaction')}
          {lacking.length > 0 && `, not on ${nodeNames(lacking)}`}
        </small>
      </th>
    </tr>
  );
}

/** A column for each replica, with the order of transactions running down. */
export function PartingPicture({ parting, terms }: { parting: Parting; terms: Term[] }): VNode {
  const { nodes, rows, leftOut } = parting;
  const heading = (epoch: number): VNode => {
    const term = terms.find((each) => each.epoch === epoch);
    return (
      <tr class="epoch">
        <th colspan={nodes.length + 1}>
          {epoch === 0 ? 'Before the first epoch' : `Epoch ${epoch}`}
          {term && `, led by ${nodeName(term.leader)}`}
        </th>
      </tr>
    );
  };
  return (
    <figure>
      <table class="parting">
        <thead>
          <tr>
            {nodes.map((node) => (
              <th scope="col" class="node">
                <span class="word">node </span>
                {node}
              </th>
            ))}
            <th scope="col">In order of zxid</th>
          </tr>
        </thead>
        <tbody>
          {rows.map((row, at) => (
            <>
              {row.epoch !== rows[at - 1]?.epoch && heading(row.epoch)}
              <Row row={row} parting={parting} />
            </>
          ))}
        </tbody>
      </table>
      <figcaption>
        ✗ marks transactions that a replica's tree shows it to lack, and ✓ those that it agrees with. Only transactions
        that left a mark on a tree are counted. ⟳ is a catch-up, placed after the last zxid that its node had; empty
        ones of replicas that agree are not shown.
      </figcaption>
      <LeftOut amount={leftOut} what="row" where="history.jsonl" />
    </figure>
  );
}
