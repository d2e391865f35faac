// One night, with a column for each target.
import type { VNode } from 'preact';
import { groupBy, namesOf } from '../../../history/collections.js';
import { byStatus, countOf, type Entry, type Night, STATUSES } from '../../campaigns/night.js';
import { Matrix, Section } from '../../html/parts.js';
import type { Links } from '../addresses.js';
import { Legend, Mark } from './marks.js';

interface GridProps {
  night: Night;
  links: Links;
}

function Grid(props: { entries: Entry[]; topic: string; cell: (alike: [Entry, ...Entry[]]) => VNode }): VNode {
  const { entries, topic, cell } = props;
  const targets = namesOf(entries, ({ target }) => target);
  const rows = groupBy(entries, (entry) => entry.topic);
  return (
    <Matrix name={`Release by ${topic.toLowerCase()}`} head={[topic, ...targets]}>
      {namesOf(entries, (entry) => entry.topic).map((name) => {
        const row = rows.get(name) as [Entry, ...Entry[]];
        return (
          <tr>
            <th scope="row">
              {name} {row[0].title && <small>{row[0].title}</small>}
            </th>
            {targets.map((target) => (
              <td>{byStatus(row.filter((entry) => entry.target === target)).map(cell)}</td>
            ))}
          </tr>
        );
      })}
    </Matrix>
  );
}

/** One run leads to its report, and several to their night's list. */
function addressOf(alike: [Entry, ...Entry[]], { night, links }: GridProps): string {
  return alike.length === 1 ? links.entry(night, alike[0]) : `${links.night(night)}#${alike[0].digest}`;
}

function WorkloadGrid(props: GridProps): VNode | null {
  const entries = props.night.entries.filter(({ kind }) => kind !== 'scenario');
  if (entries.length === 0) return null;
  const cell = (alike: [Entry, ...Entry[]]): VNode => {
    const { sign, tone } = STATUSES[alike[0].status];
    const words = countOf(alike[0].status, alike.length);
    return (
      <a class={`badge ${tone}`} href={addressOf(alike, props)} aria-label={words}>
        {sign} <span class="words">{words}</span>
      </a>
    );
  };
  return (
    <Section id="workloads" title="Release by workload">
      <p class="aside">Random operations under random faults.</p>
      <figure class="grid">
        <Legend entries={entries} />
        <Grid entries={entries} topic="Workload" cell={cell} />
      </figure>
    </Section>
  );
}

const OF_A_BUG = {
  finding: 'failed, and that was not expected',
  'unexpected-pass': 'the bug should have shown, and did not',
  expected: 'the bug shows, as expected',
  passed: 'the bug does not show',
};

function BugGrid(props: GridProps): VNode | null {
  const entries = props.night.entries.filter(({ kind }) => kind === 'scenario');
  if (entries.length === 0) return null;
  const cell = (alike: [Entry, ...Entry[]]): VNode => {
    const [{ status, name, title }] = alike;
    const label = `${name}${title ? ` (${title})` : ''}: ${alike.length > 1 ? countOf(status, alike.length) : STATUSES[status].word}`;
    return <Mark look={STATUSES[status]} label={label} address={addressOf(alike, props)} />;
  };
  return (
    <Section id="bugs" title="Release by bug">
      <p class="aside">
        A script stages each known bug. Where one release has two signs, the second run changed a setting or a step, as
        a control. An empty cell was not run.
      </p>
      <figure class="strip">
        <Legend entries={entries} words={OF_A_BUG} />
        <Grid entries={entries} topic="Bug" cell={cell} />
      </figure>
    </Section>
  );
}

export function Grids(props: GridProps): VNode {
  return (
    <>
      <WorkloadGrid {...props} />
      <BugGrid {...props} />
    </>
  );
}
